// Step two of the fill: from the tiles' summaries alone, the water level of every terminal.
#pragma once

#include <span>
#include <vector>

#include "support/arena.hpp"
#include "terrain/summary.hpp"

namespace spillpoint::terrain {

/// `summaries` are in row order, `across` to a row. Tiles in a row are equally tall, and tiles in a
/// column equally wide. Returns, for each tile, the levels of its terminals, which live in `arena`.
template <typename Key>
std::vector<std::span<const Key>> join(std::span<const TileSummary<Key>> summaries,
                                       std::size_t across, unsigned workers, Arena& arena);

}  // namespace spillpoint::terrain
