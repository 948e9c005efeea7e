// Ranking records, and the cuts of a carve as records. Linear time and one sort.
#pragma once

#include <vector>

#include "carve/carve.hpp"
#include "pools/measured.hpp"

namespace spillpoint::terrain {

/// Sorts the pools or cuts, largest first, drops those that fall short, and renumbers the ids.
void rank_records(Records& records, const Limits& limits);

/// Puts the carve's steps together into cuts.
Records find_cuts(const Ground& ground, ConstCells result, std::span<const CutStep> steps);

}  // namespace spillpoint::terrain
