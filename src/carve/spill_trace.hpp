// Follows the spillways through a sector, cell by cell. A spillway runs down from where it enters a
// basin. Where it meets the descent from the basin's overflow, it climbs that, and steps over the
// pass. It takes time in proportion to those descents.
#pragma once

#include "carve/basins.hpp"
#include "carve/route_copy.hpp"

namespace spillpoint::terrain {

/// The direction in which water leaves a cell, by the rule of basins.hpp. It leaves no outlet.
template <typename T>
std::optional<unsigned> descent_from(const Surface<T>& surface, Cell cell) {
  if (surface.has(cell, mark::outlet)) return std::nullopt;
  using Key = KeyOf<PlanHeight<T>>;
  Key least = std::numeric_limits<Key>::max();
  unsigned lowest = 0;
  for (const unsigned direction : directions_in_row_order) {
    const Cell next = cell + surface.steps[direction];
    const Key key = basin_key(surface.z[next]);
    const bool wins =
        (key < least) & (direction < surface.directions) & !surface.has(next, mark::missing);
    least = wins ? key : least;
    lowest = wins ? direction : lowest;
  }
  if (std::pair(least, cell + surface.steps[lowest]) > std::pair(basin_key(surface.z[cell]), cell))
    return std::nullopt;
  return lowest;
}

/// Lists the spillways in a copy of the uncut ground.
template <typename T>
void trace_spillways(const RouteOrders<PlanHeight<T>>& orders, RouteCopy<T>& copy) {
  using Onward = typename RouteCopy<T>::Onward;
  const Surface<T>& surface = copy.surface();
  // Each cell below an overflow is marked as seen, with the direction that leads up to it.
  for (const SpotStep overflow : orders.overflows) {
    Cell cell = copy.cell_at(overflow.spot());
    surface.reach(cell, overflow.direction());
    while (const std::optional<unsigned> down = descent_from(surface, cell))
      surface.reach(cell += surface.steps[*down], *down ^ 1);
  }
  for (const Spot inflow : orders.inflows) {
    Cell cell = copy.cell_at(inflow);
    copy.make_joint(cell);
    if (surface.has(cell, copy.is_listed)) continue;
    std::optional<unsigned> direction;
    // A missing cell here is the margin, beyond which the spillway goes on.
    do {
      direction =
          surface.has(cell, mark::seen) ? surface.direction_to(cell) : descent_from(surface, cell);
      copy.list(cell, direction.value_or(0));
      if (direction) cell += surface.steps[*direction];
    } while (!surface.has(cell, copy.is_listed | mark::missing));
    if (direction) copy.make_joint(cell);
    copy.break_off(direction ? Onward::joint : Onward::nowhere);
  }
}

}  // namespace spillpoint::terrain
