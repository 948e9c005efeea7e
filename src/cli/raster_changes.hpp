// Counting a raster's cells, and adding up what a verb changed. No sum depends on the threads or on
// how the raster was cut into blocks.
#pragma once

#include <fmt/format.h>

#include <atomic>
#include <cmath>
#include <limits>
#include <span>

#include "cli/raster_job.hpp"
#include "cli/summary.hpp"
#include "support/parallel.hpp"
#include "support/tally.hpp"
#include "support/total.hpp"
#include "terrain/tile.hpp"

namespace spillpoint::cli {

/// The changes in one direction, in the cells' own values.
template <typename T>
struct Changes {
  std::uint64_t cells = 0;
  Gap<T> max = 0;
  std::conditional_t<std::is_integral_v<T>, ExactSum, Total> sum{};
  Total sum_by_area;

  void add(const Tally<T>& more, double cell_area) {
    if (more.cells == 0) return;
    cells += more.cells;
    max = std::max(max, more.max);
    sum += more.sum;
    sum_by_area += static_cast<double>(more.sum) * cell_area;
  }

  /// The grids begin at a tile's left edge, and `shapes` at their first row.
  void add(GridView<const T> before, GridView<const T> after, std::span<const CellShape> shapes) {
    terrain::each_strip({0, 0, before.rows(), before.columns()}, [&](const Window& strip) {
      add(tally_changes(crop(before, strip).row(0), crop(after, strip).row(0)),
          shapes[strip.top].area);
    });
  }

  Changes& operator+=(const Changes& other) {
    cells += other.cells;
    max = std::max(max, other.max);
    sum += other.sum;
    sum_by_area += other.sum_by_area;
    return *this;
  }

  [[nodiscard]] Change in_real_units(const raster::Description& raster) const {
    const double scale = std::abs(raster.scale);
    const auto format = [&](const auto& amount) {
      if constexpr (std::is_integral_v<T>) {
        if (scale == 1) return fmt::format("{}", amount);
      }
      return format_rounded(static_cast<double>(amount) * scale);
    };
    return {cells, format(sum), format(max),
            format_rounded(static_cast<double>(sum_by_area) * scale * raster.geometry.z_factor)};
  }
};

template <typename T>
void count_cells(GridView<const T> ground, const TerrainOptions<T>& options, CellCounts& counts) {
  const Tiling bands({ground.rows(), ground.columns()}, {64, ground.columns()});
  run_jobs(worker_count(options.threads, bands.size()), bands.size(),
           [&](unsigned, std::size_t index) {
             const Window band = bands[index];
             std::uint64_t valid = band.cells();
             std::uint64_t sinks = 0;
             terrain::each_strip(band, [&](const Window& strip) {
               const terrain::Tile<T> tile(ground, options, strip);
               const auto missing = tile.missing_in_row(0);
               std::uint16_t count = 0;
               for (const std::uint8_t flag : missing) count += flag;
               valid -= count;
               for (std::size_t i = 0; i < tile.sinks.columns(); ++i)
                 sinks += tile.sinks(0, i) > missing[i];
             });
             counts.valid += valid;
             counts.sinks += sinks;
           });
}

/// It refers to its arguments.
template <typename T>
ChangeReader read_changes(GridView<const T> ground, GridView<const T> result,
                          const TerrainOptions<T>& options, double scale) {
  return [=, &options](const Window& strip, double* heights, double* changes) {
    const terrain::Tile<T> tile(ground, options, strip);
    const auto missing = tile.missing_in_row(0);
    for (std::size_t i = 0; i < strip.columns; ++i) {
      const T before = tile.ground(0, i);
      const T after = result(strip.top, strip.left + i);
      const double depth = static_cast<double>(gap(before, after)) * std::abs(scale);
      heights[i] = static_cast<double>(before) * scale;
      changes[i] = depth == 0 || (after > before) != options.depths ? depth : -depth;
      if (missing[i] != 0) heights[i] = changes[i] = std::numeric_limits<double>::quiet_NaN();
    }
  };
}

}  // namespace spillpoint::cli
