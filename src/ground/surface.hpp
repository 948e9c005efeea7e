// Ground that is searched and changed cell by cell, with a byte of marks for each. Such searches
// subtract heights, so keys will not do. They are compiled for five working types instead.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "ground/walls.hpp"
#include "support/threads.hpp"

#define SPILLPOINT_EACH_WORKING_TYPE(apply) \
  apply(std::int16_t) apply(std::int32_t) apply(std::int64_t) apply(float) apply(double)

namespace spillpoint::terrain {

/// Calls `visit(T{})` with the working type that `type` describes.
template <typename Visit>
auto with_working_type(CellType type, Visit visit) {
#define SPILLPOINT_VISIT(T) \
  if (type == CellType::of<T>()) return visit(static_cast<T>(0));
  SPILLPOINT_EACH_WORKING_TYPE(SPILLPOINT_VISIT)
#undef SPILLPOINT_VISIT
  __builtin_unreachable();
}

template <typename Visit>
auto with_float_type(CellType type, Visit visit) {
  return type.bytes == 4 ? visit(float{}) : visit(double{});
}

inline CellType working_type(CellType type) {
  return {type.is_float, true, std::max<std::uint8_t>(type.bytes, 2)};
}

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

/// The marks of a grid's cells, and the steps between neighbours.
struct Marks {
  using Steps = std::array<Cell, 8>;  // A step backward is a huge number, which overflows.

  Marks() = default;
  Marks(GridView<std::uint8_t> all, unsigned connectivity, bool wrap = false)
      : grid(all), marks(all.data()), directions(connectivity), wraps(wrap) {
    for (std::size_t i = 0; i < 8; ++i) {
      steps[i] = rows_down[i] * grid.stride() + columns_right[i];
      steps_at_left[i] = steps[i] + (columns_right[i] < 0 ? grid.columns() : 0);
      steps_at_right[i] = steps[i] - (columns_right[i] > 0 ? grid.columns() : 0);
    }
  }

  [[nodiscard]] const Steps& steps_from(Cell cell) const {
    if (!wraps) [[likely]]
      return steps;
    const std::size_t column = cell % grid.stride();
    return column == 0 ? steps_at_left : column + 1 == grid.columns() ? steps_at_right : steps;
  }
  [[nodiscard]] Cell neighbour(Cell cell, unsigned direction) const {
    return cell + steps_from(cell)[direction];
  }

  [[nodiscard]] bool has(Cell cell, std::uint8_t wanted) const {
    return (marks[cell] & wanted) != 0;
  }
  [[nodiscard]] std::size_t span() const { return grid.rows() * grid.stride(); }

  /// Marks `cell` as seen, by a step in `direction`.
  void reach(Cell cell, unsigned direction) const {
    marks[cell] = (marks[cell] & ~mark::direction) | mark::seen | direction;
  }
  [[nodiscard]] unsigned direction_to(Cell cell) const { return marks[cell] & mark::direction; }
  [[nodiscard]] Cell came_from(Cell cell) const { return neighbour(cell, direction_to(cell) ^ 1); }

  /// Visits the valid cells in row order.
  template <typename Visit>
  void each_cell(Visit visit) const {
    for (std::size_t row = 0; row < grid.rows(); ++row) {
      allow_interruption();
      for (Cell cell = row * grid.stride(), end = cell + grid.columns(); cell < end; ++cell) {
        if (!has(cell, mark::missing)) visit(cell);
      }
    }
  }

  /// Calls `visit(neighbour, direction)` for the valid neighbours of any cell, even an outlet.
  template <typename Visit>
  void each_neighbour(Cell cell, Visit visit) const {
    const Steps& own_steps = steps_from(cell);
    for (unsigned direction = 0; direction < directions; ++direction) {
      const Cell next = cell + own_steps[direction];
      const bool is_inside =
          !has(cell, mark::outlet) ||
          (cell / grid.stride() + rows_down[direction] < grid.rows() &&
           (wraps || cell % grid.stride() + columns_right[direction] < grid.columns()));
      if (is_inside && !has(next, mark::missing)) visit(next, direction);
    }
  }

  void clear_marks() const {
    for (std::size_t row = 0; row < grid.rows(); ++row) {
      for (std::uint8_t& marked : grid.row(row)) marked &= mark::lasting;
    }
  }

  GridView<std::uint8_t> grid;
  std::uint8_t* marks = nullptr;
  unsigned directions = 8;
  bool wraps = false;
  Steps steps{};
  Steps steps_at_left{};
  Steps steps_at_right{};
};

/// Marks the outlets and the missing cells, on a grid of this `stride` in `arena`. Closed cells are
/// marked as missing. A `margin` of 1 surrounds the ground with walls, and leaves only sinks open.
/// A grid that wraps round has that margin only above and below.
Marks mark_outlets(const Ground& ground, const ClosedCells& closed, std::size_t margin,
                   std::size_t stride, Arena& arena);

/// Heights that count upward, with their marks. Both are indexed by Cell.
template <typename T>
struct Surface : Marks {
  T* z;
  /// The zero that a moved cell gets, so that it is +0 once the heights are turned back.
  T zero;

  void move(Cell cell, T height) const { z[cell] = height == 0 ? zero : height; }
  [[nodiscard]] GridView<T> heights() const {
    return {z, grid.rows(), grid.columns(), grid.stride()};
  }
};

/// One record of a cell being lowered, for the water of a neighbour.
template <typename T>
struct Lowering {
  Cell cell : 56;
  Cell direction : 8;  // The step from that neighbour to the cell.
  T before;
  T after;
};

/// The length of each step, by row and direction. A step is as long as the step back.
class StepLengths {
 public:
  using Row = std::array<double, 8>;

  /// The lengths are counted in `unit`, and multiplied by `factor`.
  StepLengths(std::span<const CellShape> shapes, std::size_t stride, double unit,
              double factor = 1);

  [[nodiscard]] const Row& from(Cell cell) const {
    return rows_[rows_.size() == 1 ? 0 : cell / stride_];
  }

 private:
  std::vector<Row> rows_;
  std::size_t stride_;
};

/// A whole terrain made ready for searches, for as long as this lives. Its walls are raised, and
/// its heights count upward in a working type. That is done in place, except that 8-bit cells are
/// widened, and that a closed edge gets a margin of walls to stop the searches.
class Workspace {
 public:
  /// `heights` holds the ground's cells or a copy of them, and receives the result.
  Workspace(const Ground& given, Cells heights, const ClosedCells& closed);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  /// The terrain in its working type.
  [[nodiscard]] Ground ground() const { return {cells_, missing_, sinks_, options_}; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] bool has_walls() const { return has_walls_; }
  [[nodiscard]] std::vector<CellShape> shapes() const;
  /// It is null, or indexed by Cell.
  [[nodiscard]] const std::uint8_t* barriers() const { return barriers_; }

  template <typename T>
  [[nodiscard]] Surface<T> surface() const {
    return {marks_, cells_.as<T>().data(), is_downward_ ? static_cast<T>(-T{0}) : T{0}};
  }
  template <typename T>
  [[nodiscard]] std::vector<T> nodata() const {
    return {options_.nodata.begin(), options_.nodata.end()};
  }

  /// Step lengths in stored values, times `factor`.
  [[nodiscard]] StepLengths step_lengths(double factor) const {
    return {shapes(), cells_.stride, std::abs(options_.units.scale) * options_.units.z_factor,
            factor};
  }

  /// Copies the heights as they are now, indexed by Cell.
  Cells snapshot();

  /// Translate a working height, and a cell, to the terrain's stored value and row * columns +
  /// column.
  [[nodiscard]] Value stored(Value height) const {
    return (is_downward_ ? turned(height) : height) + shift();
  }
  [[nodiscard]] Cell place_of(Cell cell) const {
    return (cell / cells_.stride - margin_) * heights_.columns + cell % cells_.stride -
           inside().left;
  }

 private:
  [[nodiscard]] Value shift() const;
  [[nodiscard]] Value turned(Value height) const {
    return heights_.type.is_float ? -height : -height - 1;
  }
  [[nodiscard]] Window inside() const {
    return {margin_, options_.wrap ? 0 : margin_, heights_.rows, heights_.columns};
  }
  void flip_bits() const;

  Walls walls_;
  Cells heights_;
  bool is_downward_;
  std::size_t margin_;
  bool has_walls_;
  Options options_;
  Arena arena_;
  Cells cells_;
  Mask missing_;
  Mask sinks_;
  Marks marks_;
  const std::uint8_t* barriers_ = nullptr;
};

}  // namespace spillpoint::terrain
