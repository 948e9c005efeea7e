// The pools of a fill and the cuts of a carve, as records in real units, in linear time and one
// sort. A cell is named as row * columns + column.
#pragma once

#include <vector>

#include "carve/carve.hpp"

namespace spillpoint::terrain {

/// A connected patch of raised cells.
struct Pool {
  std::size_t number = 0;  // Names its runs.
  std::uint64_t cells = 0;
  double level = 0;  // Of the water at its lowest point.
  double max_depth = 0;
  double area = 0;
  double volume = 0;
  Cell lowest = 0;
  Cell spill = 0;
};

struct Pools {
  std::vector<Pool> list;  // Largest first.
  Runs runs;
  std::vector<std::size_t> number_of_run;
};

/// The cells that were lowered for one pit. A cell that two cuts lowered counts for the deeper one.
struct Cut {
  std::uint64_t cells = 0;
  double pit_height = 0;
  double max_depth = 0;
  double length = 0;
  double volume = 0;
  /// From the pit to the last cell that it lowers.
  std::vector<Cell> line;
};

Pools find_pools(const Ground& ground, ConstCells result, const ClosedCells& closed);

/// Puts the carve's steps together into cuts, largest first.
std::vector<Cut> find_cuts(const Ground& ground, ConstCells result, std::span<const CutStep> steps);

}  // namespace spillpoint::terrain
