// The step of the carve that sees the whole terrain. It unites the sectors' open patches, and finds
// a way over the sketches for each that does not drain. The ways are cut into pieces, each within
// one sector.
#pragma once

#include <functional>
#include <vector>

#include "carve/orders.hpp"
#include "carve/sketch.hpp"

namespace spillpoint::terrain {

/// The long ways depend on each other too much for more threads to help.
constexpr unsigned most_searchers = 4;

/// About what the searches need for a sector, besides the sketch: its gates and labels.
template <typename Height>
double search_bytes(const Sketch<Height>& sketch) {
  return 16.0 * sketch.waypoints.size();
}

/// About what the plan keeps for a sector after the searches.
template <typename Height>
double order_bytes(const Sketch<Height>& sketch) {
  return 160.0 * sketch.patches.size() + 2.0 * sizeof(Height) * sketch.halo_cuts.size();
}

/// The most memory that each searching thread after the first needs for a sector: its own labels,
/// and the flags of the waypoints that its searches reached.
template <typename Height>
double searcher_bytes(const Sketch<Height>& sketch) {
  return 24.0 * sketch.waypoints.size();
}

/// The sectors are in row order. The searches may expand `effort` waypoints
/// for each one of the terrain. The remaining patches then follow one tree to the outlets, which
/// cuts more but bounds the time by O(n log n). No more than `searchers` threads search, and the
/// result is the same for any number. If there are ways to find, one thread calls `meanwhile` while
/// the others begin.
template <typename Height>
Plan<Height> plan_ways(std::vector<Sketch<Height>> sketches, Extent terrain, const Options& options,
                       unsigned effort, unsigned searchers = most_searchers,
                       const std::function<void()>& meanwhile = {});

}  // namespace spillpoint::terrain
