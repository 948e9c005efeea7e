// What a way pays to cross a cell, in the floats that the carve's vector kernels add up.
#pragma once

#include <algorithm>
#include <limits>

#include "support/steps.hpp"

namespace spillpoint::terrain {

constexpr float impassable = std::numeric_limits<float>::infinity();

/// How far `height` is above `level`, or 0. No sum of such tolls within a sector overflows.
template <typename T>
float toll_of(T height, T level) {
  constexpr float dearest = 1e30;
  if constexpr (std::is_same_v<T, float>) {
    return std::min(std::max(0.0F, height - level), dearest);  // This order turns NaN to 0.
  } else if constexpr (sizeof(T) == 2) {
    return static_cast<float>(std::max(0, height - level));
  } else {
    return height > level ? static_cast<float>(std::min<double>(rise(level, height), dearest)) : 0;
  }
}

}  // namespace spillpoint::terrain
