// Pits: level patches with no lower neighbour and no outlet. Finding them takes linear time.
#pragma once

#include <algorithm>
#include <bit>
#include <functional>
#include <queue>
#include <vector>

#include "ground/surface.hpp"
#include "support/steps.hpp"
#include "support/target.hpp"

namespace spillpoint::terrain {

template <typename T>
using LowestFirst = std::priority_queue<CellHeight<T>, std::vector<CellHeight<T>>, std::greater<>>;

/// Flags for 64 cells of a row.
struct LowestCells {
  /// The cell is below its earlier neighbours, and not above its later ones.
  std::uint64_t is_lowest;
  /// It is below its later ones too.
  std::uint64_t is_alone;
};

/// Flags the cells of an inner row, from the second to the last but one. `words` needs room for
/// columns / 64 + 1.
template <typename T>
void find_lowest_cells(Target target, const Surface<T>& surface, std::size_t row,
                       LowestCells* words);

/// Calls `visit(cell, is_alone)` for the inner cells that are below their earlier neighbours and
/// not above their later ones, in row order. The first cell of every pit is among them. One that is
/// alone has no equal neighbour.
template <typename T, typename Visit>
void each_lowest_cell(const Surface<T>& surface, Target target, Visit visit) {
  const std::size_t columns = surface.grid.columns();
  const auto look_across_seam = [&](Cell cell) {
    bool is_lowest = !surface.has(cell, mark::lasting);
    bool is_alone = true;
    for (unsigned direction = 0; is_lowest && direction < surface.directions; ++direction) {
      const Cell next = surface.neighbour(cell, direction);
      is_lowest =
          next < cell ? surface.z[cell] < surface.z[next] : surface.z[cell] <= surface.z[next];
      is_alone &= surface.z[cell] < surface.z[next];
    }
    if (is_lowest) visit(cell, is_alone);
  };
  std::vector<LowestCells> words(columns / 64 + 1);
  for (std::size_t row = 1; row + 1 < surface.grid.rows(); ++row) {
    const Cell start = row * surface.grid.stride();
    find_lowest_cells(target, surface, row, words.data());
    if (surface.wraps) look_across_seam(start);
    for (Cell first = start + 1; const auto [is_lowest, is_alone] : words) {
      for (std::uint64_t rest = is_lowest; rest != 0; rest &= rest - 1) {
        const unsigned place = std::countr_zero(rest);
        if (!surface.has(first + place, mark::lasting))
          visit(first + place, (is_alone >> place & 1) != 0);
      }
      first += 64;
    }
    if (surface.wraps) look_across_seam(start + columns - 1);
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
std::vector<CellHeight<T>> find_pits(const Surface<T>& surface, Target target = best_target()) {
  std::vector<CellHeight<T>> pits;
  std::vector<Cell> patch;
  std::vector<Cell> pending;
  surface.clear_marks();
  each_lowest_cell(surface, target, [&](Cell first, bool is_alone) {
    if (is_alone) {
      surface.marks[first] |= mark::pit;
    } else if (surface.has(first, patch_drains | mark::pit) ||
               grow_patch(surface, first, mark::lasting, patch, pending)) {
      return;
    }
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
