// A tile: the piece of a terrain that is worked on in cache, with the rules that apply to it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <span>

#include "spillpoint/terrain.hpp"
#include "support/arena.hpp"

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

struct Window {
  std::size_t top;
  std::size_t left;
  std::size_t rows;
  std::size_t columns;
};

/// A window with a margin, as far as a grid of `rows` by `columns` has room.
inline Window widened(const Window& window, std::size_t margin, std::size_t rows,
                      std::size_t columns) {
  const std::size_t top = window.top - std::min(window.top, margin);
  const std::size_t left = window.left - std::min(window.left, margin);
  return {top, left, std::min(window.top + window.rows + margin, rows) - top,
          std::min(window.left + window.columns + margin, columns) - left};
}

/// The part of a grid in a window. An empty grid stays empty.
template <typename T>
GridView<T> crop(GridView<T> grid, const Window& window) {
  if (grid.empty()) return {};
  return {&grid(window.top, window.left), window.rows, window.columns, grid.stride()};
}

template <typename T>
void copy_cells(GridView<const T> from, GridView<T> to) {
  if (from.data() == to.data()) return;
  for (std::size_t row = 0; row < from.rows(); ++row)
    std::ranges::copy(from.row(row), to.row(row).begin());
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

/// Cuts a grid into tiles, numbered in row order.
class Tiling {
 public:
  Tiling(std::size_t rows, std::size_t columns, std::size_t height = tile_rows,
         std::size_t width = tile_columns)
      : rows_(rows), columns_(columns), height_(height), width_(width) {}

  [[nodiscard]] std::size_t down() const { return (rows_ + height_ - 1) / height_; }
  [[nodiscard]] std::size_t across() const { return (columns_ + width_ - 1) / width_; }
  [[nodiscard]] std::size_t size() const { return down() * across(); }

  [[nodiscard]] Window operator[](std::size_t index) const {
    const std::size_t top = index / across() * height_;
    const std::size_t left = index % across() * width_;
    return {top, left, std::min(height_, rows_ - top), std::min(width_, columns_ - left)};
  }

 private:
  std::size_t rows_;
  std::size_t columns_;
  std::size_t height_;
  std::size_t width_;
};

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

  [[nodiscard]] std::size_t count_valid() const {
    std::size_t count = ground.rows() * ground.columns();
    for (std::size_t row = 0; row < ground.rows(); ++row) {
      const auto flags = missing_in_row(row);
      count -= std::accumulate(flags.begin(), flags.end(), 0U);
    }
    return count;
  }

  GridView<const T> ground;
  GridView<const std::uint8_t> missing;
  GridView<const std::uint8_t> sinks;
  std::span<const T> nodata;
  bool depths;
  bool diagonals;
};

}  // namespace spillpoint::terrain
