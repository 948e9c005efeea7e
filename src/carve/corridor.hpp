// The cheapest way through a fenced part of a sector, for the pieces of the planned ways.
//
// A cell's cost is that of its cheapest neighbour plus its own toll, raised to the next float.
// Only one set of costs obeys that rule, and it is the one that Dijkstra's search would find. So
// whole squares of cells may be settled at once in vector code, and no target finds another way.
// Since every step costs something, the way is found by walking back down the costs.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "carve/route_copy.hpp"
#include "support/target.hpp"

namespace spillpoint::terrain {

template <typename T>
struct CorridorSearch {
  /// Windows of the sector. Each begins at a row and a column that are multiples of square_side,
  /// and ends at such ones or at the sector's edge.
  std::span<const Window> fence;
  Spot first;
  /// A cell's toll is its height above this. A listed cell has none.
  T level;
  /// The way may also end at an outlet, below the level, or on a listed cell.
  std::optional<Spot> target;
};

/// One thread's scratch space.
template <typename T>
class Corridor {
 public:
  static std::unique_ptr<Corridor> make(Target target);
  virtual ~Corridor() = default;

  /// Returns the cells of the way from its end backward, or none if the fence holds no end. Each
  /// but the last has the direction to the next. They last until the next call.
  virtual std::span<const SpotStep> search(const RouteCopy<T>& copy,
                                           const CorridorSearch<T>& wanted) = 0;
};

}  // namespace spillpoint::terrain
