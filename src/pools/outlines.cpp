#include "pools/outlines.hpp"

#include <algorithm>

namespace spillpoint::terrain {
namespace {

/// Walks up from the lower left corner of the run `start`, with its polygon on the right. Turning
/// left whenever it can keeps each ring around one patch of dry ground. Every ring passes the left
/// end of some run, and those runs are marked in `is_passed`.
Ring follow_ring(const Runs& runs, const Parts& parts, std::size_t start,
                 std::vector<bool>& is_passed) {
  // For east, south, west and north, as (column, row): a step, and the cell ahead of a corner and
  // to its right.
  constexpr std::array<std::array<int, 2>, 4> steps = {{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};
  constexpr std::array<std::array<int, 2>, 4> right = {{{0, 0}, {-1, 0}, {-1, -1}, {0, -1}}};
  constexpr unsigned north = 3;
  const std::array<std::size_t, 2> first = {runs[start].begin, runs[start].row + 1};
  std::array<std::size_t, 2> corner = first;
  const auto run_to_the_right = [&](unsigned way) -> std::size_t {
    const std::size_t column = corner[0] + right[way][0];
    const std::size_t row = corner[1] + right[way][1];
    const std::size_t found =
        std::ranges::upper_bound(runs, std::pair(row, column), {},
                                 [](const Run& run) { return std::pair(run.row, run.end); }) -
        runs.begin();
    const bool is_inside = found < runs.size() && runs[found].row == row &&
                           runs[found].begin <= column &&
                           parts.of_run[found] == parts.of_run[start];
    return is_inside ? found : SIZE_MAX;
  };
  Ring ring;
  unsigned heading = north;
  do {
    if (heading == north) is_passed[run_to_the_right(north)] = true;
    corner = {corner[0] + steps[heading][0], corner[1] + steps[heading][1]};
    const unsigned left = (heading + 3) % 4;
    const bool turns_left = run_to_the_right(left) != SIZE_MAX;
    if (!turns_left && run_to_the_right(heading) != SIZE_MAX) continue;
    heading = turns_left ? left : (heading + 1) % 4;
    ring.push_back({static_cast<double>(corner[0]), static_cast<double>(corner[1])});
  } while (corner != first || heading != north);
  ring.push_back(ring.front());
  return ring;
}

}  // namespace

void Outlines::add(const Window& window, std::span<const std::uint32_t> ids) {
  for (std::uint32_t row = window.top; row < window.top + window.rows; ++row) {
    const std::uint32_t* const own = &ids[(row - window.top) * window.columns];
    const auto left = static_cast<std::uint32_t>(window.left);
    for (std::uint32_t begin = 0, end = 0; begin < window.columns; begin = end) {
      while (end < window.columns && own[end] == own[begin]) ++end;
      if (own[begin] != 0) pieces_.push_back({own[begin], row, left + begin, left + end});
    }
  }
  if (shelf_ == nullptr) return;
  std::ranges::sort(pieces_, {}, &Piece::key);
  by_window_.emplace_back(*shelf_, pieces_);
  release(pieces_);
}

void Outlines::sort() {
  std::ranges::sort(pieces_, {}, &Piece::key);
  if (shelf_ == nullptr) return;
  ShelvedList<Piece>& merged = merged_.emplace(*shelf_);
  merge_lists(std::exchange(by_window_, {}), [&](std::size_t, const Piece& piece) {
    if (merged.size() % ShelvedList<Piece>::page_length == 0) last_ids_.emplace_back();
    last_ids_.back() = piece.id;
    merged.push_back(piece);
  });
  merged.close();
}

Runs Outlines::runs_of(std::uint32_t id) const {
  Runs runs;
  const auto add_from = [&](const std::vector<Piece>& pieces) {
    for (const Piece& piece : std::span(std::ranges::lower_bound(pieces, id, {}, &Piece::id),
                                        std::ranges::upper_bound(pieces, id, {}, &Piece::id))) {
      const bool goes_on =
          !runs.empty() && runs.back().row == piece.row && runs.back().end == piece.begin;
      if (!goes_on) runs.push_back({piece.row, piece.begin, 0});
      runs.back().end = piece.end;
    }
  };
  add_from(pieces_);
  for (std::size_t page = std::ranges::lower_bound(last_ids_, id) - last_ids_.begin();
       merged_ && page < last_ids_.size(); ++page) {
    add_from(merged_->page(page));
    if (last_ids_[page] > id) break;
  }
  return runs;
}

std::vector<Polygon> Outlines::trace(std::uint32_t id) const {
  const Runs runs = runs_of(id);
  const Parts parts = connected_parts(runs, 4);
  std::vector<Polygon> polygons(parts.count);
  std::vector<bool> is_passed(runs.size());
  // A polygon's first ring in row order is its outer one.
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!is_passed[i]) polygons[parts.of_run[i]].push_back(follow_ring(runs, parts, i, is_passed));
  }
  return polygons;
}

}  // namespace spillpoint::terrain
