// An offer is one 32-bit key: the leading bits of its cost, and then its slot. So the least key
// names the next cell, and of two equal costs the earlier one wins.
#include "carve/quick_search.hpp"

#include <algorithm>
#include <bit>

#include "support/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "carve/quick_search.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spillpoint::terrain::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::uint32_t no_offer = UINT32_MAX;
/// The lanes are the three cells above and the left one, then the three below and the right one.
constexpr std::array<std::uint8_t, 8> direction_of_lane = {5, 3, 7, 1, 6, 2, 4, 0};
constexpr auto step_of_lane = [] {
  std::array<std::int32_t, 8> steps{};
  for (std::size_t lane = 0; lane < 8; ++lane) {
    const unsigned direction = direction_of_lane[lane];
    steps[lane] = rows_down[direction] * std::int32_t{quick_stride} + columns_right[direction];
  }
  return steps;
}();
/// Each lane's bit among those of the 3 by 3 cells, in row order.
constexpr std::array<std::uint32_t, 8> bit_of_lane = {1, 2, 4, 8, 64, 128, 256, 32};

/// One search for a way out.
template <typename T>
class Breach {
 public:
  HWY_INLINE Breach(QuickSearch<T>& search, Cell pit)
      : search_(search),
        z_(search.surface.z),
        seen_(search.seen.data()),
        tree_(search.tree.data()),
        level_(z_[pit]),
        corners_(search.surface.directions == 8 ? 7 : 2) {
    search.joined_cells.assign(1, pit);
  }

  HWY_INLINE Outcome run() {
    Outcome outcome = Outcome::kept;
    for (std::size_t redone = 0; !explore(redone, outcome); redone += steps_) forget_ways();
    forget_ways();
    const std::uint8_t still_pit = outcome == Outcome::drained ? 0 : mark::pit;
    for (const Cell cell : search_.joined_cells)
      search_.surface.marks[cell] = (search_.surface.marks[cell] & ~mark::pit) | still_pit;
    return outcome;
  }

 private:
  static constexpr std::size_t lanes = QuickSearch<T>::lanes;
  static constexpr std::size_t most_steps = QuickSearch<T>::most_steps;
  static constexpr std::size_t short_search = 12;  // In steps.
  static constexpr unsigned tiers = QuickSearch<T>::tier_starts.size() - 1;
  static constexpr std::size_t words_in_row = quick_stride / 32;
  static constexpr hn::CappedTag<std::uint32_t, lanes> d{};
  static constexpr hn::RebindToFloat<decltype(d)> floats{};
  static constexpr std::size_t width = hn::MaxLanes(d);
  using Vector = hn::Vec<decltype(d)>;
  using Costs = hn::Vec<decltype(floats)>;
  using Offers = typename QuickSearch<T>::Offers;

  /// Returns false if the search should start again, from all the cells that it has joined.
  HWY_INLINE bool explore(std::size_t redone, Outcome& outcome) {
    const std::vector<Cell>& joined = search_.joined_cells;
    for (const Cell cell : joined) seen_[cell / 32] |= 1U << cell % 32;
    constexpr std::uint32_t slot_bits = most_steps * lanes - 1;
    std::size_t limit = std::min<std::uint64_t>(QuickSearch<T>::blind_steps, search_.budget);
    const std::uint8_t* const marks = search_.surface.marks;
    auto* const steps = search_.steps.data();
    float* const costs = search_.costs.data();
    Vector least = hn::Set(d, no_offer);
    Vector newest = least;  // The offers that were made since `least` was found.
    for (std::size_t step = 0, next_joined = 0, end_joined = joined.size();; ++step) {
      std::uint32_t cell = 0;
      std::uint32_t slot = 0;
      float cost = 0;
      steps_ = step;
      if (next_joined < end_joined) {
        cell = joined[next_joined++];
      } else {
        // In a long search, the newest offers seldom win. A branch lets the processor go on with an
        // older one while it is still working them out.
        Vector key = hn::MinOfLanes(d, least);
        if (step < short_search || HWY_UNLIKELY(!hn::AllFalse(d, hn::Lt(newest, key))))
          key = hn::MinOfLanes(d, hn::Min(least, newest));
        newest = hn::Set(d, no_offer);
        if (hn::GetLane(key) == no_offer) return true;
        slot = hn::GetLane(key) & slot_bits;
        cell = steps[slot / lanes].cell + step_of_lane[slot % lanes];
        cost = costs[slot];
        least = withdraw(key, slot / lanes, step);
      }
      if (HWY_UNLIKELY(step == limit) && step < most_steps && sees_way_out())
        limit = std::min<std::uint64_t>(most_steps, search_.budget);
      if (HWY_UNLIKELY((marks[cell] & (mark::outlet | mark::unknown)) != 0 || step == limit)) {
        outcome = (marks[cell] & mark::outlet) != 0 ? Outcome::drained : Outcome::given_up;
        if (outcome == Outcome::drained) cut(cell, slot);
        return true;
      }
      steps[step] = {cell, slot};
      __builtin_prefetch(z_ + (std::max<std::size_t>(cell, 2 * quick_stride) - 2 * quick_stride));
      __builtin_prefetch(z_ + cell + 2 * quick_stride);
      const std::uint32_t unseen = see_around(cell);
      std::array<Costs, lanes / width> rises;
      std::array<Vector, lanes / width> passed_over;
      if (HWY_UNLIKELY(look_around(cell, unseen, rises, passed_over))) {
        steps_ = step + 1;
        if (meet_low_cells(cell, slot, unseen)) {
          outcome = Outcome::drained;
          return true;
        }
        // Cells already seen may be cheaper from the cut. Redoing no more than a multiple of the
        // search keeps a flat full of equal pits from being quadratic.
        if (cost > 0 && redone <= 3 * step) return false;
        cost = 0;
        end_joined = joined.size();
      }
      for (std::size_t lane = 0; lane < lanes; lane += width) {
        const Costs sums = hn::Add(hn::Set(floats, cost), rises[lane / width]);
        hn::StoreU(sums, floats, &costs[step * lanes + lane]);
        const Vector leading =
            hn::AndNot(hn::Set(d, slot_bits), hn::ShiftLeft<1>(hn::BitCast(d, sums)));
        const Vector slots = hn::Add(hn::Set(d, step * lanes + lane), hn::Iota(d, 0));
        const Vector offers = hn::Or(leading, hn::Or(slots, passed_over[lane / width]));
        newest = hn::Min(newest, offers);
        hn::Store(offers, d, &tree_[step][lane]);
        for (unsigned tier = 1; tier < tiers; ++tier) {
          std::uint32_t* const above = &node(tier, step)[lane];
          hn::Store(hn::Min(offers, hn::Load(d, above)), d, above);
        }
      }
    }
  }

  /// Whether an outlet is in sight of the pit, or more low cells than the search has joined.
  [[nodiscard]] HWY_INLINE bool sees_way_out() const {
    const GridView<std::uint8_t> marks = search_.surface.grid;
    const Cell pit = search_.joined_cells[0];
    const Window near = widened({pit / quick_stride, pit % quick_stride, 1, 1},
                                QuickSearch<T>::sight, marks.rows(), marks.columns());
    std::uint32_t low = 0;
    std::uint8_t marked = 0;
    for (std::size_t row = near.top; row < near.top + near.rows; ++row) {
      const Cell first = row * quick_stride + near.left;
      for (const T height : std::span(z_ + first, near.columns)) low += height <= level_;
      for (const std::uint8_t own : std::span(marks.data() + first, near.columns)) marked |= own;
      if ((marked & mark::outlet) != 0 || low > search_.joined_cells.size()) return true;
    }
    return false;
  }

  /// The node of the tree that has a step below it. Each has eight children.
  [[nodiscard]] HWY_INLINE Offers& node(unsigned tier, std::size_t step) const {
    return tree_[QuickSearch<T>::tier_starts[tier] + (step >> 3 * tier)];
  }

  /// The least of a node and its seven siblings.
  [[nodiscard]] HWY_INLINE Vector least_of_family(unsigned tier, std::size_t step,
                                                  std::size_t lane) const {
    const Offers* const family = &node(tier, 0) + (step >> 3 * tier & ~std::size_t{7});
    const auto member = [&](std::size_t i) HWY_ATTR { return hn::Load(d, &family[i][lane]); };
    return hn::Min(hn::Min(hn::Min(member(0), member(1)), hn::Min(member(2), member(3))),
                   hn::Min(hn::Min(member(4), member(5)), hn::Min(member(6), member(7))));
  }

  /// Takes an offer out of the tree, and returns the least that are left in each lane.
  HWY_INLINE Vector withdraw(Vector key, std::size_t step, std::size_t all_steps) const {
    Vector least = hn::Set(d, no_offer);
    for (std::size_t lane = 0; lane < lanes; lane += width) {
      Vector offers = hn::Load(d, &tree_[step][lane]);
      offers = hn::Or(offers, hn::VecFromMask(d, hn::Eq(offers, key)));
#pragma GCC unroll 4
      for (unsigned tier = 0; tier < tiers; ++tier) {
        std::uint32_t* const own = &node(tier, step)[lane];
        // In a short search, the upper nodes have no siblings in use.
        if (tier < 2 || all_steps > std::size_t{1} << 3 * tier) {
          // The node is emptied first, so that no tier has to wait for the result of the one below.
          hn::Store(hn::Set(d, no_offer), d, own);
          const Vector siblings = least_of_family(tier, step, lane);
          hn::Store(offers, d, own);
          offers = hn::Min(offers, siblings);
        } else {
          hn::Store(offers, d, own);
        }
      }
      least = lane == 0 ? offers : hn::Min(least, offers);
    }
    return least;
  }

  /// Marks a cell's neighbours as seen, and returns the bits of those that were not. Words are read
  /// just as they were written, so that no load has to wait for a store to reach the cache.
  HWY_INLINE std::uint32_t see_around(std::uint32_t cell) const {
    std::uint32_t* words = &seen_[(cell - 1) / 32 - words_in_row];
    const unsigned shift = (cell - 1) % 32;
    std::uint32_t unseen = 0;
    for (unsigned row = 0; row < 3; ++row, words += words_in_row) {
      const std::uint64_t wanted = row == 1 ? 7 : corners_;
      const std::uint64_t before = words[0] | std::uint64_t{words[1]} << 32;
      const std::uint64_t after = before | wanted << shift;
      words[0] = static_cast<std::uint32_t>(after);
      words[1] = after >> 32;
      unseen |= (~before >> shift & wanted) << 3 * row;
    }
    return unseen;
  }

  /// Sets how far each neighbour is above the level, and flags those that get no offer. Returns
  /// whether any new one is not above it.
  HWY_INLINE bool look_around(std::uint32_t cell, std::uint32_t unseen,
                              std::array<Costs, lanes / width>& rises,
                              std::array<Vector, lanes / width>& passed_over) const {
    const T* const own = z_ + cell;
    bool has_low = false;
    for (std::size_t lane = 0; lane < lanes; lane += width) {
      rises[lane / width] = load_rises(own, lane);
      const auto is_higher = hn::RebindMask(d, hn::Gt(rises[lane / width], hn::Zero(floats)));
      const auto is_new = hn::TestBit(hn::Set(d, unseen), hn::LoadU(d, &bit_of_lane[lane]));
      passed_over[lane / width] = hn::VecFromMask(d, hn::Not(hn::And(is_new, is_higher)));
      has_low |= !hn::AllFalse(d, hn::AndNot(is_higher, is_new));
    }
    return has_low;
  }

  /// A rise is positive exactly if the neighbour is higher.
  HWY_INLINE Costs load_rises(const T* own, std::size_t first_lane) const {
#if HWY_TARGET == HWY_AVX2
    if constexpr (std::is_same_v<T, float> || std::is_same_v<T, std::int16_t>) {
      const hn::Rebind<T, decltype(d)> all;
      const hn::Half<decltype(all)> half;
      const auto three = hn::FirstN(half, 3);
      const auto heights = hn::Combine(
          all,
          hn::IfThenElse(three, hn::LoadU(half, own + quick_stride - 1), hn::LoadU(half, own - 2)),
          hn::IfThenElse(three, hn::LoadU(half, own - quick_stride - 1), hn::LoadU(half, own - 4)));
      if constexpr (std::is_same_v<T, float>) {
        return hn::Sub(heights, hn::Set(floats, level_));
      } else {
        const hn::RebindToSigned<decltype(d)> wide;
        return hn::ConvertTo(floats, hn::Sub(hn::PromoteTo(wide, heights), hn::Set(wide, level_)));
      }
    }
#endif
    std::array<float, width> rises;
    for (std::size_t i = 0; i < width; ++i) {
      const T height = own[step_of_lane[first_lane + i]];
      rises[i] = height > level_ ? std::max(static_cast<float>(rise(level_, height)),
                                            std::numeric_limits<float>::denorm_min())
                                 : 0;
    }
    return hn::LoadU(floats, rises.data());
  }

  /// Cuts the way to a cell that has new neighbours at or below the level. Returns whether one of
  /// those drains.
  HWY_INLINE bool meet_low_cells(std::uint32_t cell, std::uint32_t slot, std::uint32_t unseen) {
    cut(cell, slot);
    unsigned equal = 0;
    unsigned lower = 0;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const T height = z_[cell + step_of_lane[lane]];
      const bool is_new = (unseen & bit_of_lane[lane]) != 0;
      equal |= static_cast<unsigned>(is_new & (height == level_)) << lane;
      lower |= static_cast<unsigned>(is_new & (height < level_));
    }
    if (lower != 0) return true;
    for (; equal != 0; equal &= equal - 1) {
      const std::uint32_t next = cell + step_of_lane[std::countr_zero(equal)];
      if (!search_.surface.has(next, mark::pit)) return true;
      // An equal pit is no way out, or two could drain into each other. They go on as one.
      search_.joined_cells.push_back(next);
    }
    return false;
  }

  HWY_INLINE void cut(std::uint32_t cell, std::uint32_t slot) {
    std::vector<Lowering<T>>& log = *search_.log;
    const std::size_t logged = log.size();
    while (z_[cell] > level_) {
      log.push_back({cell, direction_of_lane[slot % lanes], z_[cell], level_});
      search_.surface.move(cell, level_);
      search_.joined_cells.push_back(cell);
      const auto from = search_.steps[slot / lanes];
      cell = from.cell;
      slot = from.slot;
    }
    std::reverse(log.begin() + logged, log.end());
  }

  HWY_INLINE void forget_ways() {
    search_.budget -= steps_;
    for (const Cell cell : search_.joined_cells) seen_[cell / 32] = 0;
    for (std::size_t step = 0; step < steps_; ++step) {
      std::uint32_t* const words = &seen_[(search_.steps[step].cell - 1) / 32 - words_in_row];
      for (std::size_t row = 0; row < 3; ++row) std::fill_n(words + row * words_in_row, 2, 0);
    }
    for (unsigned tier = 0; tier < tiers; ++tier) {
      // Clearing whole groups of eight spares most searches a loop of uncertain length.
      for (std::size_t step = 0; step < steps_; step += std::size_t{8} << 3 * tier) {
        for (std::size_t i = 0; i < 8 * lanes; i += width)
          hn::Store(hn::Set(d, no_offer), d, &(&node(tier, step))[i / lanes][i % lanes]);
      }
    }
  }

  QuickSearch<T>& search_;
  T* z_;
  std::uint32_t* seen_;
  Offers* tree_;
  T level_;
  /// The bits of the neighbours in the row above, and in the row below.
  std::uint64_t corners_;
  std::size_t steps_ = 0;  // Since the search last started.
};

template <typename T>
Outcome breach_quickly(QuickSearch<T>& search, Cell pit) {
  return Breach<T>(search, pit).run();
}

}  // namespace spillpoint::terrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillpoint::terrain {

template <typename T>
void QuickSearch<T>::begin(const Surface<T>& ground, std::uint64_t all_steps,
                           std::vector<Lowering<T>>& cuts, Target target) {
  kernel = SPILLPOINT_DISPATCH(target, breach_quickly<T>);
  surface = ground;
  budget = all_steps;
  log = &cuts;
  steps.resize(most_steps);
  costs.resize(most_steps * lanes);
  Offers none;
  none.fill(UINT32_MAX);
  tree.resize(tier_starts.back(), none);
  seen.resize(ground.span() / 32 + 1);
}

#define INSTANTIATE(T) template struct QuickSearch<T>;
SPILLPOINT_EACH_WORKING_TYPE(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spillpoint::terrain
#endif
