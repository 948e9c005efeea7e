// The order in which the pieces of a grid are joined: in square groups, then the groups in groups,
// until one is left. Tiles in memory, blocks on disk and the chunks of a Dask array all use it.
#pragma once

#include <vector>

#include "support/window.hpp"

namespace spillpoint::terrain {

/// The nodes are numbered in row order: first the pieces, and then tier after tier of groups. So a
/// group comes after its parts, and the last node is the whole. A single piece still has a group.
class JoinTree {
 public:
  struct Group {
    std::vector<std::size_t> parts;  // Their nodes, in row order.
    Extent size;                     // In parts.
    Sides sides;                     // Those that lie on the sides of the whole.
  };

  JoinTree(Extent pieces, std::size_t group_side) : group_{group_side, group_side}, tiers_{pieces} {
    do {
      starts_.push_back(starts_.back() + tiers_.back().cells());
      const Tiling groups(tiers_.back(), group_);
      tiers_.push_back({groups.down(), groups.across()});
    } while (tiers_.back().cells() > 1);
    starts_.push_back(starts_.back() + 1);
  }

  [[nodiscard]] std::size_t pieces() const { return starts_[1]; }
  [[nodiscard]] std::size_t nodes() const { return starts_.back(); }
  /// The first node of each tier, and then the number of nodes. A tier's groups are independent.
  [[nodiscard]] const std::vector<std::size_t>& tier_starts() const { return starts_; }

  /// `node` must not be a piece.
  [[nodiscard]] Group group(std::size_t node) const {
    const std::size_t tier = std::ranges::upper_bound(starts_, node) - starts_.begin() - 1;
    const Extent below = tiers_[tier - 1];
    const Window window = Tiling(below, group_)[node - starts_[tier]];
    Group found = {{}, {window.rows, window.columns}, sides_of(window, below)};
    for (std::size_t row = window.top; row < window.top + window.rows; ++row) {
      for (std::size_t i = 0; i < window.columns; ++i)
        found.parts.push_back(starts_[tier - 1] + row * below.columns + window.left + i);
    }
    return found;
  }

 private:
  Extent group_;
  std::vector<Extent> tiers_;
  std::vector<std::size_t> starts_ = {0};
};

}  // namespace spillpoint::terrain
