// Step two of the fill: from the tiles' summaries alone, the water level of every terminal.
#pragma once

#include <span>
#include <vector>

#include "spillpoint/grid.hpp"
#include "support/arena.hpp"
#include "terrain/summary.hpp"

namespace spillpoint::terrain {

/// For each tile in row order, the levels of its terminals.
template <typename Key>
using Levels = std::vector<std::span<const Key>>;

/// Uses as many threads as there are `arenas`, where the result lives. If the edge is not open,
/// there must be another outlet.
template <typename Key>
Levels<Key> join(GridView<const TileSummary<Key>> tiles, bool diagonals, bool open_edge,
                 std::span<Arena> arenas);

}  // namespace spillpoint::terrain
