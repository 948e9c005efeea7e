// Depth limits and slopes, and the new heights that they make: ones that are not copied from the
// ground, and so must be chosen with care.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <stdexcept>

#include "support/sums.hpp"

namespace spillpoint {

enum class Toward { down = -1, up = 1 };

template <typename T>
T nodata_margin(T value) {
  return std::max(std::abs(value) * T{0x1p-20}, std::numeric_limits<T>::min());
}

/// Moves `height` on to the first value that a valid cell may take. That excludes nodata, floats so
/// near it that GDAL would hide them, and subnormal floats, which some programs read as zero.
template <typename T>
T usable(T height, Toward toward, std::span<const T> nodata) {
  const int sign = static_cast<int>(toward);
  for (bool moved = true; moved;) {
    const T before = height;
    if constexpr (std::is_integral_v<T>) {
      if (std::ranges::count(nodata, height) > 0) height += sign;
    } else {
      constexpr T least = std::numeric_limits<T>::min();
      if (height != 0 && std::abs(height) < least) height = height * sign > 0 ? sign * least : 0;
      for (const T value : nodata) {
        const T margin = nodata_margin(value);
        if (height > value - margin && height < value + margin) height = value + sign * margin;
      }
    }
    moved = height != before;
  }
  return height;
}

/// How far `high` is above `low`.
template <typename T>
double rise(T low, T high) {
  if constexpr (std::is_integral_v<T> && sizeof(T) == 8) return static_cast<double>(gap(low, high));
  return static_cast<double>(high) - static_cast<double>(low);
}

/// The one meaning of a depth limit, for both verbs: `high` is more than `limit` above `low`.
template <typename T>
bool exceeds(T high, T low, double limit) {
  return high > low && rise(low, high) > limit;
}

/// The lowest usable height that `level` does not exceed by `limit`. Some height must be lower.
template <typename T>
T depth_below(T level, double limit, std::span<const T> nodata) {
  T height{};
  if constexpr (std::is_integral_v<T>) {
    height = static_cast<T>(static_cast<std::uint64_t>(level) - static_cast<std::uint64_t>(limit));
  } else {
    height = static_cast<T>(level - limit);
    while (exceeds(level, height, limit)) height = std::nextafter(height, level);
  }
  return std::min(usable(height, Toward::up, nodata), level);
}

/// The one meaning of a slope, for both verbs: a fall of at least `drop`, and never of nothing.
template <typename T>
bool falls(T high, T low, double drop) {
  return high > low && double{high} - double{low} >= drop;
}

struct SlopeOutOfRange : std::range_error {
  SlopeOutOfRange() : range_error("the slope needs heights beyond the range of the cells' type") {}
};

/// The nearest usable height that lies a fall of `drop` above or below `from`. It is infinite if
/// the type has none.
template <typename T>
T step_or_overflow(T from, Toward toward, double drop, std::span<const T> nodata) {
  const T far = static_cast<int>(toward) * std::numeric_limits<T>::infinity();
  const double aim = from + static_cast<int>(toward) * drop;
  T height = std::abs(aim) <= std::numeric_limits<T>::max() ? static_cast<T>(aim) : far;
  while (height != far &&
         !(toward == Toward::up ? falls(height, from, drop) : falls(from, height, drop))) {
    height = std::nextafter(height, far);
  }
  return usable(height, toward, nodata);
}

template <typename T>
T step_from(T from, Toward toward, double drop, std::span<const T> nodata) {
  const T height = step_or_overflow(from, toward, drop, nodata);
  if (std::isinf(height)) throw SlopeOutOfRange();
  return height;
}

/// The lowest height, from `floor` up, at which a cell falls to a neighbour at `next`.
template <typename T>
T height_above(T next, T floor, double drop, std::span<const T> nodata) {
  return falls(floor, next, drop) ? floor : step_or_overflow(next, Toward::up, drop, nodata);
}

}  // namespace spillpoint
