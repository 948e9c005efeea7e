// Adding up changes of height: exactly for integers, in double precision for floats.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>

namespace spillpoint {

/// Holds any sum of up to 2^64 differences between 64-bit integers.
using ExactSum = __uint128_t;

/// The type of a distance between two heights.
template <typename T>
using Gap = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;

/// How far apart two heights are; 0 if either is NaN.
template <typename T>
Gap<T> gap(T one, T other) {
  const T high = std::max(one, other);
  const T low = std::min(one, other);
  // Unsigned subtraction wraps to the true distance, even between the ends of int64.
  return low < high ? static_cast<Gap<T>>(high) - static_cast<Gap<T>>(low) : 0;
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
Tally<T> tally_changes(std::span<const T> before, std::span<const T> after) {
  Tally<T> tally;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const Gap<T> change = gap(before[i], after[i]);
    tally += {change > 0, change, change};
  }
  return tally;
}

}  // namespace spillpoint
