// The level fill of a terrain that comes in blocks, from a file or across a cluster. In each round
// every block is summarised, and the summaries are joined to give it levels (packets.hpp). After
// the last round every block is finished. Nothing else passes between blocks or between calls.
#pragma once

#include <cstdint>
#include <span>

#include "spillpoint/terrain.hpp"
#include "terrain/packets.hpp"

namespace spillpoint::terrain {

template <typename T>
struct Block {
  GridView<const T> ground;  // Not empty.
  /// With the block's own masks, and neither a slope nor a depth limit.
  TerrainOptions<T> options;
  OpenSides sides;
  /// From each round so far.
  std::span<const Packet> levels;
};

/// One, unless there may be walls.
std::size_t count_rounds(Holes holes, bool only_sinks);

/// For the next round.
template <typename T>
Packet summarise_block(const Block<T>& block);

/// `result` may be the ground. Returns how many valid cells can reach no outlet.
template <typename T>
std::uint64_t finish_block(const Block<T>& block, GridView<T> result);

}  // namespace spillpoint::terrain
