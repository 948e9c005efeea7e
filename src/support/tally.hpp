// Adding up changes of height: exactly for integers, in double precision for floats.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <type_traits>

#include "support/target.hpp"

namespace spillpoint {

/// Holds any sum of up to 2^64 differences between 64-bit integers.
using ExactSum = __uint128_t;

/// The type of a distance between two heights.
template <typename T>
using Gap = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;

/// How far apart two heights are; 0 if either is NaN.
template <typename T>
Gap<T> gap(T one, T other) {
  if constexpr (std::is_integral_v<T>) {
    // Unsigned subtraction wraps to the true distance, even between the ends of int64.
    return static_cast<Gap<T>>(std::max(one, other)) - static_cast<Gap<T>>(std::min(one, other));
  } else {
    return std::max(0.0, std::abs(double{one} - double{other}));
  }
}

template <typename T>
struct Tally {
  std::uint64_t cells = 0;
  std::conditional_t<std::is_integral_v<T>, ExactSum, double> sum = 0;
  Gap<T> max = 0;

  Tally& operator+=(const Tally& other) {
    cells += other.cells;
    sum += other.sum;
    max = std::max(max, other.max);
    return *this;
  }
};

/// The cells that differ, in either direction.
template <typename T>
Tally<T> tally_changes(std::span<const T> before, std::span<const T> after,
                       Target target = best_target());

}  // namespace spillpoint
