// The records that do not come from the tree of pools: the cuts of a carve, and the patches that a
// sloping fill raised, which include flats that hold no water. Linear time and one sort.
#pragma once

#include <vector>

#include "carve/carve.hpp"
#include "pools/measured.hpp"

namespace spillpoint::terrain {

/// Sorts the pools or cuts, largest first, drops those that fall short, and renumbers the ids.
void rank_records(Records& records, const Limits& limits);

/// Makes a pool of each connected patch of raised cells.
Records find_raised_patches(const Ground& ground, ConstCells result, const ClosedCells& closed);

/// Puts the carve's steps together into cuts.
Records find_cuts(const Ground& ground, ConstCells result, std::span<const CutStep> steps);

}  // namespace spillpoint::terrain
