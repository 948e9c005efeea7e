// Step two of the fill: neighbouring tiles become one larger tile, with a summary of the same kind.
// The parts' trees and the passes across their seams form one graph, which is contracted onto the
// terminals of the outer rim. The cost follows the length of the rims. Barnes 2016.
#pragma once

#include <span>
#include <vector>

#include "fill/summary.hpp"

namespace spillpoint::terrain {

/// The sides of a group that are the terrain's edge, and what happens there.
struct Edges {
  Sides sides;
  bool are_outlets;
  bool diagonals;
  /// The left and right edges are a seam. They stay on the rims until the last join, which closes
  /// it.
  bool wraps;

  [[nodiscard]] bool has_rim(std::size_t which) const {
    return !sides[which] || (wraps && which >= side::left && sides != all_sides);
  }
};

inline Edges edges_of(const Options& options, Sides sides) {
  return {sides, !options.only_sinks, options.has_diagonals(), options.wrap};
}

/// The graph of all the parts' terminals, in which those on the outer rim come first.
template <typename Key>
struct JoinedGraph {
  TileSummary<Key> whole;                    // With no tree yet.
  std::vector<std::span<Terminal>> numbers;  // The node of each terminal of each part.
  Terminal nodes = outside + 1;
  std::span<Pass<Key, Terminal>> passes;
};

/// Parts in a row are equally tall, and parts in a column equally wide. The rims of the whole live
/// in `arena`, and the rest in `scratch`.
template <typename Key>
JoinedGraph<Key> join_graphs(GridView<const TileSummary<Key>> parts, Edges edges, Arena& arena,
                             Arena& scratch);

template <typename Key>
struct Joined {
  TileSummary<Key> summary;
  /// For each part, in row order: the spills of its terminals to those of the whole.
  std::vector<std::span<const Spill<Key, Terminal>>> spills;
};

/// The result lives in `arena`. Throws NoOutlet for a whole terrain that lets no water out.
template <typename Key>
Joined<Key> join(GridView<const TileSummary<Key>> parts, Edges edges, Arena& arena);

}  // namespace spillpoint::terrain
