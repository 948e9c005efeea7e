#include "ground/runs.hpp"

#include <algorithm>
#include <cstring>

#include "support/union_find.hpp"

namespace spillpoint::terrain {

void add_runs(Runs& runs, std::size_t row, std::size_t column,
              std::span<const std::uint8_t> flags) {
  const auto find = [&](int value, std::size_t from) -> std::size_t {
    const void* found = std::memchr(flags.data() + from, value, flags.size() - from);
    return found == nullptr ? flags.size() : static_cast<const std::uint8_t*>(found) - flags.data();
  };
  for (std::size_t begin = 0, end = 0; (begin = find(1, end)) < flags.size();) {
    end = find(0, begin);
    if (!runs.empty() && runs.back().row == row && runs.back().end == column + begin) {
      runs.back().end = column + end;
    } else {
      runs.push_back({row, column + begin, column + end});
    }
  }
}

Runs complement(const Runs& runs, Extent size) {
  Runs others;
  auto next = runs.begin();
  for (std::size_t row = 0; row < size.rows; ++row) {
    std::size_t begin = 0;
    for (; next != runs.end() && next->row == row; begin = next++->end) {
      if (next->begin > begin) others.push_back({row, begin, next->begin});
    }
    if (begin < size.columns) others.push_back({row, begin, size.columns});
  }
  return others;
}

Parts connected_parts(const Runs& runs, unsigned connectivity, std::size_t wrap_at) {
  UnionFind touching(runs.size());
  const std::size_t slack = connectivity == 8 ? 1 : 0;
  for (std::size_t own = 0, above = 0; own < runs.size(); ++own) {
    const Run& run = runs[own];
    while (runs[above].row + 1 < run.row ||
           (runs[above].row + 1 == run.row && runs[above].end + slack <= run.begin)) {
      ++above;
    }
    for (std::size_t other = above;
         runs[other].row < run.row && runs[other].begin < run.end + slack; ++other) {
      touching.unite(own, other);
    }
  }
  for (std::size_t own = 0; wrap_at > 0 && own < runs.size(); ++own) {
    const std::size_t row = runs[own].row;
    for (std::size_t near = row - std::min(row, slack);
         runs[own].end == wrap_at && near <= row + slack; ++near) {
      const auto first = std::ranges::lower_bound(runs, near, {}, &Run::row);
      if (first != runs.end() && first->row == near && first->begin == 0)
        touching.unite(own, first - runs.begin());
    }
  }
  Parts parts;
  parts.of_run = std::move(touching).number_sets(parts.count);
  return parts;
}

}  // namespace spillpoint::terrain
