#include "terrain/surface.hpp"

#include <algorithm>
#include <vector>

#include "support/height_types.hpp"
#include "support/parallel.hpp"

namespace spillpoint::terrain {

template <typename T>
Terrain<T>::Terrain(GridView<T> heights, const TerrainOptions<T>& given)
    : walls_(heights, given),
      turned_over_(given.depths),
      options_(walls_.options()),
      surface_(heights, arena_.take<std::uint8_t>(heights.rows() * heights.stride()).data(),
               given.connectivity, std::is_integral_v<T> ? T{0} : turned(T{0})) {
  mark_outlets();
  for (const Run& run : walls_.cells()) {
    std::fill_n(&surface_.mark_grid()(run.row, run.begin), run.end - run.begin, mark::missing);
  }
  options_.depths = false;
  for (T& nodata : options_.nodata) nodata = turned(nodata);
  turn_over();
}

template <typename T>
Terrain<T>::~Terrain() {
  turn_over();
}

template <typename T>
void Terrain<T>::turn_over() {
  for (std::size_t row = 0; turned_over_ && row < surface_.grid.rows(); ++row) {
    for (T& height : surface_.grid.row(row)) height = turned(height);
  }
}

template <typename T>
void Terrain<T>::mark_outlets() {
  const GridView<std::uint8_t> marks = surface_.mark_grid();
  const std::size_t rows = marks.rows();
  const std::size_t columns = marks.columns();
  const Tiling tiling = tiles_of(marks);
  run_jobs(worker_count(options_.threads, tiling.size()), tiling.size(),
           [&](unsigned, std::size_t index) {
             const Tile<T> tile(surface_.grid, options_, tiling[index]);
             for (std::size_t row = 0; row < tile.ground.rows(); ++row) {
               const auto missing = tile.missing_in_row(row);
               const std::span<std::uint8_t> own = crop(marks, tiling[index]).row(row);
               for (std::size_t i = 0; i < own.size(); ++i)
                 own[i] = missing[i] * (mark::missing | mark::outlet);
               for (std::size_t i = 0; i < tile.sinks.columns(); ++i)
                 own[i] |= tile.sinks(row, i) != 0 ? mark::outlet : 0;
             }
           });

  std::vector<std::uint8_t> around(columns);
  const std::uint8_t corners = surface_.directions == 8 ? 0xFF : 0;
  for (std::size_t row = 0; row < rows; ++row) {
    std::uint8_t* const own = marks.row(row).data();
    std::uint8_t* const near = around.data();
    if (row == 0 || row + 1 == rows) {
      std::fill_n(near, columns, mark::missing);
    } else {
      const std::uint8_t* const above = own - marks.stride();
      const std::uint8_t* const below = own + marks.stride();
      near[0] = near[columns - 1] = mark::missing;
      for (std::size_t i = 1; i + 1 < columns; ++i) {
        near[i] = above[i] | below[i] | own[i - 1] | own[i + 1] |
                  ((above[i - 1] | above[i + 1] | below[i - 1] | below[i + 1]) & corners);
      }
    }
    for (std::size_t i = 0; i < columns; ++i)
      own[i] |= (near[i] & mark::missing) != 0 ? mark::outlet : 0;
  }
}

#define INSTANTIATE(T) template class Terrain<T>;
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::terrain
