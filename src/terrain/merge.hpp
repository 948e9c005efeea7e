// Neighbouring tiles as one larger tile, with a summary of the same kind.
#pragma once

#include <span>
#include <vector>

#include "spillpoint/grid.hpp"
#include "support/arena.hpp"
#include "terrain/summary.hpp"

namespace spillpoint::terrain {

template <typename Key>
struct Merged {
  TileSummary<Key> summary;
  /// For each part, in row order: the spills of its terminals to those of the whole.
  std::vector<std::span<const Spill<Key, Terminal>>> spills;
};

/// The sides of a group that are the terrain's edge. Their cells leave the rim.
struct OpenSides {
  bool top, bottom, left, right;
  bool are_outlets;
};

/// Parts in a row are equally tall, and parts in a column equally wide. The result lives in
/// `arena`.
template <typename Key>
Merged<Key> merge(GridView<const TileSummary<Key>> parts, OpenSides open, bool diagonals,
                  Arena& arena);

}  // namespace spillpoint::terrain
