// A tile: the piece of a terrain that is worked on in cache, with the rules that apply to it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>

#include "spillpoint/terrain.hpp"
#include "support/arena.hpp"
#include "support/window.hpp"

namespace spillpoint::terrain {

constexpr std::size_t tile_rows = 256;
constexpr std::size_t tile_columns = 256;

/// A cell of a tile, as row * tile_columns + column, however narrow the tile is.
using Position = std::uint16_t;
static_assert(tile_rows * tile_columns - 1 <= UINT16_MAX);

/// An array indexed by Position, with a spare row on either side so that vectors may pass the rim.
template <typename T>
T* take_tile_array(Arena& arena, std::size_t rows) {
  constexpr std::size_t margin = tile_columns + 64;
  const std::span<T> cells = arena.take<T>(rows * tile_columns + 2 * margin);
  std::fill(cells.begin(), cells.end(), T{0});
  return cells.data() + margin;
}

template <typename T>
GridView<T> copy_of(GridView<const T> grid, Arena& arena) {
  const GridView<T> copy(arena.take<T>(grid.rows() * grid.columns()).data(), grid.rows(),
                         grid.columns());
  copy_cells(grid, copy);
  return copy;
}

/// Visits the positions of the ones among zeros.
template <typename Visit>
void each_flag(std::span<const std::uint8_t> flags, Visit visit) {
  for (std::size_t i = 0; const void* found = std::memchr(flags.data() + i, 1, flags.size() - i);
       ++i) {
    i = static_cast<const std::uint8_t*>(found) - flags.data();
    visit(i);
  }
}

constexpr std::size_t prefetch_distance = 4;

/// A tile's rows lie too far apart for the processor to foresee. A row off the grid is ignored.
template <typename T>
[[gnu::always_inline]] inline void prefetch_row(GridView<T> grid, std::size_t row) {
  if (row >= grid.rows()) return;
  for (std::size_t column = 0; column < grid.columns(); column += 64 / sizeof(T)) {
    __builtin_prefetch(&grid(row, column));
  }
}

template <typename T>
Tiling tiles_of(GridView<T> grid) {
  return {{grid.rows(), grid.columns()}, {tile_rows, tile_columns}};
}

/// Visits a window in row order, in pieces of a row that are no wider than a tile.
template <typename Visit>
void each_strip(const Window& window, Visit visit) {
  for (std::size_t row = window.top; row < window.top + window.rows; ++row) {
    for (std::size_t done = 0; done < window.columns; done += tile_columns)
      visit(Window{row, window.left + done, 1, std::min(tile_columns, window.columns - done)});
  }
}

template <typename T>
struct Tile {
  Tile(GridView<const T> terrain, const TerrainOptions<T>& options, const Window& window)
      : ground(crop(terrain, window)),
        missing(crop(options.missing, window)),
        sinks(crop(options.sinks, window)),
        nodata(options.nodata),
        depths(options.depths),
        diagonals(options.connectivity == 8) {}

  /// Which cells of a row are missing, found in loops that the compiler can vectorise.
  [[nodiscard]] std::array<std::uint8_t, tile_columns> missing_in_row(std::size_t row) const {
    std::array<std::uint8_t, tile_columns> flags{};
    const std::span<const T> heights = ground.row(row);
    for (std::size_t i = 0; i < heights.size(); ++i) flags[i] = std::isnan(heights[i]);
    for (const T value : nodata) {
      for (std::size_t i = 0; i < heights.size(); ++i) flags[i] |= heights[i] == value;
    }
    for (std::size_t i = 0; i < missing.columns(); ++i) flags[i] |= missing(row, i) != 0;
    return flags;
  }

  [[nodiscard]] bool is_all_missing() const {
    const std::size_t columns = ground.columns();
    const auto is_missing = [&](std::size_t row) {
      prefetch_row(ground, row + prefetch_distance);
      return std::memchr(missing_in_row(row).data(), 0, columns) == nullptr;
    };
    // A coast most often shows at one end or the other.
    bool all = is_missing(0) && is_missing(ground.rows() - 1);
    for (std::size_t row = 1; all && row + 1 < ground.rows(); ++row) all = is_missing(row);
    return all;
  }

  GridView<const T> ground;
  GridView<const std::uint8_t> missing;
  GridView<const std::uint8_t> sinks;
  std::span<const T> nodata;
  bool depths;
  bool diagonals;
};

}  // namespace spillpoint::terrain
