// A set of cells as runs along the rows, and its connected parts. Union-find joins the runs that
// touch, in time close to linear in their number. He, Chao and Suzuki 2008.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "support/window.hpp"

namespace spillpoint::terrain {

struct Run {
  std::size_t row;
  std::size_t begin;
  std::size_t end;

  [[nodiscard]] Window window() const { return {row, begin, 1, end - begin}; }
};

/// Runs are kept in row order, and no two in a row touch.
using Runs = std::vector<Run>;

/// Appends a run for each stretch of flags that are 1. `flags[0]` is at `column`; call it in row
/// order.
void add_runs(Runs& runs, std::size_t row, std::size_t column, std::span<const std::uint8_t> flags);

/// Returns the cells of a grid that are in no run.
Runs complement(const Runs& runs, Extent size);

struct Parts {
  std::size_t count = 0;
  /// For each run, the number of its part. Parts are numbered as they first appear.
  std::vector<std::size_t> of_run;
};

/// If the grid wraps round, `wrap_at` is its number of columns, and otherwise 0.
Parts connected_parts(const Runs& runs, unsigned connectivity, std::size_t wrap_at = 0);

}  // namespace spillpoint::terrain
