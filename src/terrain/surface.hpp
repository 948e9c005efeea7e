// Ground that is searched and changed cell by cell, with a byte of marks for each.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "spillpoint/terrain.hpp"
#include "support/arena.hpp"
#include "terrain/tile.hpp"
#include "terrain/walls.hpp"

namespace spillpoint::terrain {

/// row * stride + column.
using Cell = std::size_t;

namespace mark {
constexpr std::uint8_t direction = 7;  // The step by which a search came to the cell.
constexpr std::uint8_t seen = 8;
constexpr std::uint8_t pit = 16;
/// Set on the edge, on and beside missing cells, and on sinks. So a search that stops at outlets
/// needs no bounds. A wall is missing, but neither it nor its neighbours are outlets.
constexpr std::uint8_t outlet = 32;
constexpr std::uint8_t missing = 64;
/// What lies beyond is unknown, as at the rim of a tile.
constexpr std::uint8_t unknown = 128;
constexpr std::uint8_t lasting = outlet | missing | unknown;
}  // namespace mark

/// The directions, sides first so that four neighbours are a prefix. Opposites differ in bit 0.
constexpr std::array<int, 8> rows_down = {0, 0, 1, -1, 1, -1, 1, -1};
constexpr std::array<int, 8> columns_right = {1, -1, 0, 0, 1, -1, -1, 1};

/// A cell, and a height that it had or is to have.
template <typename T>
struct CellHeight {
  T height;
  Cell cell;

  bool operator<(const CellHeight& other) const {
    return height < other.height || (height == other.height && cell < other.cell);
  }
  bool operator>(const CellHeight& other) const { return other < *this; }
};

template <typename T>
struct Surface {
  /// `cell_marks` has the grid's stride.
  Surface(GridView<T> heights, std::uint8_t* cell_marks, unsigned connectivity, T moved_zero)
      : grid(heights),
        z(heights.data()),
        marks(cell_marks),
        directions(connectivity),
        zero(moved_zero) {
    for (std::size_t i = 0; i < steps.size(); ++i)
      steps[i] = rows_down[i] * grid.stride() + columns_right[i];
  }

  [[nodiscard]] bool has(Cell cell, std::uint8_t wanted) const {
    return (marks[cell] & wanted) != 0;
  }
  [[nodiscard]] std::size_t span() const { return grid.rows() * grid.stride(); }
  [[nodiscard]] GridView<std::uint8_t> mark_grid() const {
    return {marks, grid.rows(), grid.columns(), grid.stride()};
  }

  /// Marks `cell` as seen, by a step in `direction`.
  void reach(Cell cell, unsigned direction) const {
    marks[cell] = (marks[cell] & ~mark::direction) | mark::seen | direction;
  }
  [[nodiscard]] Cell came_from(Cell cell) const {
    return cell - steps[marks[cell] & mark::direction];
  }

  void move(Cell cell, T height) const { z[cell] = height == 0 ? zero : height; }

  /// Visits the valid cells in row order.
  template <typename Visit>
  void each_cell(Visit visit) const {
    for (std::size_t row = 0; row < grid.rows(); ++row) {
      for (Cell cell = row * grid.stride(), end = cell + grid.columns(); cell < end; ++cell) {
        if (!has(cell, mark::missing)) visit(cell);
      }
    }
  }

  /// Calls `visit(neighbour, direction)` for the valid neighbours of any cell, even an outlet.
  template <typename Visit>
  void each_neighbour(Cell cell, Visit visit) const {
    for (unsigned direction = 0; direction < directions; ++direction) {
      const Cell next = cell + steps[direction];
      const bool is_inside = !has(cell, mark::outlet) ||
                             (cell / grid.stride() + rows_down[direction] < grid.rows() &&
                              cell % grid.stride() + columns_right[direction] < grid.columns());
      if (is_inside && !has(next, mark::missing)) visit(next, direction);
    }
  }

  void clear_marks() const {
    for (std::size_t row = 0; row < grid.rows(); ++row) {
      for (std::uint8_t& marked : mark_grid().row(row)) marked &= mark::lasting;
    }
  }

  GridView<T> grid;
  T* z;
  std::uint8_t* marks;
  std::array<Cell, 8> steps{};  // Steps back wrap round.
  unsigned directions;
  T zero;  // The zero that a moved cell gets.
};

/// A whole terrain with its outlets marked. While this lives, heights that are measured downward
/// are turned over in place, so that no search need know of them. With only_sinks, the cells
/// on its edge must be missing.
template <typename T>
class Terrain {
 public:
  Terrain(GridView<T> heights, const TerrainOptions<T>& given);
  Terrain(const Terrain&) = delete;
  Terrain& operator=(const Terrain&) = delete;
  ~Terrain();

  /// Converts a height between the caller's order and the surface's.
  [[nodiscard]] T turned(T height) const {
    if constexpr (std::is_integral_v<T>) return turned_over_ ? ~height : height;
    return turned_over_ ? -height : height;
  }

  [[nodiscard]] const Surface<T>& surface() const { return surface_; }
  /// The options, as they apply to the surface.
  [[nodiscard]] const TerrainOptions<T>& options() const { return options_; }

  [[nodiscard]] bool has_walls() const { return !walls_.cells().empty(); }

  /// The heights as they are now, indexed by Cell.
  const T* snapshot() {
    const GridView<T> grid = surface_.grid;
    const GridView<T> copy(arena_.take<T>(surface_.span()).data(), grid.rows(), grid.columns(),
                           grid.stride());
    copy_cells<T>(grid, copy);
    return copy.data();
  }

 private:
  void turn_over();
  void mark_outlets();

  Walls<T> walls_;
  bool turned_over_;
  TerrainOptions<T> options_;
  Arena arena_;
  Surface<T> surface_;
};

}  // namespace spillpoint::terrain
