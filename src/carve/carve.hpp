// Cutting a way out of every pit, lowest pit first, in three stages. Each tile breaches the pits
// that it can by itself, on all cores. The whole grid then breaches the rest, large ones by a
// corridor. If that takes too long, a flood finishes the job, so the time is O(n log n) at worst.
// docs/architecture.md describes the stages. Lindsay and Dhun 2015.
#pragma once

#include <vector>

#include "ground/changes.hpp"
#include "ground/surface.hpp"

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

/// Which of the later stages were needed.
struct CarveStages {
  std::size_t corridors = 0;
  bool flooded = false;
};

/// Searches may expand `effort` cells for each one of the grid. Real terrains need about one.
CarveStages carve(Workspace& work, const CarveOutputs& outputs = {}, unsigned effort = 32);

}  // namespace spillpoint::terrain
