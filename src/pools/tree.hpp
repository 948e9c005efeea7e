// The tree of pools, which is the same for terrains and profiles.
//
// A catchment is the ground that sends its rain to one bottom, and each starts as a pool. Kruskal's
// method takes the passes between catchments, lowest first. A pass gives the pools on both its
// sides their spill level, and merges them into a larger pool, unless one side already leads out.
// The passes are sorted by radix, so the time is close to linear in their number. Kruskal 1956;
// Barnes, Callaghan and Wickert 2020.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "fill/pass_graph.hpp"
#include "support/long_vector.hpp"
#include "support/packing.hpp"

namespace spillpoint::terrain {

/// The number of a catchment, or of a pool in the tree. Either way 0 is the outside.
using Node = std::uint32_t;

/// Heights count upward here, in stored values.
struct Bottom {
  double height;
  Cell cell;
};

struct CatchmentPass {
  double height;
  /// Decides between passes of equal height.
  std::uint64_t order;
  Node one;
  Node other;
};

/// For each side of a pass: the last cell at its height, on the way down from it.
using Feet = std::array<Cell, 2>;

/// What a tree is built from.
struct Catchments {
  LongVector<Bottom> bottoms;
  LongVector<CatchmentPass> passes;
  /// One for each pass, or none if no pool is to be listed.
  LongVector<Feet> feet;
  /// Where such a way over level ground goes on, as pairs of a foot and a later one.
  std::vector<Feet> onward;

  void fields(auto& visit) { visit(bottoms, passes, feet, onward); }
};

/// Follows level ground from a foot to the rim of a pool. `onward` is sorted.
Cell last_foot(Cell foot, const std::vector<Feet>& onward);

/// Drops each pass whose sides are joined by lower ones, since no tree will use it. That leaves
/// less than half, and each tile can do it for itself. The passes name `count` catchments.
void drop_idle_passes(Catchments& part, std::size_t count);

/// Each pool comes directly after those inside it. Its smaller child comes first, so a pool and its
/// ever larger parents form a chain of neighbouring numbers.
struct PoolTree {
  struct Nest {
    /// The pool's own water is a layer: from its bottom, or from where its children meet, up to its
    /// spill level.
    double floor;
    double spill;
    Node parent;
    Node first;  // The pools inside it are those from this one on.
    /// The leaves on the near and the far side of its spill pass.
    Node exit;
    Node entry;
  };

  /// Replaces each catchment in `numbers` by its leaf. Ground with no way out counts as outside.
  static PoolTree build(Catchments catchments, std::span<Node> numbers, unsigned threads);

  [[nodiscard]] Node size() const { return nests.size(); }
  [[nodiscard]] bool is_leaf(Node pool) const { return nests[pool].first == pool; }
  /// A merge that spills at the level where it forms has no layer, and is never listed.
  [[nodiscard]] bool has_layer(Node pool) const { return nests[pool].spill > nests[pool].floor; }
  [[nodiscard]] bool contains(Node pool, Node inner) const {
    return inner >= nests[pool].first && inner <= pool;
  }
  [[nodiscard]] std::array<Node, 2> children(Node merge) const {
    return {nests[merge - 1].first - 1, merge - 1};
  }

  /// Adds to each pool's value those of the pools inside it.
  template <typename T>
  [[nodiscard]] LongVector<T> totals(LongVector<T> own) const {
    for (Node pool = 1; pool < size(); ++pool) {
      if (nests[pool].parent != outside) own[nests[pool].parent] += own[pool];
    }
    return own;
  }

  void fields(auto& visit) { visit(nests, leaves, bottom_cells, spill_cells, room, catchment); }

  LongVector<Nest> nests;
  LongVector<Node> leaves;  // In order, and with the outside first.
  /// These two are empty unless the catchments had feet. Only leaves have a bottom.
  LongVector<Cell> bottom_cells;
  LongVector<Cell> spill_cells;

  // Whoever measures the ground sets these two.

  /// The volume of each pool's own layer.
  LongVector<double> room;
  /// The area of each leaf's catchment, and of the outside's.
  LongVector<double> catchment;
};

}  // namespace spillpoint::terrain
