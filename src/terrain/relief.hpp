// The shape of one tile's ground: which way each cell drains, and where the pits and saddles are.
// This is all the work that touches every cell before the join, and it is done in vectors.
#pragma once

#include <cstdint>

#include "support/arena.hpp"
#include "support/target.hpp"
#include "terrain/keys.hpp"
#include "terrain/ring.hpp"
#include "terrain/tile.hpp"

namespace spillpoint::terrain {

/// Scratch space that is reused from tile to tile.
///
/// A pit has no lower neighbour in the tile. A turn drains sideways, or drains downward and
/// receives from below. Both are seeds, and between seeds water runs only up the rows or only down
/// them.
template <typename Key>
struct Relief {
  /// For tiles of up to `rows` rows.
  Relief(Arena& arena, std::size_t rows)
      : keys(take_tile_array<Key>(arena, rows)),
        lower(take_tile_array<ring::Bits>(arena, rows)),
        labels(take_tile_array<std::uint16_t>(arena, rows)),
        courses(arena.take<std::uint8_t>((rows + 1) / 2 * tile_columns).data()),
        flags(arena.take<std::uint8_t>(3 * rows * tile_columns / 8).data()),
        seeds(arena.take<Position>(rows * tile_columns + 8).data()),
        saddles(arena.take<Position>(rows * tile_columns + 8).data()) {}

  // By Position:
  Key* keys;
  ring::Bits* lower;      // The lower neighbours inside the tile.
  std::uint16_t* labels;  // The index in `seeds` of the first seed that the cell's water meets.

  std::uint8_t* courses;  // ring::course of each cell, or 0 at a seed. Two rows share each byte.
  std::uint8_t* flags;    // A bit a cell each for pits, turns and saddles.

  Position* seeds;    // The pits, then the turns.
  Position* saddles;  // The cells whose lower neighbours form groups that do not touch.
  std::size_t pit_count = 0;
  std::size_t seed_count = 0;
  std::size_t saddle_count = 0;
  /// False if a real height may have the bottom key.
  bool bottom_is_missing = true;
};

template <typename T>
void survey_relief(Target target, const Tile<T>& tile, Relief<KeyOf<T>>& relief);

}  // namespace spillpoint::terrain
