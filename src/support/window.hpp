// Rectangles of a grid's cells.
#pragma once

#include <algorithm>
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

  [[nodiscard]] std::size_t cells() const { return rows * columns; }
};

constexpr std::size_t round_up(std::size_t count, std::size_t unit) {
  return (count + unit - 1) / unit * unit;
}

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
