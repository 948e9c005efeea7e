// Costs spread by sweeps over the parcel, forward and backward, until they stand still. That is
// Bellman and Ford's method in the order of a chamfer distance: Rosenfeld and Pfaltz 1966.
#include "carve/parcels.hpp"

#include <bit>
#include <limits>

#include "carve/toll.hpp"
#include "support/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "carve/parcels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spillpoint::terrain::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Sets each cell's toll in a batch of parcels. The loops are plain enough for the compiler to make
/// vector code of them.
template <typename T>
void set_tolls(GridView<const T> heights, Mask marks, ParcelBatch::Plane<float>& plane) {
  using Limits = std::numeric_limits<T>;
  constexpr T top = Limits::has_infinity ? Limits::infinity() : Limits::max();
  const std::size_t columns = heights.columns();
  std::array<T, ParcelBatch::columns> lowest;
  lowest.fill(top);
  std::array<T, ParcelBatch::columns> valid = lowest;
  std::uint8_t all_marks = 0;
  for (std::size_t row = 0; row < heights.rows(); ++row) {
    for (const std::uint8_t marked : marks.row(row)) all_marks |= marked;
  }
  const bool has_missing = (all_marks & mark::missing) != 0;
  for (std::size_t row = 0; row < heights.rows(); ++row) {
    const T* const own = &heights(row, 0);
    const std::uint8_t* const marked = &marks(row, 0);
    if (has_missing) {
      for (std::size_t i = 0; i < columns; ++i) {
        const T height = own[i];
        valid[i] = (marked[i] & mark::missing) != 0 ? top : height;
      }
    }
    const T* const compared = has_missing ? valid.data() : own;
    for (std::size_t i = 0; i < columns; ++i) lowest[i] = std::min(T{lowest[i]}, T{compared[i]});
  }
  for (T* first = lowest.data(); first != lowest.data() + ParcelBatch::columns;
       first += parcel_side) {
    for (std::size_t half = parcel_side / 2; half > 0; half /= 2) {
      for (std::size_t i = 0; i < half; ++i) first[i] = std::min(first[i], first[half + i]);
    }
    std::fill_n(first, parcel_side, T{*first});
  }

  std::array<float, ParcelBatch::columns> tolls;
  tolls.fill(impassable);
  for (std::size_t row = 0; row < parcel_side; ++row) {
    if (row < heights.rows()) {
      const T* const own = &heights(row, 0);
      const std::uint8_t* const marked = &marks(row, 0);
      for (std::size_t i = 0; i < columns; ++i) tolls[i] = toll_of(own[i], lowest[i]);
      for (std::size_t i = 0; has_missing && i < columns; ++i) {
        const float toll = tolls[i];
        tolls[i] = (marked[i] & mark::missing) != 0 ? -1 : toll;
      }
    } else {
      tolls.fill(impassable);
    }
    for (std::size_t column = 0; column < parcel_side; ++column) {
      for (std::size_t lane = 0; lane < ParcelBatch::lanes; ++lane)
        plane[ParcelBatch::place_of(row, column)][lane] = tolls[lane * parcel_side + column];
    }
  }
}

/// As many parcels of a batch as one vector holds.
template <bool HasDiagonals>
class Parcels {
 public:
  static constexpr hn::CappedTag<float, ParcelBatch::lanes> d{};
  static constexpr std::size_t width = hn::MaxLanes(d);

  Parcels(const ParcelBatch::Plane<float>& tolls, ParcelBatch& batch, std::size_t first_lane)
      : tolls_(tolls), batch_(batch), first_lane_(first_lane) {}

  void choose_waypoints() {
    if (!add_waypoints(0, find_lowest_cells())) return;
    settle<false>(0);
    for (std::uint8_t number = 1;
         number < ParcelBatch::most_waypoints && add_waypoints(number, find_walled_off_cells());
         ++number)
      settle<true>(number);
  }

 private:
  using Vector = hn::Vec<decltype(d)>;
  static constexpr std::ptrdiff_t side = parcel_side;
  static constexpr std::ptrdiff_t pitch = ParcelBatch::pitch;

  /// A cell keeps its way unless another costs less than this share of it. That saves many of
  /// the sweeps, and the plan cuts hardly more for it.
  static constexpr float worth_taking = 0.75F;

  /// The lowest cell that each lane has been offered. Its place is 0 if there was none.
  struct Lowest {
    HWY_INLINE void offer(Vector toll, std::size_t at, hn::Mask<decltype(d)> qualifies) {
      const auto wins = hn::And(qualifies, hn::And(hn::Lt(toll, least), hn::Ge(toll, hn::Zero(d))));
      least = hn::IfThenElse(wins, toll, least);
      place = hn::IfThenElse(wins, hn::Set(d, static_cast<float>(at)), place);
    }

    Vector least;
    Vector place;
  };

  [[nodiscard]] HWY_INLINE Vector toll(std::size_t place) const {
    return hn::LoadU(d, &tolls_[place][first_lane_]);
  }
  [[nodiscard]] HWY_INLINE Vector cost(std::size_t place) const {
    return hn::LoadU(d, &batch_.costs[place][first_lane_]);
  }

  [[nodiscard]] HWY_INLINE Vector find_lowest_cells() const {
    Vector places = hn::Zero(d);
    for (std::size_t place = pitch * (pitch - 1); place-- > pitch;) {
      places = hn::IfThenElse(hn::Eq(toll(place), hn::Zero(d)),
                              hn::Set(d, static_cast<float>(place)), places);
    }
    return places;
  }

  /// With no wall in between, a way passes fewer than two sides' worth of cells, and none higher
  /// than its end.
  [[nodiscard]] HWY_INLINE Vector find_walled_off_cells() const {
    Lowest lowest = {hn::Set(d, impassable), hn::Zero(d)};
    for (std::size_t row = 0; row < side; ++row) {
      const std::size_t step = row == 0 || row + 1 == side ? 1 : side - 1;
      for (std::size_t column = 0; column < side; column += step) {
        const std::size_t place = ParcelBatch::place_of(row, column);
        lowest.offer(toll(place), place,
                     hn::Gt(cost(place), hn::Mul(toll(place), hn::Set(d, 2 * side))));
      }
    }
    return lowest.place;
  }

  /// Returns whether any parcel got one.
  HWY_INLINE bool add_waypoints(std::uint8_t number, Vector places) {
    std::array<float, width> by_lane;
    hn::StoreU(places, d, by_lane.data());
    bool has_added = false;
    for (std::size_t i = 0, lane = first_lane_; i < width; ++i, ++lane) {
      const auto place = static_cast<std::uint16_t>(by_lane[i]);
      if (place == 0) continue;
      // A way through a waypoint pays half of its toll on the way in, and half on the way out.
      const float half = tolls_[place][lane] / 2;
      batch_.waypoints[lane][number] = {place, batch_.owners[place][lane],
                                        batch_.costs[place][lane] - half};
      batch_.counts[lane] = number + 1;
      batch_.costs[place][lane] = half;
      batch_.owners[place][lane] = number;
      note_change(place / pitch - 1);
      has_added = true;
    }
    return has_added;
  }

  template <bool TakesOver>
  HWY_INLINE void settle(std::uint8_t number) {
    if constexpr (TakesOver) before_ = batch_.costs;
    while ((due_rows_[0] | due_rows_[1]) != 0) {
      sweep<1>();
      sweep<-1>();
    }
    if constexpr (TakesOver) {
      const float* HWY_RESTRICT now = batch_.costs[0].data();
      const float* HWY_RESTRICT before = before_[0].data();
      std::uint8_t* HWY_RESTRICT owners = batch_.owners[0].data();
      for (std::size_t i = 0; i < pitch * pitch * ParcelBatch::lanes; ++i)
        owners[i] = now[i] < before[i] ? number : owners[i];
    }
  }

  HWY_INLINE void note_change(std::size_t row) {
    due_rows_[0] |= 3U << row & ((1U << side) - 1);
    due_rows_[1] |= 3U << row >> 1;
  }

  /// Lets each cell take a way from the neighbours that were swept before it.
  template <std::ptrdiff_t Step>
  HWY_INLINE void sweep() {
    unsigned& due = due_rows_[Step < 0];
    while (due != 0) {
      const std::size_t row = Step > 0 ? std::countr_zero(due) : std::bit_width(due) - 1;
      const std::size_t first = ParcelBatch::place_of(row, Step > 0 ? 0 : side - 1);
      // With pointers of their own, the stores cannot make the compiler load the members again.
      constexpr std::ptrdiff_t step = Step * std::ptrdiff_t{ParcelBatch::lanes};
      const float* const tolls = tolls_[0].data() + first * ParcelBatch::lanes + first_lane_;
      float* const costs = batch_.costs[0].data() + first * ParcelBatch::lanes + first_lane_;
      const float* const behind = costs - step * pitch;
      Vector last = hn::Set(d, impassable);
      Vector straight = hn::LoadU(d, behind);
      Vector passed = straight;  // The lesser of that and the one before it, in the row behind.
      Vector changes = hn::Zero(d);
#pragma GCC unroll 16
      for (std::ptrdiff_t i = 0; i != side * step; i += step) {
        const Vector ahead = hn::LoadU(d, behind + i + step);
        const Vector from = HasDiagonals ? hn::Min(passed, ahead) : straight;
        passed = hn::Min(straight, ahead);
        straight = ahead;
        const Vector own = hn::LoadU(d, costs + i);
        const Vector price = hn::Max(hn::LoadU(d, tolls + i), hn::Zero(d));
        const Vector wanted = hn::Mul(own, hn::Set(d, worth_taking));
        last = hn::Min(hn::Min(own, hn::Add(from, price)), hn::Add(last, price));
        const auto gains = hn::Lt(last, wanted);
        changes = hn::Or(changes, hn::VecFromMask(d, gains));
        hn::StoreU(hn::IfThenElse(gains, last, own), d, costs + i);
      }
      if (!hn::AllFalse(d, hn::MaskFromVec(changes))) note_change(row);
      due &= ~(1U << row);
    }
  }

  const ParcelBatch::Plane<float>& tolls_;
  ParcelBatch& batch_;
  std::size_t first_lane_;
  /// A bit for each row that the next forward sweep must visit, and the next backward one.
  std::array<unsigned, 2> due_rows_ = {};
  alignas(32) ParcelBatch::Plane<float> before_;
};

template <bool HasDiagonals>
void choose_in_batch(const ParcelBatch::Plane<float>& tolls, ParcelBatch& batch) {
  for (auto& costs : batch.costs) costs.fill(impassable);
  batch.owners = {};
  batch.counts = {};
  for (std::size_t lane = 0; lane < ParcelBatch::lanes; lane += Parcels<HasDiagonals>::width)
    Parcels<HasDiagonals>(tolls, batch, lane).choose_waypoints();
}

}  // namespace spillpoint::terrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillpoint::terrain {

template <typename T>
void choose_waypoints(Target target, GridView<const T> heights, Mask marks, bool has_diagonals,
                      ParcelBatch::Plane<float>& tolls, ParcelBatch& batch) {
  SPILLPOINT_DISPATCH(target, set_tolls<T>)(heights, marks, tolls);
  (has_diagonals ? SPILLPOINT_DISPATCH(target, choose_in_batch<true>)
                 : SPILLPOINT_DISPATCH(target, choose_in_batch<false>))(tolls, batch);
}

#define INSTANTIATE(T)                                                  \
  template void choose_waypoints(Target, GridView<const T>, Mask, bool, \
                                 ParcelBatch::Plane<float>&, ParcelBatch&);
SPILLPOINT_EACH_WORKING_TYPE(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spillpoint::terrain
#endif
