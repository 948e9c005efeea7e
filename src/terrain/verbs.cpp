#include "terrain/verbs.hpp"

#include <atomic>

#include "support/height_types.hpp"
#include "support/steps.hpp"
#include "terrain/deep_pits.hpp"
#include "terrain/padding.hpp"

namespace spillpoint::terrain {
namespace {

/// The first cell of each, in order.
template <typename T>
std::vector<Cell> deep_pits(const Terrain<T>& terrain) {
  const GridView<T> grid = terrain.surface().grid;
  std::vector<Cell> cells = find_deep_pits<T>(grid, terrain.options());
  for (Cell& cell : cells) cell = cell / grid.columns() * grid.stride() + cell % grid.columns();
  return cells;
}

/// Calls `work` with options in which walls and deep pits need no more thought.
template <typename T, typename Work>
void with_plain_options(GridView<T> heights, const TerrainOptions<T>& options, Work work) {
  const Walls<T> walls(heights, options);
  TerrainOptions<T> plain = walls.options();
  Arena arena;
  if (options.max_depth) {
    const std::span<std::uint8_t> cells =
        arena.take<std::uint8_t>(heights.rows() * heights.columns());
    const GridView<std::uint8_t> sinks(cells.data(), heights.rows(), heights.columns());
    options.sinks.empty() ? void(std::ranges::fill(cells, 0)) : copy_cells(options.sinks, sinks);
    for (const std::size_t cell : find_deep_pits<T>(heights, plain)) cells[cell] = 1;
    plain.sinks = sinks;
  }
  work(plain);
}

/// Gives each cell `raise(height, filled)`, where the fill is above it.
template <typename T, typename Raise>
void raise_toward_fill(const Terrain<T>& terrain, const TerrainOptions<T>& options, Raise raise) {
  const Surface<T>& surface = terrain.surface();
  fill_tiles<T>(surface.grid, options, [&](const Window& window, GridView<const T> filled) {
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
void fill_one_cell_pits(const Terrain<T>& terrain) {
  const Surface<T>& surface = terrain.surface();
  const bool keeps_deep = terrain.options().max_depth && !terrain.options().fill_rest;
  const std::vector<Cell> deep = keeps_deep ? deep_pits(terrain) : std::vector<Cell>();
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

template <typename T>
void fill_sloping(GridView<T> heights, const TerrainOptions<T>& options) {
  const Terrain<T> terrain(heights, options);
  const Surface<T>& surface = terrain.surface();
  TerrainOptions<T> with_deep_pits = terrain.options();
  if (options.max_depth) {
    find_pits(surface);
    for (const Cell first : deep_pits(terrain)) {
      take_pit(surface, first, [&](Cell cell) { surface.marks[cell] |= mark::outlet; });
    }
    // With only the lasting marks left, the marks that are not zero are outlets, or harmless walls.
    surface.clear_marks();
    with_deep_pits.sinks = surface.mark_grid();
  }
  fill_level(terrain, with_deep_pits);
  slope_by_raising(terrain);
}

template <typename T>
CutLog<T> carve_surface(GridView<T> heights, const TerrainOptions<T>& options) {
  Terrain<T> terrain(heights, options);
  const Surface<T>& surface = terrain.surface();
  if (options.fill_pits) fill_one_cell_pits(terrain);
  if (options.fill_rest && options.max_depth) make_shallow(terrain, *options.max_depth);

  CutLimits<T> limits;
  if (options.max_depth) limits = {*options.max_depth, terrain.snapshot()};
  limits.walls = terrain.has_walls();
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

}  // namespace

template <typename T>
void fill_level_tiles(GridView<T> heights, const TerrainOptions<T>& options,
                      const TileReceiver<T>& receive) {
  with_plain_options(heights, options,
                     [&](const auto& plain) { fill_tiles<T>(heights, plain, receive); });
}

template <typename T>
void fill_in_place(GridView<T> heights, const TerrainOptions<T>& options) {
  if (heights.empty()) return;
  if constexpr (std::is_floating_point_v<T>) {
    if (wants_slope(options)) return with_room_to_search<T>(heights, options, fill_sloping<T>);
  }
  with_plain_options(heights, options,
                     [&](const auto& plain) { fill<T>(best_target(), heights, heights, plain); });
}

template <typename T>
CutLog<T> carve_in_place(GridView<T> heights, const TerrainOptions<T>& options) {
  CutLog<T> log;
  if (heights.empty()) return log;
  with_room_to_search<T>(heights, options, [&](GridView<T> grid, const TerrainOptions<T>& rules) {
    log = carve_surface(grid, rules);
  });
  return log;
}

template <typename T>
std::uint64_t count_undrained(GridView<const T> ground, const TerrainOptions<T>& options) {
  std::atomic<std::uint64_t> count = count_stranded(ground, options);
  const auto add = [&](GridView<const T> before, GridView<const T> after) {
    for (std::size_t row = 0; row < before.rows(); ++row)
      count += tally_changes(before.row(row), after.row(row)).cells;
  };
  if (is_plain_fill(options)) {
    fill_tiles<T>(ground, options, [&](const Window& window, GridView<const T> filled) {
      add(crop(ground, window), filled);
    });
  } else {
    Arena arena;
    const GridView<T> filled = copy_of(ground, arena);
    fill_in_place(filled, options);
    add(ground, filled);
  }
  return count;
}

#define INSTANTIATE(T)                                                                           \
  template void fill_in_place(GridView<T>, const TerrainOptions<T>&);                            \
  template void fill_level_tiles(GridView<T>, const TerrainOptions<T>&, const TileReceiver<T>&); \
  template CutLog<T> carve_in_place(GridView<T>, const TerrainOptions<T>&);                      \
  template std::uint64_t count_undrained(GridView<const T>, const TerrainOptions<T>&);
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::terrain
