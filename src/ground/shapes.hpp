// Putting lines and polygons on a grid, in time that follows the cells that they touch there.
#pragma once

#include <functional>
#include <vector>

#include "ground/ground.hpp"

namespace spillpoint::terrain {

/// In the coordinates of GridPoint.
struct Shapes {
  std::vector<GridPoint> points = {};
  std::vector<GridLine> lines = {};
  /// Each is its rings, outer and inner alike.
  std::vector<std::vector<GridLine>> polygons = {};
};

/// Gives `take` each stretch of a line that lies on the grid, as a chain of neighbouring cells. The
/// cells do not depend on which way the line runs. Without `diagonals` they are all that it
/// touches.
void trace(const GridLine& line, Extent grid, bool diagonals,
           const std::function<void(std::span<const Cell>)>& take);

/// Sets the cells that the shapes touch to 1. Neither a line nor a polygon has a diagonal gap.
void mark_shapes(const Shapes& shapes, GridView<std::uint8_t> marks);

/// Whether the mask marks any cell that is not missing.
bool marks_valid_cell(const Ground& ground, Mask mask);

}  // namespace spillpoint::terrain
