// The pits that are deeper than the options' limit. Walls must have been raised (ground/walls.hpp).
#pragma once

#include <vector>

#include "fill/packets.hpp"

namespace spillpoint::terrain {

/// Where a block lies in its terrain.
struct BlockPlace {
  Sides edges = all_sides;
  std::size_t top = 0;
  std::size_t left = 0;
};

Packet summarise_depths(const Ground& block, const BlockPlace& place);

/// Whether a packet belongs to the round that summarise_depths begins. The next two functions are
/// for those what join_packets and descend_packets are for the others.
bool is_about_depths(const Packet& packet);
JoinedPackets join_depths(GridView<const Packet> parts);
Packet descend_depths(const Packet& kept, const Packet& of_group);

/// Returns cells of the deep pits, in order: at least one in each connected part that a pit has in
/// the block. `answer` comes from that round, and is empty for a whole terrain.
std::vector<Cell> find_deep_pits(const Ground& block, const BlockPlace& place = {},
                                 const Packet& answer = {});

}  // namespace spillpoint::terrain
