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
  using Rank = WideKey<Key>;
  // A rank holds a key, and then a place in row order. The cell itself has the place 4.
  Rank least = Rank{basin_key(surface.z[cell])} * 16 + 4;
#pragma GCC unroll 8
  for (unsigned i = 0; i < 8; ++i) {
    const unsigned direction = directions_in_row_order[i];
    const Cell next = cell + surface.steps[direction];
    if (direction < surface.directions && !surface.has(next, mark::missing))
      least = std::min(least, Rank{basin_key(surface.z[next])} * 16 + i + i / 4);
  }
  const auto place = static_cast<unsigned>(least & 15);
  if (place == 4) return std::nullopt;
  return directions_in_row_order[place - place / 5];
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
