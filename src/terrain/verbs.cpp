#include "terrain/verbs.hpp"

#include <atomic>

#include "support/height_types.hpp"
#include "support/steps.hpp"
#include "terrain/fill.hpp"
#include "terrain/flood.hpp"

namespace spillpoint::terrain {
namespace {

template <typename T>
std::vector<Cell> deep_pit_cells(const Surface<T>& surface, double max_depth) {
  return flood(surface, surface.z, max_depth).deep_pit_cells;
}

/// Gives each cell `raise(height, filled)`, where the fill is above it.
template <typename T, typename Raise>
void raise_toward_fill(const Terrain<T>& terrain, const TerrainOptions<T>& options, Raise raise) {
  const Surface<T>& surface = terrain.surface();
  const Tiling tiling(surface.grid.rows(), surface.grid.columns());
  fill_tiles<T>(surface.grid, options, [&](std::size_t index, GridView<const T> filled) {
    const Window window = tiling[index];
    for (std::size_t row = 0; row < window.rows; ++row) {
      Cell cell = (window.top + row) * surface.grid.stride() + window.left;
      for (const T level : filled.row(row)) {
        if (level > surface.z[cell]) {
          if (const T height = raise(surface.z[cell], level); height > surface.z[cell])
            surface.move(cell, height);
        }
        ++cell;
      }
    }
  });
}

template <typename T>
void fill_level(const Terrain<T>& terrain, const TerrainOptions<T>& options) {
  raise_toward_fill(terrain, options, [](T, T level) { return level; });
}

/// Raises the ground to no more than `depth` below its fill. Every pit can then be cut open.
template <typename T>
void make_shallow(const Terrain<T>& terrain, double depth) {
  raise_toward_fill(terrain, terrain.options(), [&](T height, T level) {
    if (!exceeds(level, height, depth)) return height;
    return depth_below<T>(level, depth, terrain.options().nodata);
  });
}

/// No two such pits touch, so the order does not matter. A deep one is real, and stays.
template <typename T>
void fill_one_cell_pits(const Surface<T>& surface, std::optional<double> max_depth) {
  std::vector<Cell> deep = max_depth ? deep_pit_cells(surface, *max_depth) : std::vector<Cell>();
  std::ranges::sort(deep);
  std::vector<CellHeight<T>> raised;
  each_lowest_cell(surface, [&](Cell cell) {
    T rim = surface.z[cell + surface.steps[0]];
    surface.each_neighbour(cell,
                           [&](Cell next, unsigned) { rim = std::min(rim, surface.z[next]); });
    if (rim > surface.z[cell] && !std::ranges::binary_search(deep, cell))
      raised.push_back({rim, cell});
  });
  for (const auto [height, cell] : raised) surface.move(cell, height);
}

}  // namespace

template <typename T>
void fill_in_place(GridView<T> heights, const TerrainOptions<T>& options) {
  if (heights.empty()) return;
  Terrain<T> terrain(heights, options);
  const Surface<T>& surface = terrain.surface();
  if (options.max_depth) {
    for (const Cell cell : deep_pit_cells(surface, *options.max_depth))
      surface.marks[cell] |= mark::outlet;
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (wants_slope(options)) return slope_by_raising(terrain);
  }
  // With only the lasting marks left, the outlets are the marks that are not zero.
  surface.clear_marks();
  TerrainOptions<T> with_deep_pits = terrain.options();
  with_deep_pits.sinks = surface.mark_grid();
  fill_level(terrain, with_deep_pits);
}

template <typename T>
CutLog<T> carve_in_place(GridView<T> heights, const TerrainOptions<T>& options) {
  if (heights.empty()) return {};
  Terrain<T> terrain(heights, options);
  const Surface<T>& surface = terrain.surface();
  if (options.fill_pits)
    fill_one_cell_pits(surface, options.fill_rest ? std::nullopt : options.max_depth);
  if (options.fill_rest && options.max_depth) make_shallow(terrain, *options.max_depth);

  CutLimits<T> limits;
  if (options.max_depth) limits = {*options.max_depth, terrain.snapshot()};
  if (options.max_cells) limits.cells = *options.max_cells;
  CutLog<T> log = breach(surface, limits, options.threads);

  if (options.fill_rest && options.max_cells) fill_level(terrain, terrain.options());
  if constexpr (std::is_floating_point_v<T>) {
    if (wants_slope(options)) slope_by_lowering(terrain);
  }
  for (auto& batch : log) {
    for (CellHeight<T>& cut : batch) cut.height = terrain.turned(cut.height);
  }
  return log;
}

template <typename T>
std::uint64_t count_undrained(GridView<const T> ground, const TerrainOptions<T>& options) {
  std::atomic<std::uint64_t> count = 0;
  const auto add = [&](GridView<const T> before, GridView<const T> after) {
    for (std::size_t row = 0; row < before.rows(); ++row)
      count += tally_changes(before.row(row), after.row(row)).cells;
  };
  if (is_level_fill(options)) {
    const Tiling tiling(ground.rows(), ground.columns());
    fill_tiles<T>(ground, options, [&](std::size_t index, GridView<const T> filled) {
      add(crop(ground, tiling[index]), filled);
    });
  } else {
    Arena arena;
    const GridView<T> filled = copy_of(ground, arena);
    fill_in_place(filled, options);
    add(ground, filled);
  }
  return count;
}

#define INSTANTIATE(T)                                                      \
  template void fill_in_place(GridView<T>, const TerrainOptions<T>&);       \
  template CutLog<T> carve_in_place(GridView<T>, const TerrainOptions<T>&); \
  template std::uint64_t count_undrained(GridView<const T>, const TerrainOptions<T>&);
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::terrain
