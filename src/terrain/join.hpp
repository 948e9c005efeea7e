// Step two of the fill: from the tiles' summaries alone, the water level of every terminal.
//
// Tiles are merged in groups, and the groups in groups, until one is left. The levels then come
// back down the same way. Only the last and smallest merge is serial.
#pragma once

#include <span>
#include <vector>

#include "spillpoint/grid.hpp"
#include "support/arena.hpp"
#include "terrain/merge.hpp"

namespace spillpoint::terrain {

/// For each tile in row order, the levels of its terminals.
template <typename Key>
using Levels = std::vector<std::span<const Key>>;

/// The levels of a whole terrain, whose only terminal is the outside.
template <typename Key>
constexpr std::span<const Key> outside_level = {&bottom_key<Key>, 1};

template <typename Key>
class Join {
 public:
  /// Uses as many threads as there are `arenas`, where all that it makes lives.
  Join(GridView<const TileSummary<Key>> tiles, OpenSides open, bool diagonals,
       std::span<Arena> arenas);

  /// Of all the tiles as one.
  [[nodiscard]] const TileSummary<Key>& summary() const { return tiers_.back().groups[0].summary; }

  /// `own` holds the levels of that summary's terminals.
  [[nodiscard]] Levels<Key> levels(std::span<const Key> own) const;

 private:
  struct Tier {
    Extent parts;
    std::vector<Merged<Key>> groups;
  };

  std::span<Arena> arenas_;
  std::vector<Tier> tiers_;
};

}  // namespace spillpoint::terrain
