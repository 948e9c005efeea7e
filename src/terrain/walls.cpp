#include "terrain/walls.hpp"

#include <algorithm>

#include "support/height_types.hpp"
#include "terrain/merge.hpp"
#include "terrain/tile.hpp"

namespace spillpoint::terrain {
namespace {

template <typename T>
std::span<T> cells_of(GridView<T> grid, const Run& run) {
  return grid.row(run.row).subspan(run.begin, run.end - run.begin);
}

template <typename T>
Runs missing_runs(GridView<const T> ground, const TerrainOptions<T>& options) {
  Runs runs;
  if (std::is_integral_v<T> && options.nodata.empty() && options.missing.empty()) return runs;
  each_strip({0, 0, ground.rows(), ground.columns()}, [&](const Window& strip) {
    const auto flags = Tile<T>(ground, options, strip).missing_in_row(0);
    add_runs(runs, strip.top, strip.left, std::span(flags).first(strip.columns));
  });
  return runs;
}

/// Drops the connected parts in which any run is open. Returns whether there was one.
template <typename IsOpen>
bool drop_open_parts(Runs& runs, unsigned connectivity, IsOpen is_open) {
  const Parts parts = connected_parts(runs, connectivity);
  std::vector<bool> open(parts.count);
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!open[parts.of_run[i]] && is_open(runs[i])) open[parts.of_run[i]] = true;
  }
  std::size_t index = 0;
  return std::erase_if(runs, [&](const Run&) -> bool { return open[parts.of_run[index++]]; }) > 0;
}

}  // namespace

template <typename T>
ClosedCells find_closed_cells(GridView<const T> ground, const TerrainOptions<T>& options) {
  if (!may_have_walls(options)) return {};
  const auto meets_open_edge = [&](const Run& run) {
    return !options.only_sinks && (run.row == 0 || run.row + 1 == ground.rows() || run.begin == 0 ||
                                   run.end == ground.columns());
  };
  ClosedCells closed = {missing_runs(ground, options), {}};
  drop_open_parts(closed.walls, options.connectivity, meets_open_edge);
  closed.stranded = complement(closed.walls, ground.rows(), ground.columns());
  const bool has_outlet =
      drop_open_parts(closed.stranded, options.connectivity, [&](const Run& run) {
        if (meets_open_edge(run) || options.sinks.empty()) return meets_open_edge(run);
        std::uint8_t sinks = 0;
        for (const std::uint8_t sink : cells_of(options.sinks, run)) sinks |= sink;
        return sinks != 0;
      });
  if (options.only_sinks && !has_outlet) throw NoOutlet();
  return closed;
}

template <typename T>
Walls<T>::Walls(GridView<T> heights, const TerrainOptions<T>& given)
    : heights_(heights), options_(given) {
  const ClosedCells closed = find_closed_cells<T>(heights, given);
  cells_ = closed.walls;
  cells_.insert(cells_.end(), closed.stranded.begin(), closed.stranded.end());
  if (!closed.walls.empty() && !given.missing.empty()) {
    missing_.resize(heights.rows() * heights.columns());
    const GridView<std::uint8_t> missing(missing_.data(), heights.rows(), heights.columns());
    copy_cells(given.missing, missing);
    for (const Run& run : closed.walls) std::ranges::fill(cells_of(missing, run), 0);
    options_.missing = missing;
  }
  for (const Run& run : cells_) {
    const std::span<T> cells = cells_of(heights, run);
    saved_.insert(saved_.end(), cells.begin(), cells.end());
  }
  const T height = wall_height(given);
  for (const Run& run : cells_) std::ranges::fill(cells_of(heights, run), height);
}

template <typename T>
Walls<T>::~Walls() {
  const T* next = saved_.data();
  for (const Run& run : cells_) {
    std::copy_n(next, run.end - run.begin, cells_of(heights_, run).begin());
    next += run.end - run.begin;
  }
}

#define INSTANTIATE(T)     \
  template class Walls<T>; \
  template ClosedCells find_closed_cells(GridView<const T>, const TerrainOptions<T>&);
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::terrain
