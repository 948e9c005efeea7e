// Step three of the fill: raise a tile's cells, given the levels of its terminals.
#pragma once

#include <span>
#include <vector>

#include "support/arena.hpp"
#include "support/target.hpp"
#include "terrain/summary.hpp"
#include "terrain/tile.hpp"

namespace spillpoint::terrain {

/// A height, in a type that the sweeps can blend.
template <typename T>
using Level = std::conditional_t<sizeof(T) == 1, std::int16_t, T>;

/// One thread's scratch space for step three.
template <typename T>
class Finisher {
 public:
  /// For tiles of up to `rows` rows.
  Finisher(Target target, Arena& arena, std::size_t rows)
      : target_(target), levels_(take_tile_array<Level<T>>(arena, rows)) {}

  /// `result` may be the tile's ground.
  void finish(const Tile<T>& tile, const TileRoutes<KeyOf<T>>& routes,
              std::span<const KeyOf<T>> terminal_levels, GridView<T> result);

 private:
  Target target_;
  Level<T>* levels_;  // By Position.
  std::vector<Level<T>> basin_levels_;
};

}  // namespace spillpoint::terrain
