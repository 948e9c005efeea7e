// Cutting a way out of every pit, lowest pit first. Each sector opens the pits that it can by
// itself, on all cores. The ways of the others are planned on a sketch of the terrain (passes.hpp).
// Where the way over a pool's spill point is cheaper, that is cut instead (routes.hpp).
//
// Limits, walls and barriers can make a planned way impossible. With those, the remaining pits are
// searched on the whole grid, and if that takes too long, a flood finishes the job. Either way the
// time is O(n log n) at worst. Lindsay and Dhun 2015.
#pragma once

#include <vector>

#include "carve/cut_step.hpp"
#include "ground/changes.hpp"
#include "slope/slope.hpp"
#include "support/packing.hpp"

namespace spillpoint::terrain {

/// Where the carve tells what it did. Each may be null.
struct CarveOutputs {
  /// Gets the breaches alone, and so not what other options raise or what a slope lowers.
  Movement* movement = nullptr;
  /// Gets every step. A block's steps can lower cells outside it.
  std::vector<CutStep>* steps = nullptr;
  /// Gets at least those cells of a block that the first pass of another block lowered.
  std::vector<Cell>* cut_from_outside = nullptr;
};

/// How many cells the searches may expand for each one of the grid. Real terrains need about one.
constexpr unsigned usual_effort = 32;

/// Carves a whole terrain. Returns whether it came to the flood.
bool carve(Workspace& work, const CarveOutputs& outputs = {}, unsigned effort = usual_effort);

/// A block begins at the corner of a sector, and has a halo one cell wider than a sector's.
struct CarvedPlace {
  Window in_workspace;
  Window in_terrain;
  Extent terrain;
};

/// What a hub tells a block, both packed by sector.
struct BlockOrders {
  std::string_view orders;
  /// The cuts of the block's first pass. If the hub did not keep them, that pass is repeated.
  std::string_view first_cuts;
};

/// The first pass over a block. Returns the sketches of its sectors.
Packet sketch_block(const Workspace& work, const CarvedPlace& block, bool with_cuts);

/// Returns the routes that the orders ask for.
Packet route_block(const Workspace& work, const CarvedPlace& block, BlockOrders told);

/// Makes the cuts of the first pass, and those that are ordered. If the carve has a slope, it goes
/// on as slope_block_by_lowering does, and returns the notes of the rim.
std::vector<FlowNote> carve_block(const Workspace& work, const CarvedPlace& block, BlockOrders told,
                                  std::span<const FlowNote> ring, bool is_last_visit,
                                  const CarveOutputs& outputs);

}  // namespace spillpoint::terrain
