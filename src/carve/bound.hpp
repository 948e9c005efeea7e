// A proof of how little any carve could remove. docs/architecture.md gives the argument.
#pragma once

#include "ground/changes.hpp"
#include "ground/surface.hpp"

namespace spillpoint::terrain {

constexpr double bound_cell_bytes = 40;

/// Returns a sum of lowering, in stored values, below which no draining surface of this uncut
/// ground can go. `known_cut` is that of any carve, and only decides how finely depths are counted.
Value bound_least_cut(const Workspace& work, const Changes& known_cut);

}  // namespace spillpoint::terrain
