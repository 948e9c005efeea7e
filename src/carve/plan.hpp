// The step of the carve that sees the whole terrain. It unites the sectors' open patches, and finds
// a way over the sketches for each that does not drain. The ways are cut into pieces, each within
// one sector.
#pragma once

#include <vector>

#include "carve/sketch.hpp"

namespace spillpoint::terrain {

/// What the plan tells a sector to cut, besides its own first cuts.
template <typename Height>
struct Orders {
  struct Cut {
    Height height;
    Spot spot;
  };
  /// It is cut down to `level` from its first cell to its target. It may end sooner, at an outlet,
  /// at lower ground, or on a piece before it in the list. Without a target it must end so.
  struct Piece {
    Height level;
    /// The ways are numbered lowest first. A way's pieces are listed from its end backward.
    std::uint64_t way;
    std::uint32_t pieces_after;
    std::uint32_t waypoints_end;
    Spot first;
    /// The step into the first cell, if a piece leads there.
    std::uint8_t direction;
    bool has_target;
    Spot target;
  };

  void fields(auto& visit) { visit(halo_cuts, pieces, waypoints); }

  /// What other sectors cut in this one.
  std::vector<Cut> halo_cuts;
  std::vector<Piece> pieces;
  /// Those of each piece, from its end backward.
  std::vector<Spot> waypoints;
};

/// The long ways depend on each other too much for more threads to help.
constexpr unsigned most_searchers = 4;

/// About what the plan needs for a sector, besides the sketch: gates, labels and orders.
template <typename Height>
double planning_bytes(const Sketch<Height>& sketch) {
  return 16.0 * sketch.waypoints.size() + 160.0 * sketch.patches.size() +
         2.0 * sizeof(Height) * sketch.halo_cuts.size();
}

/// The most memory that each searching thread after the first needs for a sector: its own labels,
/// and the flags of the waypoints that its searches reached.
template <typename Height>
double searcher_bytes(const Sketch<Height>& sketch) {
  return 24.0 * sketch.waypoints.size();
}

/// The sectors are in row order, here and in the result. The searches may expand `effort` waypoints
/// for each one of the terrain. The remaining patches then follow one tree to the outlets, which
/// cuts more but bounds the time by O(n log n). No more than `searchers` threads search, and the
/// result is the same for any number.
template <typename Height>
std::vector<Orders<Height>> plan_ways(std::vector<Sketch<Height>> sketches, Extent terrain,
                                      const Options& options, unsigned effort,
                                      unsigned searchers = most_searchers);

}  // namespace spillpoint::terrain
