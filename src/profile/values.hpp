// A caller's values with their options, as heights that count upward.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "profile/section.hpp"

namespace spillpoint::profile {

inline void require(bool holds, const char* otherwise) {
  if (!holds) throw std::invalid_argument(std::string("spillpoint: ") + otherwise);
}

[[noreturn]] inline void refuse_entry(const char* option, std::size_t index, const char* cause) {
  throw std::invalid_argument(std::string("spillpoint: ") + option + "[" + std::to_string(index) +
                              "] " + cause);
}

/// Reverses the order of depths, so that the larger is the higher. It is its own inverse.
template <typename T>
T turned(T value, bool depths) {
  if constexpr (std::is_integral_v<T>) {
    return depths ? ~value : value;
  } else {
    return (depths ? -value : value) + 0;  // Adding 0 turns -0 to +0.
  }
}

inline void require_next_distance(std::span<const double> earlier, double position,
                                  std::size_t index) {
  const bool turns_back = !earlier.empty() && position != earlier.back() &&
                          earlier.front() != earlier.back() &&
                          (position < earlier.back()) != (earlier.back() < earlier.front());
  if (!std::isfinite(position)) refuse_entry("distance", index, "is not finite");
  if (turns_back) refuse_entry("distance", index, "turns back");
}

/// Checks the options. Keeps references to its arguments, which must outlive it.
template <typename T>
class Values {
 public:
  Values(std::span<const T> ground, const ProfileOptions& options)
      : ground_(ground), options_(options) {
    const auto fits = [&](auto entries) { return entries.empty() || entries.size() == size(); };
    require(fits(options.distance), "distance needs one position for each value");
    require(fits(options.by), "by needs one label for each value");
    require(fits(options.missing), "missing needs one flag for each value");
    require(fits(options.flows_to), "flows_to needs one label for each value");
    require(options.max_depth.value_or(0) >= 0, "max_depth must be 0 or more");
    require(options.min_slope >= 0 && std::isfinite(options.min_slope),
            "min_slope must be finite, and 0 or more");
    require(options.z_factor > 0 && std::isfinite(options.z_factor),
            "z_factor must be finite, and more than 0");
    require(options.min_slope == 0 || std::is_floating_point_v<T>,
            "a slope needs floating heights");

    using Limits = std::numeric_limits<T>;
    for (const long double value : options.nodata) {
      const bool in_range = value >= Limits::lowest() && value <= Limits::max();
      if (std::is_integral_v<T> ? in_range && value == std::trunc(value) : !std::isnan(value))
        nodata_.push_back(turned(static_cast<T>(value), options.depths));
    }
  }

  [[nodiscard]] std::size_t size() const { return ground_.size(); }
  [[nodiscard]] T height(std::size_t i) const { return turned(ground_[i], options_.depths); }
  [[nodiscard]] bool is_valid(std::size_t i) const {
    return !std::isnan(ground_[i]) && std::ranges::count(nodata_, height(i)) == 0 &&
           (options_.missing.empty() || options_.missing[i] == 0);
  }
  /// The value for a new height. One that has not moved keeps its bits.
  [[nodiscard]] T moved(std::size_t i, T new_height) const {
    return new_height != height(i) ? turned(new_height, options_.depths) : ground_[i];
  }

  template <typename Cost>
  [[nodiscard]] BinaryRules<T, Cost> rules() const {
    return {options_.min_slope / options_.z_factor, options_.max_depth.value_or(0), nodata_};
  }
  [[nodiscard]] Plan plan(Outlet outlet) const {
    return {outlet, options_.max_depth.has_value(), options_.fill_rest, options_.fill_pits};
  }

 private:
  std::span<const T> ground_;
  const ProfileOptions& options_;
  std::vector<T> nodata_;  // Those that the type can hold, turned like the heights.
};

}  // namespace spillpoint::profile
