// The plan's safeguard. The sketches of spillways are joined into one tree of passes for the whole
// terrain, and each way's pit gets the route along that tree as a second choice.
#pragma once

#include <vector>

#include "carve/orders.hpp"
#include "carve/spill_sketch.hpp"

namespace spillpoint::terrain {

/// About what plan_spillways needs for a sector, besides the sketch.
template <typename Key>
double spillway_bytes(const SpillSketch<Key>& sketch) {
  return 40.0 * sizeof(Key) * sketch.basins + sizeof(SpotStep) * sketch.steps.size();
}

/// Adds the spillway of every way to the orders. It takes O(n log n) time in the links.
template <typename Height>
void plan_spillways(std::vector<SpillSketch<KeyOf<Height>>> sketches, Extent terrain,
                    const Options& options, Plan<Height>& plan);

}  // namespace spillpoint::terrain
