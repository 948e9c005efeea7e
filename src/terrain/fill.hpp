// The level fill of a terrain that is in memory: summarise each tile, join, and finish each tile.
// docs/architecture.md describes the method. Walls must have been raised (walls.hpp).
#pragma once

#include <functional>

#include "spillpoint/terrain.hpp"
#include "support/target.hpp"
#include "terrain/tile.hpp"

namespace spillpoint::terrain {

/// Gets a tile's number in the Tiling and its filled cells, from several threads at once. It may
/// write over that tile's ground.
template <typename T>
using TileReceiver = std::function<void(std::size_t tile, GridView<const T> filled)>;

template <typename T>
void fill(Target target, GridView<const T> ground, GridView<T> result,
          const TerrainOptions<T>& options);

/// For callers that compare the fill with the ground, and have no room for both.
template <typename T>
void fill_tiles(GridView<const T> ground, const TerrainOptions<T>& options,
                const TileReceiver<T>& receive);

}  // namespace spillpoint::terrain
