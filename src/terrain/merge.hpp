// Neighbouring tiles as one larger tile, with a summary of the same kind.
#pragma once

#include <span>
#include <stdexcept>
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

  /// Those of a window of this group, whose size is `whole`.
  [[nodiscard]] OpenSides of_part(const Window& part, Extent whole) const {
    return {top && part.top == 0, bottom && part.top + part.rows == whole.rows,
            left && part.left == 0, right && part.left + part.columns == whole.columns,
            are_outlets};
  }
};

template <typename T>
OpenSides whole_edge(const TerrainOptions<T>& options) {
  return {true, true, true, true, !options.only_sinks};
}

struct NoOutlet : std::invalid_argument {
  NoOutlet() : invalid_argument("spillpoint: only_sinks needs a sink on a valid cell") {}
};

/// Parts in a row are equally tall, and parts in a column equally wide. The result lives in
/// `arena`. A whole terrain that lets no water out is NoOutlet.
template <typename Key>
Merged<Key> merge(GridView<const TileSummary<Key>> parts, OpenSides open, bool diagonals,
                  Arena& arena);

}  // namespace spillpoint::terrain
