// Basins joined by passes, and their contraction in Borůvka's rounds.
//
// Water leaves a basin by its lowest pass, so the basin's level is the higher of that pass and the
// level of the basin beyond. Each round merges every free basin with the one beyond, which at least
// halves them: O(E log V) time at worst, and close to linear on terrain. Nothing is sorted.
// Borůvka 1926; Cordonnier, Bovy and Braun 2019.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>
#include "ground/keys.hpp"
#include "support/arena.hpp"
#include "support/target.hpp"

namespace spillpoint::terrain {

/// The way between two nodes, and how high it climbs.
template <typename Key, typename Node>
struct Pass {
  Key height;
  Node one;
  Node other;
};

/// How many passes past its end a sift may write to `settled`.
constexpr std::size_t sift_slack = 8;

/// Drops loops, and moves the passes between two of the first `fixed` nodes to `settled`, which it
/// advances. Writes the rest from `kept` on, which is not after `passes`, and returns their end.
/// Renaming is a separate loop, because a store that waits for a table holds up the loads behind
/// it.
template <typename Key, typename Node>
Pass<Key, Node>* sift(std::span<const Pass<Key, Node>> passes, std::size_t fixed,
                      Pass<Key, Node>* kept, Pass<Key, Node>*& settled) {
  for (const Pass<Key, Node> pass : passes) {
    const bool is_free = std::max(pass.one, pass.other) >= fixed;
    *kept = pass;
    *settled = pass;
    kept += (pass.one != pass.other) & is_free;
    settled += (pass.one != pass.other) & !is_free;
  }
  return kept;
}

using NarrowPass = Pass<std::int32_t, std::uint16_t>;

/// Sifts in place and in vectors, for the passes that fit a lane.
NarrowPass* sift_narrow(Target target, std::span<NarrowPass> passes, std::size_t fixed,
                        NarrowPass*& settled);

/// A node that a summary names.
using Terminal = std::uint32_t;

/// The node of everything that lets water out, in every graph.
constexpr unsigned outside = 0;

/// std::copy_if in place, without branches. It asks about a batch before it stores any, since a
/// store whose address is not yet known holds up the loads behind it. Returns the count kept.
template <typename T, typename Keep>
std::size_t keep_if(T* values, std::size_t count, Keep keep) {
  constexpr std::size_t batch = 64;
  std::size_t kept = 0;
  for (std::size_t start = 0; start < count; start += batch) {
    const std::size_t size = std::min(batch, count - start);
    std::uint64_t flags = 0;
    for (std::size_t i = size; i-- > 0;) flags = 2 * flags + keep(values[start + i]);
    for (; flags != 0; flags &= flags - 1) values[kept++] = values[start + std::countr_zero(flags)];
  }
  return kept;
}

/// Turns a forest into stars by pointer jumping. Roots point to themselves, and all nodes before
/// `first` are roots. `pending` is scratch for as many nodes.
template <typename Node>
void point_to_roots(Node* parents, std::size_t first, std::size_t count, Node* pending) {
  const auto jump = [&](std::size_t node) { parents[node] = parents[parents[node]]; };
  for (std::size_t node = count; node-- > first;) jump(node);
  for (std::size_t node = first; node < count; ++node) jump(node);

  std::iota(pending, pending + (count - first), static_cast<Node>(first));
  for (std::size_t left = count - first; left > 0;) {
    left =
        keep_if(pending, left, [&](Node node) { return parents[parents[node]] != parents[node]; });
    for (std::size_t i = left; i-- > 0;) jump(pending[i]);
  }
}

/// Where a node's water goes: to `node`, over nothing higher than `height`.
template <typename Key, typename Node>
struct Spill {
  Key height;
  Node node;

  [[nodiscard]] Key level(std::span<const Key> node_levels) const {
    return std::max(height, node_levels[node]);
  }
};

/// Scratch space for contracting one connected graph after another.
template <typename Key, typename Node>
class PassGraph {
 public:
  using Pass = terrain::Pass<Key, Node>;

  /// `most_settled` bounds the passes that come to lie between two fixed nodes.
  PassGraph(Target target, Arena& arena, std::size_t most_nodes, std::size_t most_fixed,
            std::size_t most_settled)
      : target_(target),
        settled_(arena.take<Pass>(most_settled + sift_slack).data()),
        lowest_(arena.take<Exit>(most_nodes).data()),
        parents_(arena.take<Node>(most_nodes).data()),
        pending_(arena.take<Node>(most_nodes).data()),
        renamed_(arena.take<Node>(most_nodes).data()),
        spills_(arena.take<Spill<Key, Node>>(2 * most_nodes + most_rounds * most_fixed).data()) {}

  /// Finds each node's spill to one of the first `fixed` nodes, of which it must reach one.
  /// `passes` is used up. The result lasts until the next call.
  std::span<const Spill<Key, Node>> contract(std::span<Pass> passes, std::size_t nodes,
                                             std::size_t fixed) {
    settled_end_ = settled_;
    passes = sift_out(passes, fixed);
    std::array<Spill<Key, Node>*, most_rounds + 1> round_starts = {spills_};
    std::size_t rounds = 0;
    for (std::size_t left = nodes; rounds == 0 || !passes.empty(); ++rounds) {
      const std::size_t before = std::exchange(left, merge(passes, left, fixed));
      round_starts[rounds + 1] = record_spills(before, fixed, round_starts[rounds]);
      passes = rename(passes, fixed);
    }
    while (--rounds > 0) extend_spills(round_starts[rounds - 1], round_starts[rounds]);
    return {spills_, nodes};
  }

  /// Returns a minimum spanning tree of the fixed nodes, after `contract`. The way between any two
  /// is as high as the lowest way in the graph. It lacks `outside` if the graph does not reach
  /// that.
  std::span<const terrain::Pass<Key, Terminal>> tree_of_fixed(std::size_t fixed, Arena& arena) {
    const auto tree = arena.take<terrain::Pass<Key, Terminal>>(fixed);
    std::size_t size = 0;
    std::vector<Node> names(fixed);
    std::iota(names.begin(), names.end(), Node{0});
    std::span<Pass> passes(settled_, settled_end_);
    for (std::size_t left = fixed; !passes.empty(); passes = rename(passes, 0)) {
      const std::size_t before = std::exchange(left, merge(passes, left, outside + 1));
      for (std::size_t node = 0; node < before; ++node) {
        tree[size] = {height_of(lowest_[node]), names[node], names[parents_[node]]};
        size += parents_[node] != node;
      }
      for (std::size_t node = 0; node < before; ++node)
        pending_[renamed_[node]] = names[parents_[node]];
      std::copy_n(pending_, left, names.begin());
    }
    return tree.first(size);
  }

 private:
  static constexpr std::size_t most_rounds = std::numeric_limits<Node>::digits + 1;

  /// A pass's height in the high bits of one integer, and the node beyond it in the low bits. Ties
  /// then go to the lower node, so no more than two nodes can choose each other in a cycle.
  using Exit = WideKey<Key>;
  static constexpr int height_shift = 8 * sizeof(Key);

  static Exit exit(Key height, Node beyond) { return Exit{height} << height_shift | beyond; }
  static Key height_of(Exit exit) { return static_cast<Key>(exit >> height_shift); }

  /// Makes one round. Leaves each node's lowest exit, root and new number, and returns the new
  /// count.
  std::size_t merge(std::span<const Pass> passes, std::size_t nodes, std::size_t fixed) {
    Exit* const lowest = lowest_;
    Node* const parents = parents_;
    std::fill_n(lowest, nodes, exit(std::numeric_limits<Key>::max(), ~Node{0}));
    for (const auto [height, one, other] : passes) {
      lowest[one] = std::min(lowest[one], exit(height, other));
      lowest[other] = std::min(lowest[other], exit(height, one));
    }

    std::iota(parents, parents + fixed, Node{0});
    std::iota(renamed_, renamed_ + fixed, Node{0});
    std::size_t roots = fixed;
    for (std::size_t node = fixed; node < nodes; ++node) {
      const Node beyond = static_cast<Node>(lowest[node]);
      // Of two nodes that choose each other, the first becomes the root.
      const bool is_root = (static_cast<Node>(lowest[beyond]) == node) & (node < beyond);
      parents[node] = beyond ^ ((beyond ^ node) & -Node{is_root});
      renamed_[node] = roots;
      roots += is_root;
    }
    point_to_roots(parents, fixed, nodes, pending_);
    for (std::size_t node = fixed; node < nodes; ++node) renamed_[node] = renamed_[parents[node]];
    return roots;
  }

  std::span<Pass> rename(std::span<Pass> passes, std::size_t fixed) {
    const Node* const renamed = renamed_;
#pragma GCC unroll 4
    for (Pass& pass : passes) {
      const Node one = renamed[pass.one];
      pass.other = renamed[pass.other];
      pass.one = one;
    }
    return sift_out(passes, fixed);
  }

  std::span<Pass> sift_out(std::span<Pass> passes, std::size_t fixed) {
    if constexpr (std::is_same_v<Pass, NarrowPass>) {
      return {passes.data(), sift_narrow(target_, passes, fixed, settled_end_)};
    } else {
      return {passes.data(), sift<Key, Node>(passes, fixed, passes.data(), settled_end_)};
    }
  }

  /// Writes where each node went in the round just made, and returns the end.
  Spill<Key, Node>* record_spills(std::size_t nodes, std::size_t fixed, Spill<Key, Node>* spills) {
    for (std::size_t node = 0; node < nodes; ++node) {
      spills[node] = {node < fixed ? bottom_key<Key> : height_of(lowest_[node]), renamed_[node]};
    }
    return spills + nodes;
  }

  /// Carries one round's spills on through those of the next, which follow them in memory.
  static void extend_spills(Spill<Key, Node>* spill, const Spill<Key, Node>* next_round) {
    for (; spill != next_round; ++spill) {
      const Spill<Key, Node> onward = next_round[spill->node];
      *spill = {std::max(spill->height, onward.height), onward.node};
    }
  }

  Target target_;
  Pass* settled_;
  Pass* settled_end_ = nullptr;
  Exit* lowest_;
  Node* parents_;
  Node* pending_;
  Node* renamed_;
  Spill<Key, Node>* spills_;
};

}  // namespace spillpoint::terrain
