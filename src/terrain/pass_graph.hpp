// Basins joined by passes, and their contraction in Borůvka's rounds.
//
// Water leaves a basin by its lowest pass, so the basin's level is the higher of that pass and the
// level of the basin beyond. Each round merges every free basin with the one beyond, which at least
// halves them: O(E log V) time at worst, and close to linear on terrain. Nothing is sorted.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/arena.hpp"
#include "terrain/keys.hpp"

namespace spillpoint::terrain {

/// The node of everything that lets water out, in every graph.
constexpr unsigned outside = 0;

/// Turns a forest into stars by pointer jumping. Roots point to themselves, and all nodes before
/// `first` are roots. `pending` is scratch for as many nodes.
template <typename Node>
void point_to_roots(Node* parents, std::size_t first, std::size_t count, Node* pending) {
  for (std::size_t node = count; node-- > first;) parents[node] = parents[parents[node]];
  std::size_t left = 0;
  const auto jump = [&](Node node) {
    const Node ancestor = parents[parents[node]];
    parents[node] = ancestor;
    pending[left] = node;
    left += parents[ancestor] != ancestor;
  };
  for (std::size_t node = first; node < count; ++node) jump(node);
  while (left > 0) {
    const std::size_t before = std::exchange(left, 0);
    for (std::size_t i = 0; i < before; ++i) jump(pending[i]);
  }
}

/// A height and two nodes in one integer, height first: comparing passes is one comparison, and
/// breaks ties the same way from both ends.
template <typename Key, typename Node>
struct PassCodec {
  static constexpr int node_bits = std::numeric_limits<Node>::digits;
  static constexpr bool narrow = sizeof(Key) + 2 * sizeof(Node) <= 8;
  using Pass = std::conditional_t<narrow, std::int64_t, __int128_t>;

  static constexpr Pass pack(Key height, Node one, Node other) {
    return Pass{height} << 2 * node_bits | std::uint64_t{one} << node_bits | other;
  }
  static constexpr Key height(Pass pass) { return static_cast<Key>(pass >> 2 * node_bits); }
  static constexpr Node one(Pass pass) { return static_cast<Node>(pass >> node_bits); }
  static constexpr Node other(Pass pass) { return static_cast<Node>(pass); }
};

/// Where a node's water goes: to `node`, over nothing higher than `height`.
template <typename Key, typename Node>
struct Spill {
  Key height;
  Node node;
};

/// Scratch space for contracting one graph after another.
template <typename Key, typename Node>
class PassGraph {
 public:
  using Codec = PassCodec<Key, Node>;
  using Pass = typename Codec::Pass;

  PassGraph(Arena& arena, std::size_t most_nodes, std::size_t most_passes)
      : settled_(arena.take<Pass>(most_passes + 1).data()),
        lowest_(arena.take<Pass>(most_nodes).data()),
        parents_(arena.take<Node>(most_nodes).data()),
        pending_(arena.take<Node>(most_nodes).data()),
        renamed_(arena.take<Node>(most_nodes).data()) {}

  /// Finds each node's spill to one of the first `fixed` nodes, of which it must reach one.
  /// `passes` holds no loops and is used up. The result lasts until the next call.
  std::span<const Spill<Key, Node>> contract(std::span<Pass> passes, std::size_t nodes,
                                             std::size_t fixed) {
    settled_count_ = 0;
    spills_.clear();
    round_starts_.clear();
    std::iota(renamed_, renamed_ + nodes, Node{0});
    passes = rename(passes, fixed);
    for (std::size_t left = nodes;; passes = rename(passes, fixed)) {
      const std::size_t before = std::exchange(left, merge(passes, left, fixed));
      record_round(before, fixed);
      if (passes.empty()) break;
    }
    unwind();
    return {spills_.data(), nodes};
  }

  /// After contract: a tree on the fixed nodes, in which the way between any two is as high as the
  /// lowest way in the graph. It lacks `outside` if the graph does not reach that.
  std::vector<Pass> tree_of_fixed(std::size_t fixed) {
    std::vector<Pass> tree;
    tree.reserve(fixed);
    std::vector<Node> names(fixed);
    std::iota(names.begin(), names.end(), Node{0});
    std::span<Pass> passes(settled_, settled_count_);
    for (std::size_t left = fixed; !passes.empty(); passes = rename(passes, 0)) {
      const std::size_t before = std::exchange(left, merge(passes, left, outside + 1));
      for (std::size_t node = 0; node < before; ++node) {
        if (parents_[node] == node) continue;
        tree.push_back(Codec::pack(Codec::height(lowest_[node]), names[node], names[parents_[node]]));
      }
      for (std::size_t node = 0; node < before; ++node) {
        if (parents_[node] == node) names[renamed_[node]] = names[node];
      }
    }
    return tree;
  }

 private:
  /// One round. Leaves each node's lowest pass, root and new number, and returns the new count.
  std::size_t merge(std::span<const Pass> passes, std::size_t nodes, std::size_t fixed) {
    Pass* const lowest = lowest_;
    Node* const parents = parents_;
    // The ends of this pass cancel, so a node that has no other points to itself.
    constexpr Pass none = Codec::pack(std::numeric_limits<Key>::max(), ~Node{0}, ~Node{0});
    std::fill_n(lowest, nodes, none);
    for (const Pass pass : passes) {
      lowest[Codec::one(pass)] = std::min(lowest[Codec::one(pass)], pass);
      lowest[Codec::other(pass)] = std::min(lowest[Codec::other(pass)], pass);
    }

    std::iota(parents, parents + fixed, Node{0});
    std::iota(renamed_, renamed_ + fixed, Node{0});
    std::size_t roots = fixed;
    for (std::size_t node = fixed; node < nodes; ++node) {
      const Node beyond = Codec::one(lowest[node]) ^ Codec::other(lowest[node]) ^ node;
      // Of two nodes that choose each other, the first becomes the root.
      const bool is_root = (lowest[beyond] == lowest[node]) & (node <= beyond);
      parents[node] = beyond ^ ((beyond ^ node) & -Node{is_root});
      renamed_[node] = roots;
      roots += is_root;
    }
    point_to_roots(parents, fixed, nodes, pending_);
    for (std::size_t node = fixed; node < nodes; ++node) renamed_[node] = renamed_[parents[node]];
    return roots;
  }

  /// Gives passes their new ends, drops loops, and sets aside those between two fixed nodes.
  std::span<Pass> rename(std::span<Pass> passes, std::size_t fixed) {
    const Node* const renamed = renamed_;
    Pass* kept = passes.data();
    Pass* settled = settled_ + settled_count_;
    for (const Pass pass : passes) {
      const Node one = renamed[Codec::one(pass)];
      const Node other = renamed[Codec::other(pass)];
      const bool is_free = std::max(one, other) >= fixed;
      *kept = *settled = Codec::pack(Codec::height(pass), one, other);
      kept += (one != other) & is_free;
      settled += (one != other) & !is_free;
    }
    settled_count_ = settled - settled_;
    return {passes.data(), kept};
  }

  void record_round(std::size_t nodes, std::size_t fixed) {
    round_starts_.push_back(spills_.size());
    spills_.resize(spills_.size() + nodes);
    Spill<Key, Node>* const round = &spills_[round_starts_.back()];
    for (std::size_t node = 0; node < nodes; ++node) {
      round[node] = {node < fixed ? bottom_key<Key> : Codec::height(lowest_[node]), renamed_[node]};
    }
  }

  /// Extends the spills of each round by those of the next, from the last round back to the first.
  void unwind() {
    for (std::size_t round = round_starts_.size() - 1; round > 0; --round) {
      Spill<Key, Node>* const next = &spills_[round_starts_[round]];
      for (auto* spill = &spills_[round_starts_[round - 1]]; spill != next; ++spill) {
        const Spill<Key, Node> onward = next[spill->node];
        *spill = {std::max(spill->height, onward.height), onward.node};
      }
    }
  }

  Pass* settled_;
  std::size_t settled_count_ = 0;
  Pass* lowest_;
  Node* parents_;
  Node* pending_;
  Node* renamed_;
  std::vector<Spill<Key, Node>> spills_;
  std::vector<std::size_t> round_starts_;
};

}  // namespace spillpoint::terrain
