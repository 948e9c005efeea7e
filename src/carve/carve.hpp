// Cutting a way out of every pit, lowest pit first. Each sector opens the pits that it can by
// itself, on all cores. The ways of the others are planned on a sketch of the terrain (passes.hpp).
//
// Limits, walls and barriers can make a planned way impossible. With those, the remaining pits are
// searched on the whole grid, and if that takes too long, a flood finishes the job. Either way the
// time is O(n log n) at worst. Lindsay and Dhun 2015.
#pragma once

#include <vector>

#include "ground/changes.hpp"
#include "ground/surface.hpp"
#include "support/packing.hpp"

namespace spillpoint::terrain {

/// One step of a cut: `cell` was lowered to `height`, for the water of its neighbour `source`.
/// Cells are row * columns + column.
struct CutStep {
  Value height;
  Cell cell;
  Cell source : 63;
  Cell is_channel : 1 = 0;
};

/// Where the carve tells what it did. Either may be null.
struct CarveOutputs {
  /// Gets the breaches alone, and so not what other options raise or what a slope lowers.
  Movement* movement = nullptr;
  /// Gets every step, in order.
  std::vector<CutStep>* steps = nullptr;
};

/// How many cells the searches may expand for each one of the grid. Real terrains need about one.
constexpr unsigned usual_effort = 32;

/// Carves a whole terrain. Returns whether it came to the flood.
bool carve(Workspace& work, const CarveOutputs& outputs = {}, unsigned effort = usual_effort);

/// The first pass over a block, which is a window of the workspace. It begins at the corner of a
/// sector, and has a halo one cell wider than a sector's. Returns the sketches of its sectors.
Packet sketch_block(const Workspace& work, const Window& block, Extent terrain);

/// Repeats the first pass, and carries out the packed orders of the block's sectors. `movement` may
/// be null.
void carve_block(const Workspace& work, const Window& block, Extent terrain,
                 std::string_view packet, Movement* movement);

}  // namespace spillpoint::terrain
