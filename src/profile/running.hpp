// Running minima and maxima, which are all that fill and carve need on a profile.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include "support/target.hpp"

/// Applies a macro to each type for which the profile's templates are compiled.
#define SPILLPOINT_EACH_PROFILE_HEIGHT(apply)                                                    \
  apply(std::int32_t) apply(std::uint32_t) apply(std::int64_t) apply(std::uint64_t) apply(float) \
      apply(double)

namespace spillpoint::profile {

enum class Extreme { min, max };
enum class Direction { forward, backward };

/// Whether `value` is strictly nearer the extreme than `other`. False if either is NaN.
template <typename T>
constexpr bool beats(Extreme extreme, T value, T other) {
  return extreme == Extreme::min ? value < other : value > other;
}

/// The value that beats no other.
template <typename T>
constexpr T weakest(Extreme extreme) {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::has_infinity) {
    return extreme == Extreme::min ? Limits::infinity() : -Limits::infinity();
  }
  return extreme == Extreme::min ? Limits::max() : Limits::lowest();
}

/// Replaces each value by the extreme of `start` and the values met so far, where that beats it.
/// Returns the extreme of all. A NaN is passed over and kept. `result` may be `values` itself.
template <typename T>
T run_extreme(Target target, Extreme extreme, Direction direction, std::span<const T> values,
              std::span<T> result, T start);

}  // namespace spillpoint::profile
