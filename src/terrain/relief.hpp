// The shape of one tile's ground: which way each cell drains, and where the pits and saddles are.
// This is all the work that touches every cell before the join, and it is done in vectors.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "support/arena.hpp"
#include "support/target.hpp"
#include "terrain/keys.hpp"
#include "terrain/ring.hpp"
#include "terrain/tile.hpp"

namespace spillpoint::terrain {

/// Scratch space that is reused from tile to tile. The pointers are indexed by Position, and have a
/// spare row on either side so that vectors may read past a tile's rim.
///
/// A pit has no lower neighbour in the tile. A turn drains sideways, or drains downward and receives
/// from below. Both are seeds, and between seeds water runs only up the rows or only down them.
template <typename Key>
struct Relief {
  /// For tiles of up to `rows` rows.
  Relief(Arena& arena, std::size_t rows)
      : keys(padded<Key>(arena, rows)),
        lower(padded<ring::Bits>(arena, rows)),
        receivers(padded<ring::Bits>(arena, rows)),
        labels(padded<std::uint16_t>(arena, rows)),
        flags(arena.take<std::uint8_t>(3 * rows * tile_columns / 8).data()),
        seeds(padded<Position>(arena, rows)),
        saddles(padded<Position>(arena, rows)) {}

  Key* keys;
  ring::Bits* lower;      // The lower neighbours inside the tile.
  ring::Bits* receivers;  // The one that the cell drains to; none at a seed.
  std::uint16_t* labels;  // The index in `seeds` of the first seed that the cell's water meets.
  std::uint8_t* flags;    // A bit a cell each for pits, turns and saddles.

  Position* seeds;    // The pits, then the turns.
  Position* saddles;  // The cells whose lower neighbours form groups that do not touch.
  std::size_t pit_count = 0;
  std::size_t seed_count = 0;
  std::size_t saddle_count = 0;
  /// False if a real height may have the bottom key.
  bool bottom_is_missing = true;

 private:
  template <typename T>
  static T* padded(Arena& arena, std::size_t rows) {
    constexpr std::size_t margin = tile_columns + 64;
    const std::span<T> cells = arena.take<T>(rows * tile_columns + 2 * margin);
    std::fill(cells.begin(), cells.end(), T{0});
    return cells.data() + margin;
  }
};

template <typename T>
void survey_relief(Target target, const Tile<T>& tile, Relief<KeyOf<T>>& relief);

}  // namespace spillpoint::terrain
