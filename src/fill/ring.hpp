// A cell's eight neighbours as the bits of a byte, and what follows from which of them are lower.
//
// Ties go by position: an equal neighbour earlier in row order counts as lower. So no two cells are
// level, and flats need no care.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "ground/ground.hpp"

namespace spillpoint::terrain::ring {

using Bits = std::uint8_t;

// Clockwise, so that neighbours touch when their bits do, and opposites are four bits apart.
constexpr Bits east = 1, south_east = 2, south = 4, south_west = 8;
constexpr Bits west = 16, north_west = 32, north = 64, north_east = 128;

constexpr Bits above = north_west | north | north_east;
constexpr Bits below = south_west | south | south_east;
constexpr Bits beside = west | east;
constexpr Bits leftward = north_west | west | south_west;
constexpr Bits rightward = north_east | east | south_east;
constexpr Bits sides = north | east | south | west;

/// The step in Position to one neighbour; 0 for none.
constexpr int offset(Bits neighbour) {
  const auto has = [&](Bits group) { return (neighbour & group) != 0 ? 1 : 0; };
  return (has(below) - has(above)) * static_cast<int>(tile_columns) + has(rightward) -
         has(leftward);
}

constexpr Bits first_of(Bits neighbours) {
  return neighbours & -neighbours;
}

/// The lower neighbour that a cell drains to. Any would do; these are the cheapest to follow.
constexpr Bits receiver(Bits lower) {
  if ((lower & above) != 0) return first_of(lower & above);
  return first_of((lower & below) != 0 ? lower & below : lower);
}

/// Packs a receiver that is above or below into four bits.
constexpr std::uint8_t course(Bits receiver) {
  return (receiver | receiver >> 4 | receiver >> 5) & 0xF;
}

/// The neighbours that water may move to.
constexpr Bits open(bool diagonals) {
  return diagonals ? 0xFF : sides;
}

/// Adjusts the lower neighbours so that each run of set bits is one group of touching cells. Two
/// lower sides touch across their corner if there are diagonals, and else only through a lower
/// corner.
constexpr Bits bridged(Bits lower, Bits open) {
  const Bits lower_sides = lower & sides;
  return (lower & open) | (std::rotl(lower_sides, 1) & std::rotr(lower_sides, 1) & (lower | open));
}

constexpr Bits group_starts(Bits lower, Bits open) {
  return bridged(lower, open) & ~std::rotl(bridged(lower, open), 1);
}

/// The steps from a cell to where it drains, and into each other group of lower neighbours.
struct Exits {
  std::int16_t receiver;
  std::array<std::int16_t, 4> others;  // Up to three, and then 0.
};

constexpr Exits exits_of(Bits lower, Bits open) {
  Exits exits{static_cast<std::int16_t>(offset(receiver(lower & open))), {}};
  Bits starts = group_starts(lower, open);
  if (starts == 0) return exits;
  Bits own_start = receiver(lower & open);
  while ((own_start & starts) == 0) own_start = std::rotr(own_start, 1);
  starts ^= own_start;
  for (std::int16_t& other : exits.others) {
    other = static_cast<std::int16_t>(offset(first_of(starts)));
    starts ^= first_of(starts);
  }
  return exits;
}

/// exits_of for every byte, without diagonals and with them.
inline constexpr auto exits = [] {
  std::array<std::array<Exits, 256>, 2> tables{};
  for (const bool diagonals : {false, true}) {
    for (std::size_t lower = 0; lower < 256; ++lower)
      tables[diagonals][lower] = exits_of(lower, open(diagonals));
  }
  return tables;
}();

}  // namespace spillpoint::terrain::ring
