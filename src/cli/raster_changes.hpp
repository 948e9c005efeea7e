// Running a verb on a raster in place, and adding up what it changed.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "cli/summary.hpp"
#include "raster/raster.hpp"
#include "terrain/fill.hpp"
#include "terrain/verbs.hpp"

namespace spillpoint::cli {

/// The changes in one direction, in the cells' own values.
template <typename T>
struct Changes {
  Tally<T> tally;
  double sum_by_area = 0;

  void add(const Tally<T>& more, double cell_area) {
    *this += {more, static_cast<double>(more.sum) * cell_area};
  }

  Changes& operator+=(const Changes& other) {
    tally += other.tally;
    sum_by_area += other.sum_by_area;
    return *this;
  }

  [[nodiscard]] Change in_real_units(const raster::Description& raster) const {
    const double scale = std::abs(raster.scale);
    const auto format = [&](auto amount) {
      if (std::is_integral_v<T> && scale == 1) return fmt::format("{}", amount);
      return format_rounded(static_cast<double>(amount) * scale);
    };
    return {tally.cells, format(tally.sum), format(tally.max),
            format_rounded(sum_by_area * scale * raster.geometry.z_factor)};
  }
};

template <typename T>
struct Movement {
  Changes<T> raised;
  Changes<T> lowered;

  void add(T before, T after, bool depths, double cell_area) {
    if (const Gap<T> change = gap(before, after); change > 0) {
      ((after > before) != depths ? raised : lowered).add({1, change, change}, cell_area);
    }
  }
};

/// Needs no second raster. Tiles are added up in their own order, so no sum depends on the threads.
template <typename T>
Movement<T> measure_level_fill(GridView<T> ground, const TerrainOptions<T>& options,
                               const raster::Geometry& geometry) {
  const terrain::Tiling tiling(ground.rows(), ground.columns());
  std::vector<Changes<T>> raised(tiling.size());
  terrain::fill_level_tiles<T>(ground, options, [&](std::size_t index, GridView<const T> filled) {
    const terrain::Window window = tiling[index];
    const GridView<T> heights = terrain::crop(ground, window);
    for (std::size_t row = 0; row < window.rows; ++row) {
      raised[index].add(tally_changes<T>(heights.row(row), filled.row(row)),
                        geometry.rows[window.top + row].area);
    }
    terrain::copy_cells(filled, heights);
  });
  Movement<T> movement;
  for (const Changes<T>& part : raised) movement.raised += part;
  return movement;
}

/// Needs no second raster either, since the cuts are logged.
template <typename T>
Movement<T> measure_breaches(GridView<T> ground, const TerrainOptions<T>& options,
                             const raster::Geometry& geometry) {
  Movement<T> movement;
  std::vector<bool> counted(ground.rows() * ground.stride());
  for (const auto& batch : terrain::carve_in_place(ground, options)) {
    for (const auto [before, cell] : batch) {
      if (counted[cell]) continue;
      counted[cell] = true;
      movement.add(before, ground.data()[cell], options.depths,
                   geometry.rows[cell / ground.stride()].area);
    }
  }
  return movement;
}

/// Carves or fills `ground`.
template <typename T>
Movement<T> run_and_measure(bool carving, GridView<T> ground, const TerrainOptions<T>& options,
                            const raster::Geometry& geometry) {
  if (carving && terrain::only_breaches(options))
    return measure_breaches(ground, options, geometry);
  if (!carving && !terrain::wants_slope(options))
    return measure_level_fill(ground, options, geometry);

  Arena arena;
  const GridView<T> before = terrain::copy_of<T>(ground, arena);
  carving ? carve(ground, ground, options) : fill(ground, ground, options);
  Movement<T> movement;
  for (std::size_t row = 0; row < ground.rows(); ++row) {
    for (std::size_t column = 0; column < ground.columns(); ++column) {
      movement.add(before(row, column), ground(row, column), options.depths,
                   geometry.rows[row].area);
    }
  }
  return movement;
}

}  // namespace spillpoint::cli
