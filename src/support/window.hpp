// Rectangles of a grid's cells.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "spillpoint/grid.hpp"

namespace spillpoint {

struct Extent {
  std::size_t rows = 0;
  std::size_t columns = 0;

  [[nodiscard]] std::size_t cells() const { return rows * columns; }
};

struct Window {
  std::size_t top;
  std::size_t left;
  std::size_t rows;
  std::size_t columns;

  [[nodiscard]] Extent extent() const { return {rows, columns}; }
  [[nodiscard]] std::size_t cells() const { return rows * columns; }
};

constexpr std::size_t round_up(std::size_t count, std::size_t unit) {
  return (count + unit - 1) / unit * unit;
}

/// Adds a margin to a window, as far as a grid of `rows` by `columns` has room.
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

/// Visits the outermost cells of a grid once each: its first row, its last row, and then what is
/// left of its first and last columns.
template <typename Visit>
void each_rim_cell(Extent size, Visit visit) {
  for (std::size_t i = 0; i < size.columns; ++i) visit(std::size_t{0}, i);
  for (std::size_t i = 0; size.rows > 1 && i < size.columns; ++i) visit(size.rows - 1, i);
  for (std::size_t i = 1; i + 1 < size.rows; ++i) visit(i, std::size_t{0});
  for (std::size_t i = 1; size.columns > 1 && i + 1 < size.rows; ++i) visit(i, size.columns - 1);
}

inline bool is_on_rim(Extent size, std::size_t row, std::size_t column) {
  return row == 0 || column == 0 || row + 1 == size.rows || column + 1 == size.columns;
}

/// How many cells each_rim_cell visits before this one.
inline std::size_t rim_index(Extent size, std::size_t row, std::size_t column) {
  if (row == 0) return column;
  if (row + 1 == size.rows) return size.columns + column;
  return 2 * size.columns + (column == 0 ? 0 : size.rows - 2) + row - 1;
}

namespace side {
enum : std::size_t { top, bottom, left, right };
}

/// A flag for each side of a window. Most often it says which sides lie on the terrain's edge.
using Sides = std::array<bool, 4>;
constexpr Sides all_sides = {true, true, true, true};

/// Returns those of a grid's `sides` that a window of it touches.
inline Sides sides_of(const Window& part, Extent whole, Sides sides = all_sides) {
  return {sides[side::top] && part.top == 0,
          sides[side::bottom] && part.top + part.rows == whole.rows,
          sides[side::left] && part.left == 0,
          sides[side::right] && part.left + part.columns == whole.columns};
}

/// Cuts a grid into windows, numbered in row order.
class Tiling {
 public:
  Tiling(Extent grid, Extent piece) : grid_(grid), piece_(piece) {}

  [[nodiscard]] std::size_t down() const { return (grid_.rows + piece_.rows - 1) / piece_.rows; }
  [[nodiscard]] std::size_t across() const {
    return (grid_.columns + piece_.columns - 1) / piece_.columns;
  }
  [[nodiscard]] std::size_t size() const { return down() * across(); }

  [[nodiscard]] Window operator[](std::size_t index) const {
    const std::size_t top = index / across() * piece_.rows;
    const std::size_t left = index % across() * piece_.columns;
    return {top, left, std::min(piece_.rows, grid_.rows - top),
            std::min(piece_.columns, grid_.columns - left)};
  }

 private:
  Extent grid_;
  Extent piece_;
};

}  // namespace spillpoint
