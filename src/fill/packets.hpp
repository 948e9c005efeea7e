// Summaries and levels as packets, and the join on those.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "fill/join.hpp"
#include "support/packing.hpp"

namespace spillpoint::terrain {

struct JoinedPackets {
  Packet summary;
  /// For each part, in row order.
  std::vector<Packet> spills;
};

/// Merges the summaries of neighbouring blocks into that of a larger one.
JoinedPackets join_packets(GridView<const Packet> parts);

/// Works out a part's levels from its spills and its group's levels, which are empty for the whole
/// terrain.
Packet descend_packets(const Packet& spills, const Packet& levels_of_whole);

template <typename Key>
Packet pack_summary(const TileSummary<Key>& summary, Edges edges);

/// Throws GroundChanged if the levels came from another summary than this one.
template <typename Key>
std::vector<Key> unpack_levels(const Packet& levels, const Packet& summary);

}  // namespace spillpoint::terrain
