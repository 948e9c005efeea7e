#include "slope/sheet.hpp"

#define SPILLPOINT_WITH_AVX512
#include "support/dispatch.hpp"
#include "support/steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "slope/sheet.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "support/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace spillpoint::terrain::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::uint8_t pinned = mark::outlet | mark::missing;

template <typename Lane>
using Tag = hn::CappedTag<Lane, longest_side>;
template <typename Lane>
constexpr std::size_t square_rows = std::max<std::size_t>(hn::MaxLanes(Tag<Lane>()), 8);

/// Gives the height at which a cell starts, from its floor.
template <typename T, typename Lane>
class Guesser {
 public:
  explicit Guesser(Guess guess)
      : is_infinite_(guess.steps == 0),
        steps_(static_cast<Lane>(guess.steps)),
        climb_(static_cast<T>(std::min<double>(guess.steps * guess.drop, Limits::max()))) {}

  HWY_INLINE Lane operator()(Lane floor) const {
    using Sheet = Sheet<T, Lane>;
    Lane guess = 0;
    if constexpr (Sheet::is_strict) {
      // The first step from zero jumps over the subnormal floats.
      guess = floor + steps_ + (floor == 0 ? Sheet::lane_of(Limits::min()) : 0);
    } else {
      guess = floor + (climb_ + std::abs(floor) * (steps_ * Limits::epsilon()));
    }
    return (is_infinite_ | !(guess < Sheet::top())) ? Sheet::top() : guess;
  }

 private:
  using Limits = std::numeric_limits<T>;

  bool is_infinite_;
  Lane steps_;
  T climb_;
};

template <typename T, typename Lane>
void lay_floor(const Sheet<T, Lane>& sheet, const Marks& marks, const Window& tile,
               GridView<const T> filled) {
  const Lane top = sheet.top();
  for (std::size_t row = 0, columns = tile.columns; row < tile.rows; ++row) {
    const std::uint8_t* HWY_RESTRICT marked = &marks.grid(tile.top + row, tile.left);
    const T* HWY_RESTRICT heights = &filled(row, 0);
    Lane* HWY_RESTRICT floor = sheet.floor + (tile.top + row) * sheet.stride + tile.left;
    for (std::size_t i = 0; i < columns; ++i) floor[i] = sheet.lane_of(heights[i]);
    for (std::size_t i = 0; i < columns; ++i) {
      const Lane own = floor[i];
      floor[i] = (marked[i] & mark::missing) != 0 ? top : own;
    }
  }
}

template <typename T, typename Lane>
void start(const Sheet<T, Lane>& sheet, const Marks& marks, const Window& tile, Guess guess) {
  const Guesser<T, Lane> guess_from(guess);
  for (std::size_t row = tile.top, columns = tile.columns; row < tile.top + tile.rows; ++row) {
    const std::uint8_t* HWY_RESTRICT marked = &marks.grid(row, tile.left);
    const Lane* HWY_RESTRICT floor = sheet.floor + row * sheet.stride + tile.left;
    Lane* HWY_RESTRICT level = sheet.level + row * sheet.stride + tile.left;
    for (std::size_t i = 0; i < columns; ++i) {
      const Lane own = floor[i];
      const Lane guessed = guess_from(own);
      level[i] = (marked[i] & pinned) != 0 ? own : guessed;
    }
  }
}

template <typename T, typename Lane>
bool raise(const Sheet<T, Lane>& sheet, const Surface<T>& surface, const Window& tile,
           Guess guess) {
  const Guesser<T, Lane> guess_from(guess);
  const T zero = surface.zero;
  unsigned stuck = 0;
  for (std::size_t row = tile.top, columns = tile.columns; row < tile.top + tile.rows; ++row) {
    const std::uint8_t* HWY_RESTRICT marked = &surface.grid(row, tile.left);
    const Lane* HWY_RESTRICT floor = sheet.floor + row * sheet.stride + tile.left;
    const Lane* HWY_RESTRICT level = sheet.level + row * sheet.stride + tile.left;
    T* HWY_RESTRICT z = &surface.heights()(row, tile.left);
    for (std::size_t i = 0; i < columns; ++i) {
      const bool is_free = (marked[i] & pinned) == 0;
      const T own = z[i];
      const T height = sheet.height_of(level[i]);
      const T moved = height == 0 ? zero : height;
      stuck |= is_free & (level[i] >= guess_from(floor[i]));
      z[i] = (is_free & (height > own)) ? moved : own;
    }
  }
  return stuck == 0;
}

template <typename T, typename Lane>
Lane lowest_floor(const Sheet<T, Lane>& sheet, std::size_t row, std::size_t column) {
  const Tag<Lane> d;
  const Lane* const floor = sheet.floor + row * sheet.stride + column;
  auto lowest = hn::LoadU(d, floor);
  for (std::size_t i = 1; i < square_rows<Lane>; ++i)
    lowest = hn::Min(lowest, hn::LoadU(d, floor + i * sheet.stride));
  return hn::GetLane(hn::MinOfLanes(d, lowest));
}

/// One square of a sheet, with a vector for each row. With `Even`, the steps to all sides have one
/// drop, and those to all corners another, so only the lowest neighbour of each kind counts.
template <typename T, typename Lane, bool Even>
class Square {
 public:
  HWY_INLINE Square(const Sheet<T, Lane>& sheet, std::size_t row, std::size_t column)
      : sheet_(sheet),
        drops_(&sheet.drops[row]),
        stride_(static_cast<std::ptrdiff_t>(sheet.stride)),
        floor_(sheet.floor + row * sheet.stride + column),
        level_(sheet.level + row * sheet.stride + column) {}

  HWY_INLINE void settle(Settled<Lane>& settled) const {
    // The cells around the square stay as they are, so they matter only in the first step.
    Rows rows;
    Vector changes = hn::Zero(d);
    for (int row = 0; row < height; ++row) {
      const Lane* const own = level_ + row * stride_;
      const auto beside = [](const Lane* middle) HWY_ATTR {
        return hn::Min(hn::LoadU(d, middle - 1), hn::LoadU(d, middle + 1));
      };
      const Vector before = hn::LoadU(d, own);
      rows[row] = lowered(row, before,
                          {beside(own), hn::LoadU(d, own - stride_), hn::LoadU(d, own + stride_),
                           beside(own - stride_), beside(own + stride_)});
      changes = hn::Or(changes, hn::VecFromMask(d, hn::Lt(rows[row], before)));
    }
    const bool has_changed = any(changes);
    for (bool is_moving = has_changed; is_moving;) is_moving = sweep(rows);

    const Vector bottom = hn::Set(d, std::numeric_limits<Lane>::lowest());
    Vector highest = bottom;
    for (int row = 0; row < height; ++row)
      highest = hn::Max(highest, hn::IfThenElse(hn::Gt(rows[row], floor(row)), rows[row], bottom));
    settled.highest = hn::GetLane(hn::MaxOfLanes(d, highest));
    has_changed ? store(rows, settled.toward) : settled.toward.fill(sheet_.top());
  }

 private:
  static constexpr Tag<Lane> d{};
  static constexpr int height = square_rows<Lane>;
  static constexpr int width = hn::MaxLanes(d);
  using Vector = hn::Vec<Tag<Lane>>;
  using Rows = std::array<Vector, height>;
  using Lanes = std::array<Lane, width>;
  using Drops = RowDrops<T>;
  /// The lowest neighbour of each of the kinds in RowDrops.
  using Neighbours = std::array<Vector, 5>;

  static HWY_INLINE bool any(Vector flags) { return !hn::AllFalse(d, hn::MaskFromVec(flags)); }
  static HWY_INLINE Lanes lanes_of(Vector vector) {
    Lanes lanes;
    hn::StoreU(vector, d, lanes.data());
    return lanes;
  }

  /// It does no harm that an outermost cell stands in for the one beyond it, since a cell is no
  /// step above itself, and a corner is further than a side.
  static HWY_INLINE Vector beside(Vector row) { return least_beside(d, row); }

  [[nodiscard]] HWY_INLINE Vector floor(int row) const {
    return hn::LoadU(d, floor_ + row * stride_);
  }

  /// The even rows go first and then the odd ones, so that half of them wait for no other.
  HWY_INLINE bool sweep(Rows& rows) const {
    Vector changes = hn::Zero(d);
#pragma GCC unroll 16
    for (int turn = 0; turn < height; ++turn) {
      const int row = 2 * turn % height + 2 * turn / height;
      const Vector own = rows[row];
      const Vector up = row == 0 ? own : rows[row - 1];
      const Vector down = row + 1 == height ? own : rows[row + 1];
      if constexpr (!Even) {
        // The first and last rows have their other neighbours outside the square.
        const Vector none = hn::Set(d, sheet_.top());
        rows[row] = lowered(row, own,
                            {beside(own), up, down, row == 0 ? none : beside(up),
                             row + 1 == height ? none : beside(down)});
      } else if (const Vector upright = hn::Min(up, down);
                 Sheet<T, Lane>::is_strict && sheet_.has_diagonals) {
        rows[row] = step_down(row, own, hn::Min(upright, beside(hn::Min(upright, own))), Drops::up);
      } else {
        rows[row] = lowered_evenly(row, own, hn::Min(upright, beside(own)), beside(upright));
      }
      changes = hn::Or(changes, hn::VecFromMask(d, hn::Lt(rows[row], own)));
    }
    return any(changes);
  }

  [[nodiscard]] HWY_INLINE Vector lowered(int row, Vector own, const Neighbours& next) const {
    if constexpr (Even) {
      return lowered_evenly(row, own, hn::Min(next[0], hn::Min(next[1], next[2])),
                            hn::Min(next[3], next[4]));
    }
    for (unsigned kind = 0; kind < (sheet_.has_diagonals ? 5 : 3); ++kind)
      own = step_down(row, own, next[kind], kind);
    return own;
  }

  [[nodiscard]] HWY_INLINE Vector lowered_evenly(int row, Vector own, Vector side,
                                                 Vector corner) const {
    if (!sheet_.has_diagonals) return step_down(row, own, side, Drops::up);
    if constexpr (Sheet<T, Lane>::is_strict)
      return step_down(row, own, hn::Min(side, corner), Drops::up);
    return step_down(row, step_down(row, own, side, Drops::up), corner, Drops::corner_up);
  }

  /// Lowers a row to one step above `next`, if that is lower, but not below its floor.
  [[nodiscard]] HWY_INLINE Vector step_down(int row, Vector own, Vector next, unsigned kind) const {
    Vector above = hn::Max(step_up(next, drops_[row].rounded_up[kind]), floor(row));
    for (const auto [least, greatest] : sheet_.awkward) {
      const auto is_clear =
          hn::Or(hn::Lt(next, hn::Set(d, least)), hn::Gt(next, hn::Set(d, greatest)));
      if (HWY_LIKELY(hn::AllFalse(d, hn::AndNot(is_clear, hn::Gt(own, floor(row)))))) continue;
      above = step_up_exactly(row, next, kind);
      break;
    }
    return hn::Min(own, above);
  }

  /// Away from zero the rounded sum is off by less than one float, and the difference is exact.
  static HWY_INLINE Vector step_up(Vector from, [[maybe_unused]] T least_drop) {
    if constexpr (Sheet<T, Lane>::is_strict) {
      return hn::Add(from, hn::Set(d, 1));
    } else {
      const hn::RebindToSigned<Tag<Lane>> integers;
      const Vector drop = hn::Set(d, least_drop);
      const Vector sum = hn::Add(from, drop);
      const auto is_short = hn::VecFromMask(d, hn::Lt(hn::Sub(sum, from), drop));
      const auto bits = hn::BitCast(integers, sum);
      const auto upward = hn::Or(hn::BroadcastSignBit(bits), hn::Set(integers, 1));
      return hn::BitCast(d, hn::Add(bits, hn::And(upward, hn::BitCast(integers, is_short))));
    }
  }

  [[nodiscard]] HWY_NOINLINE Vector step_up_exactly(int row, Vector from, unsigned kind) const {
    Lanes lanes = lanes_of(from);
    for (int i = 0; i < width; ++i) {
      lanes[i] = sheet_.lane_of(height_above<T>(sheet_.height_of(lanes[i]),
                                                sheet_.height_of(floor_[row * stride_ + i]),
                                                drops_[row].exact[kind], sheet_.nodata));
    }
    return hn::LoadU(d, lanes.data());
  }

  HWY_INLINE void store(Rows& rows, std::array<Lane, 8>& toward) const {
    const Vector top = hn::Set(d, sheet_.top());
    Vector by_column = top;
    for (int row = 0; row < height; ++row) {
      Lane* const own = level_ + row * stride_;
      const auto has_fallen = hn::Lt(rows[row], hn::LoadU(d, own));
      hn::StoreU(rows[row], d, own);
      rows[row] = hn::IfThenElse(has_fallen, rows[row], top);
      by_column = hn::Min(by_column, rows[row]);
    }
    const Lanes columns = lanes_of(by_column);
    const Lanes first = lanes_of(rows.front());
    const Lanes last = lanes_of(rows.back());
    toward = {columns.back(),
              columns.front(),
              hn::GetLane(hn::MinOfLanes(d, rows.back())),
              hn::GetLane(hn::MinOfLanes(d, rows.front())),
              last.back(),
              first.front(),
              last.front(),
              first.back()};
  }

  const Sheet<T, Lane>& sheet_;
  const Drops* drops_;
  std::ptrdiff_t stride_;
  const Lane* floor_;
  Lane* level_;
};

template <typename T, typename Lane, bool Even>
void settle(const Sheet<T, Lane>& sheet, std::size_t row, std::size_t column,
            Settled<Lane>& settled) {
  Square<T, Lane, Even>(sheet, row, column).settle(settled);
}

template <typename AnySheet, typename T = typename AnySheet::Height,
          typename Lane = typename AnySheet::Lane>
SheetKernels<T, Lane> sheet_kernels(const AnySheet& sheet) {
  constexpr bool is_strict = AnySheet::is_strict;
  return {{square_rows<Lane>, hn::MaxLanes(Tag<Lane>())},
          lay_floor,
          start,
          lowest_floor,
          sheet.has_square_cells ? settle<T, Lane, true> : settle<T, Lane, is_strict>,
          raise};
}

}  // namespace spillpoint::terrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillpoint::terrain {

template <typename T, typename Lane>
SheetKernels<T, Lane> SheetKernels<T, Lane>::of(Target target, const Sheet& sheet) {
  return SPILLPOINT_DISPATCH(target, sheet_kernels<Sheet>)(sheet);
}

template struct SheetKernels<float, float>;
template struct SheetKernels<float, std::int32_t>;
template struct SheetKernels<double, double>;
template struct SheetKernels<double, std::int64_t>;

}  // namespace spillpoint::terrain
#endif
