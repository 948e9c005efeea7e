// fill and carve with all their options, in place. The options have been checked.
#pragma once

#include "spillpoint/terrain.hpp"
#include "terrain/breach.hpp"
#include "terrain/fill.hpp"
#include "terrain/slope.hpp"

namespace spillpoint::terrain {

/// Whether the tiled fill alone does all that the options ask.
template <typename T>
bool is_plain_fill(const TerrainOptions<T>& options) {
  return !options.max_depth && !wants_slope(options) && !may_have_walls(options);
}

/// Whether the log that carve_in_place returns holds every change.
template <typename T>
bool only_breaches(const TerrainOptions<T>& options) {
  return !options.fill_rest && !options.fill_pits && !wants_slope(options) && !options.only_sinks;
}

/// As fill_tiles, with any options but a slope. Only `receive` changes `heights` for good.
template <typename T>
void fill_level_tiles(GridView<T> heights, const TerrainOptions<T>& options,
                      const TileReceiver<T>& receive);

template <typename T>
void fill_in_place(GridView<T> heights, const TerrainOptions<T>& options);

template <typename T>
CutLog<T> carve_in_place(GridView<T> heights, const TerrainOptions<T>& options);

/// How many cells fill would raise, or can reach no outlet.
template <typename T>
std::uint64_t count_undrained(GridView<const T> ground, const TerrainOptions<T>& options);

}  // namespace spillpoint::terrain
