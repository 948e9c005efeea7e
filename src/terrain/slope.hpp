// Giving a surface of floats the slope that the options ask for.
#pragma once

#include "terrain/surface.hpp"

namespace spillpoint::terrain {

template <typename T>
bool wants_slope(const TerrainOptions<T>& options) {
  return options.strict || options.min_slope > 0;
}

/// Raises a filled surface to the lowest that slopes to an outlet everywhere. O(n log n) at worst.
template <typename T>
void slope_by_raising(const Terrain<T>& terrain);

/// Lowers a surface until it slopes everywhere, to an outlet or to one of its pits. Linear time.
template <typename T>
void slope_by_lowering(const Terrain<T>& terrain);

}  // namespace spillpoint::terrain
