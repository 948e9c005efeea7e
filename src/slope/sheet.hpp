// The vector kernels of the sloping fill. They work on a sheet: a surface that starts too high, and
// is let down until every cell is at its floor or one step above a neighbour.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "ground/keys.hpp"
#include "ground/surface.hpp"

namespace spillpoint::terrain {

/// The kernels take a square of cells at a time. It is as wide as a vector, and at least 8 rows
/// high. Neither side is longer than this.
constexpr std::size_t longest_side = 16;

/// The drops from a row's cells, by the kind of neighbour.
template <typename T>
struct RowDrops {
  enum Kind : unsigned { across, up, down, corner_up, corner_down };

  std::array<double, 5> exact;
  std::array<T, 5> rounded_up;
};

/// `Lane` is `T`, or for a strict slope its key, on which a step is to add one.
template <typename T, typename LaneType>
struct Sheet {
  using Height = T;
  using Lane = LaneType;
  static constexpr bool is_strict = std::is_integral_v<Lane>;

  static Lane lane_of(T height) {
    if constexpr (is_strict) return reorder<T>(std::bit_cast<Lane>(height + T{0}));
    return static_cast<Lane>(height);
  }
  static T height_of(Lane lane) {
    if constexpr (is_strict) return std::bit_cast<T>(reorder<T>(lane));
    return static_cast<T>(lane);
  }
  static Lane top() { return lane_of(std::numeric_limits<T>::infinity()); }

  /// Both are indexed by row * stride + column, and are padded all round with `top()`. An outlet
  /// starts at its floor, and so never moves. A missing cell has `top()` for both.
  Lane* floor;
  Lane* level;
  std::size_t stride;

  bool has_diagonals;
  /// Whether all sides have one drop, and all corners another.
  bool has_square_cells;
  std::vector<RowDrops<T>> drops;  // By row.
  std::vector<T> nodata;
  /// The least and greatest values of each range from which the vectors' step can be wrong. They
  /// lie around zero and the nodata values.
  std::vector<std::array<Lane, 2>> awkward;
};

/// How far above its floor a cell starts: by this many steps, of at most this drop. With no steps,
/// it starts at infinity.
struct Guess {
  std::uint32_t steps;
  double drop;
};

template <typename Lane>
struct Settled {
  /// The highest cell that is still above its floor, or the lowest value if there is none.
  Lane highest;
  /// By direction, the lowest of the changed cells that touch the next square, or the top.
  std::array<Lane, 8> toward;
};

template <typename T, typename Lane>
struct SheetKernels {
  using Sheet = terrain::Sheet<T, Lane>;

  static SheetKernels of(Target target, const Sheet& sheet);

  Extent square;
  /// Sets a tile's floor from its level fill.
  void (*lay_floor)(const Sheet& sheet, const Marks& marks, const Window& tile,
                    GridView<const T> filled);
  void (*start)(const Sheet& sheet, const Marks& marks, const Window& tile, Guess guess);
  Lane (*lowest_floor)(const Sheet& sheet, std::size_t row, std::size_t column);
  /// Lets down the square that begins at this cell, as far as the cells around it allow.
  void (*settle)(const Sheet& sheet, std::size_t row, std::size_t column, Settled<Lane>& settled);
  /// Raises the surface to the sheet. Returns whether all cells have left their guesses.
  bool (*raise)(const Sheet& sheet, const Surface<T>& surface, const Window& band, Guess guess);
};

}  // namespace spillpoint::terrain
