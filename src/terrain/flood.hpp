// A flood from the outlets, lowest cell first, which joins every cell to a tree. O(n log n).
#pragma once

#include <algorithm>
#include <functional>
#include <queue>
#include <vector>

#include "terrain/pits.hpp"

namespace spillpoint::terrain {

template <typename T>
using LowestFirst = std::priority_queue<CellHeight<T>, std::vector<CellHeight<T>>, std::greater<>>;

/// Floods `heights`, which are the surface's before any cuts. A pit that is still dry when the
/// flood is more than `max_depth` above it has no way to lower ground within that climb: it is
/// deep, and the flood starts from it too.
///
/// Returns, for each other pit, the cell where the flood came in. Surface::came_from leads on from
/// it to an outlet or a deep pit, over nothing that is too high.
template <typename T>
std::vector<CellHeight<T>> flood(const Surface<T>& surface, const T* heights, double max_depth) {
  std::vector<CellHeight<T>> pits = find_pits(surface);
  std::sort(pits.begin(), pits.end());

  std::vector<CellHeight<T>> entries;
  LowestFirst<T> shore;
  const auto start_from = [&](Cell cell) {
    if (!surface.has(cell, mark::seen)) shore.push({heights[cell], cell});
    surface.marks[cell] |= mark::seen;
  };
  surface.each_cell([&](Cell cell) {
    if (surface.has(cell, mark::outlet)) start_from(cell);
  });

  for (auto pit = pits.begin(); !shore.empty();) {
    if (pit != pits.end() && exceeds(shore.top().height, pit->height, max_depth)) {
      if (surface.has(pit->cell, mark::pit)) take_pit(surface, pit->cell, start_from);
      ++pit;
      continue;
    }
    const Cell cell = shore.top().cell;
    shore.pop();
    if (surface.has(cell, mark::pit)) {
      entries.push_back({surface.z[cell], cell});
      take_pit(surface, cell, [](Cell) {});
    }
    surface.each_neighbour(cell, [&](Cell next, unsigned direction) {
      if (surface.has(next, mark::seen)) return;
      surface.reach(next, direction);
      shore.push({heights[next], next});
    });
  }
  return entries;
}

}  // namespace spillpoint::terrain
