// Squares are settled cheapest first, as Chacon and Vladimirsky 2012 do for distances. A cost is
// held as the bits of a float, which sort as it does.
#include "carve/corridor.hpp"

#include <bit>
#include <cstring>
#include <utility>

#include "carve/cost_queue.hpp"
#include "carve/toll.hpp"
#include "support/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "carve/corridor.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "support/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace spillpoint::terrain::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Cost = std::int32_t;
constexpr Cost unreached = std::bit_cast<Cost>(impassable);
/// The first cell starts above the subnormal floats, which are slow on some processors.
constexpr Cost first_cost = std::bit_cast<Cost>(std::numeric_limits<float>::min());

constexpr hn::CappedTag<Cost, square_side> d;
using Vector = hn::Vec<decltype(d)>;
/// A square has a vector for each row, so on some targets it is narrower than it is high.
constexpr std::size_t width = hn::MaxLanes(d);
using Rows = std::array<Vector, square_side>;

struct alignas(32) Square {
  /// A cell's *offer* is the cost of its cheapest neighbour so far.
  std::array<Cost, square_side * width> offers;
  std::array<float, square_side * width> tolls;
  std::uint32_t place;  // In the map of the sector's squares.
  /// The least offer that it has had since it was last settled.
  Cost woken_by;
  bool has_tolls;
  bool has_ends;

  [[nodiscard]] Cost cost(std::size_t i) const {
    return std::bit_cast<Cost>(std::bit_cast<float>(offers[i]) + tolls[i]) + 1;
  }
};

/// Spreads the offers within a square until they stand still, and returns the cells' costs.
template <bool HasDiagonals>
HWY_INLINE Rows settle(Square& square) {
  const auto cost_of = [&](std::size_t row, Vector offers) HWY_ATTR {
    const hn::RebindToFloat<decltype(d)> floats;
    const auto tolls = hn::Load(floats, &square.tolls[row * width]);
    return hn::Add(hn::BitCast(d, hn::Add(hn::BitCast(floats, offers), tolls)), hn::Set(d, 1));
  };
  Rows costs;
  for (std::size_t row = 0; row < square_side; ++row)
    costs[row] = cost_of(row, hn::Load(d, &square.offers[row * width]));
  for (bool is_moving = true; is_moving;) {
    Vector changes = hn::Zero(d);
    // The even rows go first and then the odd ones, so that half of them wait for no other.
#pragma GCC unroll 8
    for (std::size_t turn = 0; turn < square_side; ++turn) {
      const std::size_t row = 2 * turn % square_side + 2 * turn / square_side;
      const Vector upright =
          hn::Min(costs[row == 0 ? 1 : row - 1], costs[row + 1 == square_side ? row - 1 : row + 1]);
      const Vector before = hn::Load(d, &square.offers[row * width]);
      const Vector offers =
          hn::Min(hn::Min(before, upright),
                  least_beside(d, HasDiagonals ? hn::Min(upright, costs[row]) : costs[row]));
      hn::Store(offers, d, &square.offers[row * width]);
      changes = hn::Or(changes, hn::Xor(offers, before));
      costs[row] = cost_of(row, offers);
    }
    is_moving = !hn::AllTrue(d, hn::Eq(changes, hn::Zero(d)));
  }
  return costs;
}

/// Lowers a row's offers, and returns the new ones. The other lanes are `unreached`.
HWY_INLINE Vector offer(Square& square, std::size_t row, Vector costs) {
  const Vector before = hn::Load(d, &square.offers[row * width]);
  hn::Store(hn::Min(before, costs), d, &square.offers[row * width]);
  return hn::IfThenElse(hn::Lt(costs, before), costs, hn::Set(d, unreached));
}

template <typename T>
class SquareCorridor final : public Corridor<T> {
 public:
  std::span<const SpotStep> search(const RouteCopy<T>& copy,
                                   const CorridorSearch<T>& wanted) override {
    surface_ = copy.surface();
    level_ = wanted.level;
    target_ = wanted.target ? Copy::cell_at(*wanted.target) : 0;
    fence_in(wanted.fence);
    end_ = {unreached, 0};
    queue_.clear();
    Square& first = square_at(wanted.first.row, wanted.first.column);
    first.offers[index_of(wanted.first.row, wanted.first.column)] = first_cost;
    wake(first, first_cost);
    surface_.directions == 8 ? spread<true>() : spread<false>();
    way_.clear();
    if (end_.cost < unreached) walk_back(wanted.first);
    return way_;
  }

 private:
  using Copy = RouteCopy<T>;
  struct Turn {
    Square* square;
    Cost cost;
  };

  struct End {
    Cost cost;
    Cell cell;

    bool operator<(const End& other) const {
      return std::pair(cost, cell) < std::pair(other.cost, other.cell);
    }
  };

  /// The map from places in the sector to fenced squares has a margin of one square all round.
  static constexpr std::size_t across = sector_side / width + 2;

  static std::size_t place_of(std::size_t row, std::size_t column) {
    return (row + square_side) / square_side * across + (column + width) / width;
  }
  static std::size_t index_of(std::size_t row, std::size_t column) {
    return row % square_side * width + column % width;
  }
  static Cell corner_of(const Square& square) {
    return Copy::cell_at(
        spot_at((square.place / across - 1) * square_side, (square.place % across - 1) * width));
  }
  Square& square_at(std::size_t row, std::size_t column) {
    return squares_[map_[place_of(row, column)]];
  }

  void fence_in(std::span<const Window> fence) {
    for (const Square& square : std::span(squares_).first(count_)) map_[square.place] = 0;
    count_ = 1;
    for (const Window& window : fence) {
      for (std::size_t row = window.top; row < window.top + window.rows; row += square_side) {
        for (std::size_t i = 0; i < window.columns; i += width) {
          const std::size_t place = place_of(row, window.left + i);
          if (map_[place] != 0) continue;
          if (count_ == squares_.size()) squares_.emplace_back();
          Square& square = squares_[map_[place] = count_++];
          square.offers.fill(unreached);
          square.place = place;
          square.woken_by = unreached;
          square.has_tolls = false;
        }
      }
    }
  }

  HWY_INLINE void wake(Square& square, Cost cost) {
    if (cost >= square.woken_by) return;
    square.woken_by = cost;
    queue_.push({&square, cost});
  }

  template <bool HasDiagonals>
  void spread() {
    while (!queue_.empty()) {
      const auto [square, cost] = queue_.pop();
      if (cost >= end_.cost) return;
      if (cost != square->woken_by) continue;
      square->woken_by = unreached;
      if (!std::exchange(square->has_tolls, true)) set_tolls(*square);
      offer_around<HasDiagonals>(square->place, settle<HasDiagonals>(*square));
      if (square->has_ends) find_cheapest_end(*square);
    }
  }

  [[nodiscard]] HWY_INLINE bool is_end(T height, std::uint8_t marked) const {
    return (height < level_) | ((marked & (mark::outlet | Copy::is_listed)) != 0);
  }

  /// Gives a square's cells their tolls, and notes whether the way could end on one. The cells are
  /// copied out first, so that the compiler can make vector code of the loop.
  void set_tolls(Square& square) const {
    const Cell corner = corner_of(square);
    std::array<T, square_side * width> heights;
    std::array<std::uint8_t, square_side * width> marks;
    for (std::size_t row = 0; row < square_side; ++row) {
      std::memcpy(&heights[row * width], surface_.z + corner + row * Copy::stride,
                  width * sizeof(T));
      std::memcpy(&marks[row * width], surface_.marks + corner + row * Copy::stride, width);
    }
    const T level = level_;
    unsigned ends = (target_ - corner) / Copy::stride < square_side &&
                    (target_ - corner) % Copy::stride < width;
    for (std::size_t i = 0; i < heights.size(); ++i) {
      const float toll = toll_of(heights[i], level);
      const float due = (marks[i] & Copy::is_listed) != 0 ? 0 : toll;
      square.tolls[i] = (marks[i] & mark::missing) != 0 ? impassable : due;
      ends |= is_end(heights[i], marks[i]);
    }
    square.has_ends = ends != 0;
  }

  template <bool HasDiagonals>
  HWY_INLINE void offer_around(std::size_t place, const Rows& costs) {
    const auto next = [&](int down, int right) -> Square& {
      return squares_[map_[place + down * static_cast<int>(across) + right]];
    };
    const auto wake_by = [&](Square& square, Vector offers)
                             HWY_ATTR { wake(square, hn::GetLane(hn::MinOfLanes(d, offers))); };
    for (const int down : {-1, 1}) {
      const Vector edge = down < 0 ? costs.front() : costs.back();
      wake_by(next(down, 0), offer(next(down, 0), down < 0 ? square_side - 1 : 0,
                                   HasDiagonals ? hn::Min(edge, least_beside(d, edge)) : edge));
    }
    // A cell just left or right of the square is offered the least cost among the cells that it
    // touches. Those of the corners come first and last.
    std::array<std::array<Cost, width>, square_side + 2> ends;
    for (std::size_t row = 0; row < square_side; ++row) {
      const Vector upright = hn::Min(costs[row - (row > 0)], costs[row + (row + 1 < square_side)]);
      hn::StoreU(HasDiagonals ? hn::Min(upright, costs[row]) : costs[row], d, ends[row + 1].data());
    }
    hn::StoreU(costs.front(), d, ends.front().data());
    hn::StoreU(costs.back(), d, ends.back().data());
    for (const int right : {-1, 1}) {
      const std::size_t own = right < 0 ? 0 : width - 1;
      const auto is_facing = hn::Eq(hn::Iota(d, 0), hn::Set(d, width - 1 - own));
      const auto offer_to = [&](Square& square, std::size_t row, std::size_t end) HWY_ATTR {
        return offer(square, row,
                     hn::IfThenElse(is_facing, hn::Set(d, ends[end][own]), hn::Set(d, unreached)));
      };
      Square& square = next(0, right);
      Vector least = hn::Set(d, unreached);
      for (std::size_t row = 0; row < square_side; ++row)
        least = hn::Min(least, offer_to(square, row, row + 1));
      wake_by(square, least);
      if constexpr (HasDiagonals) {
        wake_by(next(-1, right), offer_to(next(-1, right), square_side - 1, 0));
        wake_by(next(1, right), offer_to(next(1, right), 0, square_side + 1));
      }
    }
  }

  /// Of two ends that cost the same, the first in row order is taken.
  void find_cheapest_end(const Square& square) {
    const Cell corner = corner_of(square);
    for (std::size_t i = 0; i < square.offers.size(); ++i) {
      const Cell cell = corner + i / width * Copy::stride + i % width;
      if (cell == target_ || is_end(surface_.z[cell], surface_.marks[cell]))
        end_ = std::min(end_, {square.cost(i), cell});
    }
  }

  /// Of two neighbours that cost the same, the one in the first direction is taken.
  void walk_back(Spot first) {
    Spot spot = Copy::spot_of(end_.cell);
    while (spot != first) {
      std::uint64_t least = UINT64_MAX;
      for (unsigned direction = 0; direction < surface_.directions; ++direction) {
        const std::size_t row = spot.row + rows_down[direction];
        const std::size_t column = spot.column + columns_right[direction];
        const Square& square = square_at(row, column);
        const std::uint64_t cost =
            square.has_tolls ? square.cost(index_of(row, column)) : unreached;
        least = std::min(least, cost * 8 + direction);
      }
      spot = way_.emplace_back(spot, least % 8).reversed().spot();
    }
    way_.emplace_back(first, 0);
  }

  Surface<T> surface_ = {};
  T level_ = {};
  Cell target_ = 0;
  /// Square 0 stands for all those outside the fence. Its offers are zero, so it is never woken.
  std::vector<Square> squares_ = std::vector<Square>(1);
  std::size_t count_ = 1;
  std::vector<std::uint16_t> map_ =
      std::vector<std::uint16_t>((sector_side / square_side + 2) * across);
  CostQueue<Turn> queue_;
  End end_ = {};  // The cheapest so far.
  std::vector<SpotStep> way_;
};

template <typename T>
std::unique_ptr<Corridor<T>> make_corridor() {
  return std::make_unique<SquareCorridor<T>>();
}

}  // namespace spillpoint::terrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillpoint::terrain {

template <typename T>
std::unique_ptr<Corridor<T>> Corridor<T>::make(Target target) {
  return SPILLPOINT_DISPATCH(target, make_corridor<T>)();
}

#define INSTANTIATE(T) template class Corridor<T>;
SPILLPOINT_EACH_WORKING_TYPE(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spillpoint::terrain
#endif
