// Summaries and levels as bytes, which can wait on a disk or go to another machine, and the join on
// those. A packet lasts for one run of one build: it is no file format.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "terrain/merge.hpp"

namespace spillpoint::terrain {

using Packet = std::string;

struct JoinedPackets {
  Packet summary;
  /// For each part, in row order.
  std::vector<Packet> spills;
};

/// Merges the summaries of neighbouring blocks into that of a larger one.
JoinedPackets join_packets(GridView<const Packet> parts);

/// A part's levels, from its spills and the larger block's levels. Those of a whole terrain are
/// empty.
Packet descend(const Packet& spills, const Packet& levels_of_whole);

template <typename Key>
Packet pack_summary(const TileSummary<Key>& summary, bool diagonals, bool edge_is_outlet);

struct GroundChanged : std::runtime_error {
  GroundChanged() : runtime_error("the ground changed between two readings of it") {}
};

/// Levels that came from another summary than this one are GroundChanged.
template <typename Key>
std::vector<Key> unpack_levels(const Packet& levels, const Packet& summary);

}  // namespace spillpoint::terrain
