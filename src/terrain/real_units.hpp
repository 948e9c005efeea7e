// From real units to a terrain's stored values, of which one is a step of some height.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "spillpoint/terrain.hpp"
#include "support/earth.hpp"

namespace spillpoint::terrain {

/// A depth that is a whole number of the scale's steps must not fall short of it by rounding.
inline double in_steps(double depth, double scale) {
  const double steps = depth / std::abs(scale);
  const bool is_whole = std::abs(scale) != 1 && std::abs(steps - std::round(steps)) < 1e-12 * steps;
  return is_whole ? std::round(steps) : steps;
}

inline std::vector<CellSize> sizes_in_steps(std::span<const CellShape> rows, double step) {
  std::vector<CellSize> sizes(rows.size());
  std::ranges::transform(rows, sizes.begin(), [&](const CellShape& row) {
    return CellSize{std::max(row.width / step, 1e-300), row.height / step};  // A pole has no width.
  });
  return sizes;
}

}  // namespace spillpoint::terrain
