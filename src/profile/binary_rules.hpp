// The rules of section.hpp for the library's integers and floats.
#pragma once

#include <cmath>
#include <span>
#include <type_traits>

#include "support/steps.hpp"

namespace spillpoint::profile {

template <typename T, typename CostType>
struct BinaryRules {
  using Height = T;
  using Position = double;
  using Cost = CostType;

  /// In heights for a unit of distance. Zero for integers.
  double slope = 0;
  double max_depth = 0;
  /// Values that no new height may take.
  std::span<const T> nodata = {};

  [[nodiscard]] BinaryRules without_slope() const { return {0, max_depth, nodata}; }

  [[nodiscard]] static Cost length(double from, double to) {
    return static_cast<Cost>(std::abs(static_cast<long double>(to) - from));
  }

  [[nodiscard]] T lowered(T own, T upstream, double from, double to) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (const double drop = slope * std::abs(to - from); drop > 0) {
        return falls(upstream, own, drop) ? own : step_from(upstream, Toward::down, drop, nodata);
      }
    }
    return std::min(own, upstream);
  }

  [[nodiscard]] T raised(T own, T downstream, double from, double to) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (const double drop = slope * std::abs(to - from); drop > 0) {
        return falls(own, downstream, drop) ? own : step_from(downstream, Toward::up, drop, nodata);
      }
    }
    return std::max(own, downstream);
  }

  [[nodiscard]] Cost excess(T own, T upstream, double from, double to) const {
    const Cost rise = own == upstream ? 0 : static_cast<Cost>(own) - static_cast<Cost>(upstream);
    return slope == 0 ? rise : rise + static_cast<Cost>(slope) * length(from, to);
  }

  [[nodiscard]] bool exceeds(T high, T low) const {
    return spillpoint::exceeds(high, low, max_depth);
  }

  [[nodiscard]] T within_limit(T level) const { return depth_below(level, max_depth, nodata); }
};

}  // namespace spillpoint::profile
