// The tree of the lowest passes between basins, which is their minimum spanning tree. From any
// basin, the way to the root climbs no higher than it must. The fill needs only the heights of such
// a tree (fill/pass_graph.hpp), but a cut needs to know the passes themselves.
// It takes O(passes × log basins) time. Borůvka 1926.
#pragma once

#include <span>
#include <vector>

#include "fill/pass_graph.hpp"
#include "support/threads.hpp"

namespace spillpoint::terrain {

/// Its vectors are reused from one graph to the next.
template <typename Key>
class PassTree {
 public:
  using Node = std::uint32_t;
  using Pass = terrain::Pass<Key, Node>;

  /// Where a basin's water goes.
  struct Outflow {
    Node parent;
    std::uint32_t pass;
  };

  /// Of two equally high passes, the earlier counts as the lower. Every basin that has a pass to
  /// another must be connected to `root`.
  void grow(std::span<const Pass> passes, std::size_t basins, Node root) {
    choose_passes(passes, basins);
    hang_from(root, passes, basins);
  }

  /// The basins that lead to the root, each before its parent.
  [[nodiscard]] std::span<const Node> upstream_first() const { return order_; }
  [[nodiscard]] Outflow outflow(Node basin) const { return outflows_[basin]; }

 private:
  /// A pass between two groups of basins, and its place in the whole list.
  struct Candidate : Pass {
    std::uint32_t number;
  };
  /// A candidate's height in the high bits, and its place among the candidates in the low bits.
  using Rank = WideKey<Key>;
  static constexpr Rank no_rank = Rank{std::numeric_limits<Key>::max()} << 32 | UINT32_MAX;

  /// In each round, every group of basins takes its lowest pass and merges with the group beyond.
  void choose_passes(std::span<const Pass> passes, std::size_t groups) {
    candidates_.resize(std::max(candidates_.size(), passes.size()));
    for (auto* by_group : {&chosen_, &parents_, &renamed_, &pending_}) by_group->resize(groups);
    Candidate* const candidates = candidates_.data();
    std::size_t left = 0;
    for (std::uint32_t i = 0; i < passes.size(); ++i) {
      candidates[left] = {passes[i], i};
      left += passes[i].one != passes[i].other;
    }
    for (chosen_count_ = 0; left > 0; allow_interruption()) {
      groups = merge_groups({candidates, left}, groups);
      const Node* const renamed = renamed_.data();
      // Renaming is a separate loop, because a store that waits for a table holds up later loads.
      for (Candidate& candidate : std::span(candidates, left)) {
        const Node one = renamed[candidate.one];
        candidate.other = renamed[candidate.other];
        candidate.one = one;
      }
      for (const Candidate candidate : std::span(candidates, std::exchange(left, 0))) {
        candidates[left] = candidate;
        left += candidate.one != candidate.other;
      }
    }
  }

  /// Leaves each group's new number in `renamed_`, and returns how many there are.
  std::size_t merge_groups(std::span<const Candidate> candidates, std::size_t groups) {
    lowest_.assign(groups, no_rank);
    Rank* const lowest = lowest_.data();
    for (std::uint32_t i = 0; i < candidates.size(); ++i) {
      const auto [height, one, other] = Pass(candidates[i]);
      const Rank rank = Rank{height} << 32 | i;
      lowest[one] = std::min(lowest[one], rank);
      lowest[other] = std::min(lowest[other], rank);
    }
    Node roots = 0;
    std::size_t count = chosen_count_;
    for (Node group = 0; group < groups; ++group) {
      Node beyond = group;
      if (lowest[group] != no_rank) {
        const Candidate& taken = candidates[static_cast<std::uint32_t>(lowest[group])];
        beyond ^= taken.one ^ taken.other;
        chosen_[count] = taken.number;
      }
      // Of two groups that take the same pass, the first becomes the root.
      const bool is_root = (lowest[beyond] == lowest[group]) & (group <= beyond);
      parents_[group] = beyond ^ ((beyond ^ group) & -Node{is_root});
      renamed_[group] = roots;
      roots += is_root;
      count += !is_root;
    }
    chosen_count_ = count;
    point_to_roots(parents_.data(), 0, groups, pending_.data());
    for (Node group = 0; group < groups; ++group) renamed_[group] = renamed_[parents_[group]];
    return roots;
  }

  /// Plucks the leaves one by one. A basin holds the XOR of all its neighbours and of all its
  /// passes, so once only one is left, that is what it holds.
  void hang_from(Node root, std::span<const Pass> passes, std::size_t basins) {
    std::vector<Node>& degrees = pending_;
    degrees.assign(basins, 0);
    outflows_.assign(basins, {});
    const auto toggle = [&](Node basin, Node beyond, std::uint32_t pass) {
      outflows_[basin] = {outflows_[basin].parent ^ beyond, outflows_[basin].pass ^ pass};
    };
    for (const std::uint32_t pass : std::span(chosen_).first(chosen_count_)) {
      const auto [height, one, other] = passes[pass];
      toggle(one, other, pass);
      toggle(other, one, pass);
      ++degrees[one];
      ++degrees[other];
    }
    degrees[root] += 2;  // So it is never a leaf.
    order_.resize(basins);
    std::size_t leaves = 0;
    for (Node basin = 0; basin < basins; ++basin) {
      order_[leaves] = basin;
      leaves += degrees[basin] == 1;
    }
    for (std::size_t i = 0; i < leaves; ++i) {
      const auto [parent, pass] = outflows_[order_[i]];
      toggle(parent, order_[i], pass);
      order_[leaves] = parent;
      leaves += --degrees[parent] == 1;
    }
    order_.resize(leaves);
  }

  std::vector<Candidate> candidates_;
  std::vector<std::uint32_t> chosen_;
  std::size_t chosen_count_ = 0;
  // These are by group.
  std::vector<Rank> lowest_;
  std::vector<Node> parents_;
  std::vector<Node> renamed_;
  std::vector<Node> pending_;

  std::vector<Node> order_;
  std::vector<Outflow> outflows_;
};

}  // namespace spillpoint::terrain
