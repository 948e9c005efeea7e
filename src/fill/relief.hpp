// The two parts of the fill that touch every cell, both in vectors and in linear time. The survey
// finds which way each cell of a tile drains, and where its pits and saddles are. The raising
// carries water levels back along the same ways.
#pragma once

#include <cstdint>

#include "fill/ring.hpp"
#include "ground/keys.hpp"
#include "support/arena.hpp"
#include "support/target.hpp"

namespace spillpoint::terrain {

/// A cell of a tile, as row * tile_columns + column, however narrow the tile is.
using Position = std::uint16_t;
static_assert(tile_rows * tile_columns - 1 <= UINT16_MAX);

/// An array indexed by Position, with a spare row on either side so that vectors may pass the rim.
template <typename T>
T* take_tile_array(Arena& arena, std::size_t rows) {
  constexpr std::size_t margin = tile_columns + 64;
  const std::span<T> cells = arena.take<T>(rows * tile_columns + 2 * margin);
  std::fill(cells.begin(), cells.end(), T{0});
  return cells.data() + margin;
}

/// What a survey finds. It is scratch space that is reused from tile to tile.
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
        seeds(arena.take<Position>(rows * tile_columns + list_slack).data()),
        saddles(arena.take<Position>(rows * tile_columns + list_slack).data()) {}

  static constexpr std::size_t list_slack = 32;  // A vector may be stored at the end of a list.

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

template <typename Key>
void survey_relief(Target target, const KeyCodec& codec, const Ground& tile, Relief<Key>& relief);

/// A basin is the ground that drains to one pit of a tile.
using Basin = std::uint16_t;

/// Leads from each cell of a tile to its basin. A tile with no valid cell has no seeds.
struct Courses {
  GridView<const std::uint8_t> courses;  // As in Relief.
  std::span<const Position> seeds;
  std::span<const Basin> basin_of_seed;
};

/// Step three of the fill: raises each cell to its basin's level. `cell_levels` is a tile array for
/// scratch. `result` may be `cells`.
void raise_tile(Target target, const KeyCodec& codec, const Courses& courses,
                const void* basin_levels, void* cell_levels, ConstCells cells, Cells result);

}  // namespace spillpoint::terrain
