// Pits: level patches with no lower neighbour and no outlet. Finding them takes linear time.
#pragma once

#include <algorithm>
#include <functional>
#include <queue>
#include <vector>

#include "ground/surface.hpp"
#include "support/steps.hpp"

namespace spillpoint::terrain {

template <typename T>
using LowestFirst = std::priority_queue<CellHeight<T>, std::vector<CellHeight<T>>, std::greater<>>;

/// Visits the inner cells that are below their earlier neighbours and not above their later ones.
/// The first cell of every pit is among them.
template <typename T, typename Visit>
void each_lowest_cell(const Surface<T>& surface, Visit visit) {
  const std::size_t columns = surface.grid.columns();
  const std::uint8_t sides_suffice = surface.directions == 4;
  std::vector<std::uint8_t> flags(columns);
  for (std::size_t row = 1; row + 1 < surface.grid.rows(); ++row) {
    const Cell start = row * surface.grid.stride();
    const T* const own = surface.z + start;
    const T* const above = own - surface.grid.stride();
    const T* const below = own + surface.grid.stride();
    std::uint8_t* const lowest = flags.data();
    for (std::size_t i = 1; i + 1 < columns; ++i) {
      const T earlier = std::min(own[i - 1], above[i]);
      const T later = std::min(own[i + 1], below[i]);
      const T earlier_corner = std::min(above[i - 1], above[i + 1]);
      const T later_corner = std::min(below[i - 1], below[i + 1]);
      lowest[i] = (own[i] < earlier) & (own[i] <= later) &
                  (((own[i] < earlier_corner) & (own[i] <= later_corner)) | sides_suffice);
    }
    surface.each_seam_cell(row, [&](Cell cell) {
      lowest[cell - start] = 1;
      for (unsigned direction = 0; direction < surface.directions; ++direction) {
        const Cell next = surface.neighbour(cell, direction);
        lowest[cell - start] &=
            next < cell ? surface.z[cell] < surface.z[next] : surface.z[cell] <= surface.z[next];
      }
    });
    each_flag(flags, [&](std::size_t column) {
      if (!surface.has(start + column, mark::lasting)) visit(start + column);
    });
  }
}

/// A level patch has a way out. This borrows a bit of the direction, which patches do not use.
constexpr std::uint8_t patch_drains = 1;

/// Grows the level patch of `first` in `patch`, until it is whole or has a way out: a lower
/// neighbour, or a cell with one of the marks `ways_out`. Returns which, and marks its cells as
/// `patch_drains` or as a pit. `pending` is scratch space.
template <typename T>
bool grow_patch(const Surface<T>& surface, Cell first, std::uint8_t ways_out,
                std::vector<Cell>& patch, std::vector<Cell>& pending) {
  const T height = surface.z[first];
  patch.assign(1, first);
  surface.marks[first] |= mark::pit;
  // Depth first, it gets across a flat sooner.
  for (pending.assign(1, first); !pending.empty();) {
    const Cell cell = pending.back();
    pending.pop_back();
    for (unsigned direction = 0; direction < surface.directions; ++direction) {
      const Cell neighbour = surface.neighbour(cell, direction);
      if (surface.z[neighbour] > height) continue;
      if (surface.z[neighbour] < height || surface.has(neighbour, patch_drains | ways_out)) {
        for (const Cell own : patch) surface.marks[own] ^= mark::pit | patch_drains;
        return true;
      }
      if (surface.has(neighbour, mark::pit | mark::unknown)) continue;
      surface.marks[neighbour] |= mark::pit;
      patch.push_back(neighbour);
      pending.push_back(neighbour);
    }
  }
  return false;
}

/// Marks every cell of every pit, and returns the first cell of each, in row order. A patch that
/// touches the unknown is no pit.
template <typename T>
std::vector<CellHeight<T>> find_pits(const Surface<T>& surface) {
  std::vector<CellHeight<T>> pits;
  std::vector<Cell> patch;
  std::vector<Cell> pending;
  surface.clear_marks();
  each_lowest_cell(surface, [&](Cell first) {
    if (!surface.has(first, patch_drains | mark::pit) &&
        !grow_patch(surface, first, mark::lasting, patch, pending))
      pits.push_back({surface.z[first], first});
  });
  return pits;
}

/// Calls `visit` with each cell of a marked pit, and takes their marks off.
template <typename Visit>
void take_pit(const Marks& surface, Cell start, Visit visit) {
  std::vector<Cell> pending = {start};
  surface.marks[start] &= ~mark::pit;
  while (!pending.empty()) {
    const Cell cell = pending.back();
    pending.pop_back();
    visit(cell);
    for (unsigned direction = 0; direction < surface.directions; ++direction) {
      const Cell neighbour = surface.neighbour(cell, direction);
      if (!surface.has(neighbour, mark::pit)) continue;
      surface.marks[neighbour] &= ~mark::pit;
      pending.push_back(neighbour);
    }
  }
}

}  // namespace spillpoint::terrain
