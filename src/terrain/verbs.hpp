// fill and carve with all their options, in place. The options have been checked.
#pragma once

#include "spillpoint/terrain.hpp"
#include "terrain/breach.hpp"
#include "terrain/slope.hpp"

namespace spillpoint::terrain {

/// Whether the tiled fill does all that the options ask.
template <typename T>
bool is_level_fill(const TerrainOptions<T>& options) {
  return !options.max_depth && !wants_slope(options);
}

/// Whether the log that carve_in_place returns holds every change.
template <typename T>
bool only_breaches(const TerrainOptions<T>& options) {
  return !options.fill_rest && !options.fill_pits && !wants_slope(options);
}

template <typename T>
void fill_in_place(GridView<T> heights, const TerrainOptions<T>& options);

template <typename T>
CutLog<T> carve_in_place(GridView<T> heights, const TerrainOptions<T>& options);

/// How many cells fill would raise.
template <typename T>
std::uint64_t count_undrained(GridView<const T> ground, const TerrainOptions<T>& options);

}  // namespace spillpoint::terrain
