// Step one of the fill: what a tile tells the others, and what it keeps for itself.
//
// Basins that touch the tile's rim are its terminals, and terminal 0 is the outside. Only their
// levels depend on other tiles, so the graph of basins is contracted onto them. Linear time.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fill/pass_graph.hpp"
#include "fill/relief.hpp"
#include "support/arena.hpp"
#include "support/target.hpp"

namespace spillpoint::terrain {

/// All that the join needs of a tile. Its size follows the tile's perimeter.
template <typename Key>
struct TileSummary {
  /// The cells along one side, each with its height and terminal.
  using Rim = std::span<const Spill<Key, Terminal>>;

  std::size_t terminals = 0;
  std::span<const Pass<Key, Terminal>> tree;
  std::array<Rim, 4> rims;  // By side. A side on the terrain's edge may have none.
};

/// Leads from each cell to a terminal. It need not be kept: summarising again gives the same one.
template <typename Key>
struct TileRoutes : Courses {
  std::span<const Spill<Key, Basin>> spill_of_basin;
};

/// The lowest cell of a basin. Of two equal ones, the first in row order is the lower.
template <typename Key>
struct Pit {
  Key key;
  std::size_t cell;

  bool operator<(const Pit& other) const {
    return key < other.key || (key == other.key && cell < other.cell);
  }
};

/// A tile's whole graph, which lasts until the next tile. The terminals come first.
template <typename Key>
struct TileBasins {
  TileSummary<Key> summary;        // With no tree.
  std::span<const Pit<Key>> pits;  // At Positions.
  std::span<Pass<Key, Basin>> passes;
};

/// One thread's scratch space for step one.
template <typename Key>
class Summariser {
 public:
  /// For tiles of up to `rows` rows. Keeps a reference to `codec`.
  Summariser(Target target, const KeyCodec& codec, Arena& arena, std::size_t rows);

  /// The summary lives in `arena`.
  TileSummary<Key> summarise(const Ground& tile, Arena& arena);

  /// Returns the graph before it is contracted, for callers that need more than levels.
  TileBasins<Key> basins(const Ground& tile, Arena& arena);

  /// The routes of the last tile summarised, copied to `arena`.
  TileRoutes<Key> routes(Arena& arena) const;

 private:
  using Graph = PassGraph<Key, Basin>;

  TileSummary<Key> find_passes(const Ground& tile, Arena& arena);
  void find_pits_of_seeds();
  void number_basins(TileSummary<Key>& summary, Arena& arena);
  void add_saddle_passes();
  void add_outlet_passes(const Ground& tile);

  Target target_;
  const KeyCodec& codec_;
  Relief<Key> relief_;
  Graph graph_;
  std::uint16_t* seed_links_;  // First to a seed's pit, and then to its basin.
  std::uint16_t* pending_;
  Basin* basin_of_pit_;
  typename Graph::Pass* passes_;

  const ring::Exits* exits_ = nullptr;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::size_t basin_count_ = 0;
  std::size_t pass_count_ = 0;
  std::span<const Spill<Key, Basin>> spills_;
  std::vector<Pit<Key>> pits_;
};

}  // namespace spillpoint::terrain
