// The carve's last resort, for ground on which the searches take too long. A flood from the
// outlets, lowest cell first, joins every cell to a tree, and each pit is cut along that tree. It
// takes O(n log n) time. Soille, Vogt and Colombo 2003.
#pragma once

#include <algorithm>
#include <vector>

#include "carve/search.hpp"

namespace spillpoint::terrain {

/// Floods the surface as it was before any cuts. A pit that is still dry when the
/// flood is more than the depth limit above it has no way to lower ground within that climb: it is
/// deep, and the flood starts from it too.
///
/// Returns, for each other pit, the cell where the flood came in. Surface::came_from leads on from
/// it to an outlet or a deep pit, over nothing that is too high.
template <typename T>
std::vector<CellHeight<T>> flood(const Surface<T>& surface, const CutLimits<T>& limits) {
  const T* const heights = limits.uncut != nullptr ? limits.uncut : surface.z;
  std::vector<CellHeight<T>> pits = find_pits(surface);
  std::sort(pits.begin(), pits.end());

  std::vector<CellHeight<T>> entries;
  LowestFirst<T> shore;
  // Unless depths need the order of height, the flood crosses a barrier only where it must.
  LowestFirst<T> crests;
  const auto add = [&](Cell cell) {
    (limits.uncut == nullptr && limits.is_barrier(cell) ? crests : shore)
        .push({heights[cell], cell});
  };
  Heartbeat heartbeat;
  const auto start_from = [&](Cell cell) {
    if (!surface.has(cell, mark::seen)) add(cell);
    surface.marks[cell] |= mark::seen;
  };
  surface.each_cell([&](Cell cell) {
    if (surface.has(cell, mark::outlet)) start_from(cell);
  });

  for (auto pit = pits.begin(); !shore.empty() || !crests.empty();) {
    if (shore.empty()) {
      shore.push(crests.top());
      crests.pop();
    }
    if (pit != pits.end() && exceeds(shore.top().height, pit->height, limits.depth)) {
      if (surface.has(pit->cell, mark::pit)) take_pit(surface, pit->cell, start_from);
      ++pit;
      continue;
    }
    const Cell cell = shore.top().cell;
    shore.pop();
    heartbeat.step();
    if (surface.has(cell, mark::pit)) {
      entries.push_back({surface.z[cell], cell});
      take_pit(surface, cell, [](Cell) {});
    }
    surface.each_neighbour(cell, [&](Cell next, unsigned direction) {
      if (surface.has(next, mark::seen)) return;
      surface.reach(next, direction);
      add(next);
    });
  }
  return entries;
}

/// Cuts each pit along the flood's tree until that is low enough.
/// The tree has no cycle, so here a pit may end at an equal one.
template <typename T>
void breach_along_flood(const Surface<T>& surface, const CutLimits<T>& limits,
                        std::vector<Lowering<T>>& log) {
  std::vector<CellHeight<T>> entries = flood(surface, limits);
  std::sort(entries.begin(), entries.end());
  std::vector<Cell> way;
  for (const auto [level, entry] : entries) {
    way.clear();
    const auto is_barred = [&] {
      return way.size() > limits.cells || (!way.empty() && limits.is_barrier(way.back()));
    };
    for (Cell cell = entry; !surface.has(cell, mark::outlet) && !is_barred();) {
      cell = surface.came_from(cell);
      if (surface.z[cell] <= level) break;
      way.push_back(cell);
    }
    if (surface.z[entry] < level || is_barred()) continue;
    for (Cell from = entry; const Cell cell : way) {
      log.push_back(
          {cell, surface.direction_to(std::exchange(from, cell)) ^ 1, surface.z[cell], level});
      surface.move(cell, level);
    }
  }
}

}  // namespace spillpoint::terrain
