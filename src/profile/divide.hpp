// Where to part a profile that is carved toward both ends. Linear time and memory.
#pragma once

#include <cmath>
#include <span>
#include <type_traits>
#include <vector>

#include "profile/running.hpp"
#include "support/tally.hpp"

namespace spillpoint::profile {

/// The cost of carving a growing stretch so that it drains away from its newest value.
template <typename T>
class GrowingCut {
 public:
  /// Exact for integers. For floats it only ever adds, so rounding errors stay relative to the
  /// cost.
  using Cost = std::conditional_t<std::is_integral_v<T>, ExactSum, long double>;

  explicit GrowingCut(Extreme lowest) : lowest_(lowest) {}

  /// Every step above the new value is cut down to it, and they become one step.
  void add(T height) {
    if (std::isnan(height)) return;
    std::size_t width = 1;
    for (; !steps_.empty() && beats(lowest_, height, steps_.back().height); steps_.pop_back()) {
      cost_ += drop(steps_.back().height, height) * steps_.back().width;
      width += steps_.back().width;
    }
    steps_.push_back({height, width});
  }

  [[nodiscard]] Cost cost() const { return cost_; }

 private:
  struct Step {
    T height;
    std::size_t width;
  };

  static Cost drop(T from, T to) {
    if constexpr (std::is_integral_v<T>) {
      return gap(from, to);
    } else {
      return std::abs(Cost{from} - Cost{to});
    }
  }

  Extreme lowest_;
  std::vector<Step> steps_;  // The carved stretch, as a staircase that rises to the newest value.
  Cost cost_ = 0;
};

/// How many values drain to the first end in the cheapest cut; the fewest, among equals.
template <typename T>
std::size_t cheapest_divide(std::span<const T> ground, Extreme lowest) {
  std::vector<typename GrowingCut<T>::Cost> rest_cost(ground.size() + 1);
  GrowingCut<T> rest(lowest);
  for (std::size_t i = ground.size(); i-- > 0;) {
    rest.add(ground[i]);
    rest_cost[i] = rest.cost();
  }

  GrowingCut<T> front(lowest);
  std::size_t divide = 0;
  auto least = rest_cost[0];
  for (std::size_t count = 1; count <= ground.size(); ++count) {
    front.add(ground[count - 1]);
    if (const auto cost = front.cost() + rest_cost[count]; cost < least) {
      least = cost;
      divide = count;
    }
  }
  return divide;
}

}  // namespace spillpoint::profile
