// Cutting a way out of every pit. docs/architecture.md describes the stages.
#pragma once

#include <vector>

#include "terrain/search.hpp"
#include "terrain/surface.hpp"

namespace spillpoint::terrain {

/// The heights that cells had before they were cut, in batches. A cell's first entry is its oldest.
template <typename T>
using CutLog = std::vector<std::vector<CellHeight<T>>>;

/// Searches may expand this many cells for each one of the grid; real terrains need about one.
constexpr unsigned default_effort = 32;

template <typename T>
CutLog<T> breach(const Surface<T>& surface, const CutLimits<T>& limits, unsigned threads,
                 unsigned effort = default_effort);

}  // namespace spillpoint::terrain
