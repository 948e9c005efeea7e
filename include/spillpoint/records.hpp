// What is found on a ground: its pools, its cuts, and where a rain went.
//
// A cell is named by its index: row * columns + column on a terrain. A record's id is its position
// in its list, from 1. Id 0 stands for no record.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace spillpoint {

/// A connected body of water. On a profile, areas are lengths and volumes are areas.
struct Pool {
  std::uint64_t cells = 0;
  /// It is NaN for a pool of the tree that has no water of its own, above that of its children.
  double level = 0;
  double max_depth = 0;
  double area = 0;
  double volume = 0;
  std::size_t lowest = 0;
  /// A cell on its rim from which water gets away, without crossing the pool again.
  std::size_t spill = 0;

  /// In a tree: the pool that this one merges into.
  std::uint32_t parent = 0;

  // The rest are set only after a rain.

  /// The next listed pool downstream.
  std::uint32_t spills_to = 0;
  /// The volume at the spill level.
  double capacity = 0;
  /// The ground that sends it rain, but not by way of another pool.
  double catchment_area = 0;
  /// The least uniform rain that fills it, with the overflow of other pools.
  double full_at = 0;
  /// The volume that left it.
  double overflow = 0;
};

/// The cells that were lowered for one pit. A cell that two cuts lowered counts for the deeper one.
struct Cut {
  std::uint64_t cells = 0;
  double pit_height = 0;
  double max_depth = 0;
  double length = 0;
  double area = 0;
  double volume = 0;
  /// The cells from the pit to the last one that it lowers. On a profile it has only those two.
  std::vector<std::size_t> line = {};
  /// Whether a channel made it.
  bool is_channel = false;
};

/// A pool or a cut that falls short of any of these is not listed.
struct Limits {
  double min_depth = 0;
  double min_area = 0;
  double min_volume = 0;
};

/// A point of a pool's stage-storage curve: the water's area and volume at a level.
struct CurvePoint {
  std::uint32_t id;
  double level;
  double area;
  double volume;
};

/// Volumes of rain. What has fallen is stored or has run off.
struct Balance {
  double fallen = 0;
  double stored = 0;
  double runoff = 0;
};

}  // namespace spillpoint
