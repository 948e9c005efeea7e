// A set of cells as runs along the rows, and its connected parts. The cost follows the runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace spillpoint::terrain {

struct Run {
  std::size_t row;
  std::size_t begin;
  std::size_t end;
};

/// In row order, and apart.
using Runs = std::vector<Run>;

/// Adds the ones among these zeros, which begin at `column` and follow all earlier runs.
void add_runs(Runs& runs, std::size_t row, std::size_t column, std::span<const std::uint8_t> flags);

/// The other cells of a grid.
Runs complement(const Runs& runs, std::size_t rows, std::size_t columns);

struct Parts {
  std::size_t count = 0;
  /// For each run, the number of its part. Parts are numbered as they first appear.
  std::vector<std::size_t> of_run;
};

Parts connected_parts(const Runs& runs, unsigned connectivity);

}  // namespace spillpoint::terrain
