// Puts the steps of a carve together into cuts. It sees only the lowered cells, so it serves a
// whole terrain, a block, or the cuts that cross between blocks. The time is O(n log n) in those.
#pragma once

#include <span>
#include <vector>

#include "carve/cut_step.hpp"
#include "pools/measured.hpp"

namespace spillpoint::terrain {

struct LoweredCell {
  Cell cell;
  double depth;  // In stored values.
};

/// Some lowered cells in row order, and the steps that lowered them.
struct CutTrail {
  void fields(auto& visit) { visit(lowered, steps); }

  std::vector<LoweredCell> lowered;
  std::vector<CutStep> steps;
};

/// `place` is where the ground lies in a terrain of `columns`.
std::vector<LoweredCell> find_lowered_cells(const Ground& uncut, ConstCells result,
                                            const Window& place, std::size_t columns);

/// Takes out of a block's trail all that may belong with the steps of another block, and returns
/// it. What stays gives the same cuts as it would in the whole terrain.
CutTrail take_shared_trail(CutTrail& trail, const Window& place, std::size_t columns,
                           std::span<const Cell> cut_from_outside);

/// Returns the cuts in no fixed order, with an id for each lowered cell. It uses up the steps.
Records gather_cuts(CutTrail& trail, const Options& options, Extent terrain);

/// Writes the lowered cells' ids to `grid`, which has a value for each cell of `place`.
void spread_ids(std::span<const LoweredCell> lowered, std::span<const std::uint32_t> ids,
                const Window& place, std::size_t columns, std::span<std::uint32_t> grid);

}  // namespace spillpoint::terrain
