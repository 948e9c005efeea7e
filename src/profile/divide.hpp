// Where to part a profile that is carved toward both ends. Linear time, and 8 bytes a value.
//
// A carved side is a staircase that falls from the divide. Moving the divide out by one point cuts
// the steps that stand above that point down to it, and they become one step. So the cost of a side
// grows by a sum over steps that are never seen again. Costs are only ever added, so that rounding
// errors stay relative to the cost.
#pragma once

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>
#include <vector>

#include "profile/section.hpp"
#include "support/long_vector.hpp"

namespace spillpoint::profile {

template <typename Rules>
class Divides {
 public:
  explicit Divides(const Section<Rules>& section) : section_(section), links_(section.size()) {}

  /// Returns the cheapest divide from `fewest` to `most`, and the earliest of equals. A divide is
  /// the number of points that drain to the first end.
  std::size_t cheapest(std::size_t fewest, std::size_t most) {
    // The far side's cost is kept for one divide in each batch, and worked out again for the
    // others.
    const std::size_t size = section_.size();
    std::vector<Cost> far_cost_after(size / batch + 1);
    Cost far_cost{};
    for (std::size_t i = size; i-- > 0;) {
      if ((i + 1) % batch == 0) far_cost_after[i / batch] = far_cost;
      far_cost += add_to_far_side(i);
    }

    std::size_t best = 0;
    Cost least = far_cost;
    Cost near_cost{};
    for (std::size_t start = 0; start < most; start += batch) {
      // The near side only gets dearer, so once it alone costs as much, no later divide can win.
      if (start >= fewest && !(near_cost < least)) break;
      const std::size_t count = std::min(batch, size - start);
      std::array<Cost, batch + 1> far_costs;
      far_costs[count] = far_cost_after[start / batch];
      for (std::size_t i = count; i-- > 1;) {
        far_costs[i] = far_costs[i + 1] + add_to_far_side(start + i);
      }
      for (std::size_t divide = start + 1; divide <= std::min(start + count, most); ++divide) {
        near_cost += add_to_near_side(divide - 1);
        const Cost cost = near_cost + far_costs[divide - start];
        if (divide <= fewest || cost < least) std::tie(best, least) = std::pair(divide, cost);
      }
    }
    return best;
  }

 private:
  using Cost = typename Rules::Cost;
  static constexpr std::size_t batch = 32;

  /// Links `point` to the first point after its step.
  Cost add_to_far_side(std::size_t point) {
    Cost cost{};
    std::size_t step = point + 1;
    while (step < section_.size() && cut_down(step, point, step, links_[step], cost)) {
      step = links_[step];
    }
    links_[point] = step;
    return cost;
  }

  /// Links `point` to the first point of its step, in place of a link that the far side is done
  /// with.
  Cost add_to_near_side(std::size_t point) {
    Cost cost{};
    std::size_t end = point;
    while (end > 0 && cut_down(end - 1, point, links_[end - 1], end, cost)) end = links_[end - 1];
    links_[point] = end;
    return cost;
  }

  /// Returns whether the step [first, end), whose top is `top`, stands above `point`. If it does,
  /// the cost of cutting it down is added to `cost`.
  [[gnu::always_inline]] bool cut_down(std::size_t top, std::size_t point, std::size_t first,
                                       std::size_t end, Cost& cost) const {
    const Cost excess = section_.rules.excess(section_.z[top], section_.z[point],
                                              section_.position(point), section_.position(top));
    if (!(Cost{} < excess)) return false;
    // An infinite height times no width is no cost.
    if (const Cost width = weight(first, end); Cost{} < width) cost += excess * width;
    return true;
  }

  /// In proportion to the width of the points [first, end): each reaches halfway to the next.
  [[gnu::always_inline]] [[nodiscard]] Cost weight(std::size_t first, std::size_t end) const {
    if (!section_.straight) return static_cast<Cost>(end - first);
    const auto& x = section_.x;
    return section_.rules.length(x[first == 0 ? 0 : first - 1], x[end - 1]) +
           section_.rules.length(x[first], x[std::min(end, x.size() - 1)]);
  }

  const Section<Rules>& section_;
  LongVector<std::size_t> links_;
};

/// How many points from the end `toward` can drain to it with no cut past the depth limit.
template <typename Rules>
std::size_t reach_within_limit(const Section<Rules>& section, Outlet toward) {
  const auto height = [&](std::size_t step) {
    return section.z[toward == Outlet::first ? step : section.size() - 1 - step];
  };
  auto highest = height(0);
  std::size_t count = 1;
  for (; count < section.size() && !section.rules.exceeds(highest, height(count)); ++count) {
    highest = std::max(highest, height(count));
  }
  return count;
}

/// The rules for the costs of level decimals that are all small multiples of one last place. They
/// give the same divide as DecimalRules, in plain integers.
struct CountedRules {
  using Height = Number;
  using Position = Number;
  using Cost = __int128_t;

  /// The last place that any of the numbers has, if each is less than 2^56 of that. Then no cost
  /// has more digits than a Decimal keeps.
  static std::optional<int> common_place(std::span<const Number> numbers) {
    int place = 0;
    for (const Number& number : numbers) place = std::min(place, number.exponent());
    const bool fits = std::ranges::all_of(numbers, [&](const Number& number) {
      std::int64_t units = 0;
      return number.count_in(place, units) && std::abs(units) >> 56 == 0;
    });
    return fits ? std::optional(place) : std::nullopt;
  }

  [[gnu::always_inline]] static std::int64_t count(const Number& number, int place) {
    std::int64_t units = 0;
    number.count_in(place, units);
    return units;
  }

  [[nodiscard]] std::int64_t length(const Number& from, const Number& to) const {
    return std::abs(count(to, position_place) - count(from, position_place));
  }
  [[nodiscard]] Cost excess(const Number& own, const Number& upstream, Number, Number) const {
    return count(own, height_place) - count(upstream, height_place);
  }

  int height_place;
  int position_place;
};

/// How many points drain to the first end in the cheapest cut that keeps the depth limit.
template <typename Rules>
std::size_t cheapest_divide(const Section<Rules>& section, bool depth_limit) {
  const std::size_t size = section.size();
  const std::size_t fewest = depth_limit ? size - reach_within_limit(section, Outlet::last) : 0;
  const std::size_t most = depth_limit ? reach_within_limit(section, Outlet::first) : size;
  if constexpr (std::is_same_v<Rules, DecimalRules>) {
    const auto height_place = CountedRules::common_place(section.z);
    const auto position_place = CountedRules::common_place(section.x);
    if (height_place && position_place && !section.rules.sloped()) {
      const CountedRules rules = {*height_place, *position_place};
      const Section<CountedRules> counted = {rules, section.z, section.x, section.straight};
      return Divides(counted).cheapest(fewest, most);
    }
  }
  return Divides(section).cheapest(fewest, most);
}

}  // namespace spillpoint::profile
