// The passes across the seam between tiles.
#pragma once

#include <algorithm>
#include <span>

#include "terrain/pass_graph.hpp"

namespace spillpoint::terrain {

/// Cells along one side of a seam, each with its height and terminal.
template <typename Key>
using Bank = std::span<Spill<Key, Terminal>>;

/// Writes the passes between two facing banks, at most two a cell, and returns their end.
template <typename Key>
Pass<Key, Terminal>* sew(Bank<Key> one, Bank<Key> other, bool diagonals, Pass<Key, Terminal>* end) {
  // Of a run of passes between the same two terminals, only the lowest is kept.
  Pass<Key, Terminal> run = {std::max(one[0].height, other[0].height), one[0].node, other[0].node};
  for (std::size_t i = 1; i < one.size(); ++i) {
    const Key height = std::max(one[i].height, other[i].height);
    const bool run_ends = (one[i].node != run.one) | (other[i].node != run.other);
    *end = run;
    end += run_ends;
    run = {std::min(height, run_ends ? height : run.height), one[i].node, other[i].node};
  }
  *end++ = run;
  if (!diagonals) return end;

  // A diagonal matters only where both other cells of its square are higher than its ends.
  const auto add_if_lower = [&](std::size_t here, std::size_t there) {
    const Key height = std::max(one[here].height, other[there].height);
    if (height < std::min(one[there].height, other[here].height)) {
      *end++ = {height, one[here].node, other[there].node};
    }
  };
  for (std::size_t i = 1; i < one.size(); ++i) {
    add_if_lower(i - 1, i);
    add_if_lower(i, i - 1);
  }
  return end;
}

}  // namespace spillpoint::terrain
