// The pits that are deeper than a limit, from the graph of basins and passes. Close to linear time.
//
// Kruskal's method joins basins, lowest pass first. Where two groups meet, the one with the higher
// pit has found lower ground, and the pass gives that pit's depth. A tile settles the groups that
// have not yet reached its rim, and hands the rest on to one small graph for the whole terrain.
#pragma once

#include <vector>

#include "spillpoint/terrain.hpp"

namespace spillpoint::terrain {

/// The first cell of each, as row * columns + column, in order. Walls must have been raised.
template <typename T>
std::vector<std::size_t> find_deep_pits(GridView<const T> ground, const TerrainOptions<T>& options);

}  // namespace spillpoint::terrain
