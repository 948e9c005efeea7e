// On rough ground, about half the pits drain once their lowest neighbour is cut down to their
// level, and no other cut could cost less. Such a *notch* needs no search.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "ground/surface.hpp"

namespace spillpoint::terrain {

/// The processor cannot predict whether a pit drains. So the loop writes both a cut and a pit that
/// is left every time, and then keeps an entry by counting it.
template <unsigned Directions, typename T>
void cut_notches_toward(const Surface<T> surface, std::vector<CellHeight<T>>& pits,
                        std::vector<Lowering<T>>& log) {
  const auto lowest_around = [&](Cell cell) {
    T lowest = surface.z[cell + surface.steps[0]];
    for (unsigned i = 1; i < Directions; ++i)
      lowest = std::min(lowest, T{surface.z[cell + surface.steps[i]]});
    return lowest;
  };
  std::size_t logged = log.size();
  log.resize(logged + pits.size());
  Lowering<T>* const cuts = log.data();
  CellHeight<T>* left = pits.data();
  for (const auto [level, pit] : pits) {
    const T rim = lowest_around(pit);
    unsigned higher = 0;
    for (unsigned direction = Directions; direction-- > 0;)
      higher = 2 * higher + (surface.z[pit + surface.steps[direction]] > rim);
    const unsigned direction = std::countr_one(higher);
    const Cell notch = pit + surface.steps[direction];
    // A cell at an outlet or at the edge may lack neighbours, so it is left to the search. The loop
    // looks around the pit instead, where it finds nothing lower.
    const Cell inner = surface.has(notch, mark::lasting) ? pit : notch;
    const bool is_cut = (rim > level) & (lowest_around(inner) < level);
    const bool is_open = is_cut | (rim < level);
    const std::array<T, 2> heights = {rim, level == 0 ? surface.zero : level};
    surface.z[notch] = heights[is_cut];
    surface.marks[pit] &= ~(is_open * mark::pit);
    cuts[logged] = {notch, direction, rim, level};
    logged += is_cut;
    *left = {level, pit};
    left += !is_open;
  }
  log.resize(logged);
  pits.resize(left - pits.data());
}

/// Opens the pits that need one notch or none, in the order of their list, and takes them off it.
/// It adds the cuts to `log`. The surface must have no walls, and must not wrap round.
template <typename T>
void cut_notches(const Surface<T>& surface, std::vector<CellHeight<T>>& pits,
                 std::vector<Lowering<T>>& log) {
  surface.directions == 8 ? cut_notches_toward<8>(surface, pits, log)
                          : cut_notches_toward<4>(surface, pits, log);
}

}  // namespace spillpoint::terrain
