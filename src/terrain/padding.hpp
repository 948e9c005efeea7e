// Searches need no bounds because they stop at the edge's outlets. Where the edge is closed, a ring
// of walls around a copy of the terrain stops them instead.
#pragma once

#include <functional>
#include <vector>

#include "terrain/tile.hpp"

namespace spillpoint::terrain {

template <typename T>
void with_room_to_search(GridView<T> heights, const TerrainOptions<T>& options,
                         const std::function<void(GridView<T>, const TerrainOptions<T>&)>& work) {
  if (!options.only_sinks) return work(heights, options);
  const std::size_t rows = heights.rows() + 2;
  const std::size_t columns = heights.columns() + 2;
  const Window inside = {1, 1, heights.rows(), heights.columns()};
  const auto padded = [&]<typename U>(GridView<const U> grid, std::vector<U>& cells) {
    const GridView<U> whole(cells.data(), rows, columns);
    for (std::size_t row = 0; row < inside.rows; ++row)
      std::ranges::fill(crop(whole, inside).row(row), U{0});
    copy_cells(grid, crop(whole, inside));
    return whole;
  };
  std::vector<T> cells(rows * columns);
  std::vector<std::uint8_t> missing(rows * columns, 1);
  std::vector<std::uint8_t> sinks(rows * columns);
  TerrainOptions<T> wider = options;
  wider.missing = padded(options.missing, missing);
  wider.sinks = padded(options.sinks, sinks);
  if (options.cell_sizes.size() > 1) {
    wider.cell_sizes.insert(wider.cell_sizes.begin(), options.cell_sizes.front());
    wider.cell_sizes.push_back(options.cell_sizes.back());
  }
  const GridView<T> copy = padded(GridView<const T>(heights), cells);
  work(copy, wider);
  copy_cells<T>(crop(copy, inside), heights);
}

}  // namespace spillpoint::terrain
