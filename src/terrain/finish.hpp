// Step three of the fill: raise a tile's cells, given the levels of its terminals.
#pragma once

#include <span>

#include "support/target.hpp"
#include "terrain/summary.hpp"
#include "terrain/tile.hpp"

namespace spillpoint::terrain {

/// `result` may be the tile's ground.
template <typename T>
void finish(Target target, const Tile<T>& tile, const TileRoutes<KeyOf<T>>& routes,
            std::span<const KeyOf<T>> terminal_levels, GridView<T> result);

}  // namespace spillpoint::terrain
