#include "pools/outlines.hpp"

#include <utility>

namespace spillpoint::terrain {

Outlines::Outlines(const Pools& pools, std::size_t rows, std::size_t columns)
    : runs_(pools.runs),
      stride_(columns + 2),
      polygons_((rows + 2) * stride_),
      top_is_traced_(polygons_.size()),
      first_run_(pools.list.size(), runs_.size()),
      next_run_(runs_.size()) {
  const Parts parts = connected_parts(runs_, 4);
  for (std::size_t i = runs_.size(); i-- > 0;) {
    next_run_[i] = std::exchange(first_run_[pools.number_of_run[i]], i);
    std::fill_n(&polygons_[place(runs_[i].row, runs_[i].begin)], runs_[i].end - runs_[i].begin,
                parts.of_run[i] % UINT32_MAX + 1);
  }
}

/// Walks from the top left corner of the cell `start`, with the polygon on the right. Turning left
/// whenever it can keeps each ring around one patch of dry ground.
Ring Outlines::follow(std::size_t start) {
  // For east, south, west and north: a step, and the cell ahead of a corner and to its right.
  const std::array<std::size_t, 4> steps = {1, stride_, -std::size_t{1}, -stride_};
  const std::array<std::size_t, 4> right = {0, -std::size_t{1}, -stride_ - 1, -stride_};
  Ring ring;
  std::size_t corner = start;
  unsigned heading = 0;
  const auto is_inside = [&](unsigned way) {
    return polygons_[corner + right[way]] == polygons_[start];
  };
  do {
    if (heading == 0) top_is_traced_[corner] = true;
    corner += steps[heading];
    const unsigned left = (heading + 3) % 4;
    if (!is_inside(left) && is_inside(heading)) continue;
    heading = is_inside(left) ? left : (heading + 1) % 4;
    const std::size_t row = corner / stride_;
    ring.push_back({static_cast<double>(corner % stride_ - 1), static_cast<double>(row - 1)});
  } while (corner != start || heading != 0);
  ring.push_back(ring.front());
  return ring;
}

std::vector<Polygon> Outlines::trace(std::size_t number) {
  // A polygon's first ring in row order is its outer one.
  std::vector<std::pair<std::uint32_t, Ring>> rings;
  for (std::size_t i = first_run_[number]; i < runs_.size(); i = next_run_[i]) {
    const std::size_t end = place(runs_[i].row, runs_[i].end);
    for (std::size_t cell = place(runs_[i].row, runs_[i].begin); cell < end; ++cell) {
      if (polygons_[cell - stride_] == 0 && !top_is_traced_[cell]) {
        rings.emplace_back(polygons_[cell], follow(cell));
      }
    }
  }
  std::ranges::stable_sort(rings, {}, &std::pair<std::uint32_t, Ring>::first);
  std::vector<Polygon> polygons;
  for (std::size_t i = 0; i < rings.size(); ++i) {
    if (i == 0 || rings[i].first != rings[i - 1].first) polygons.emplace_back();
    polygons.back().push_back(std::move(rings[i].second));
  }
  return polygons;
}

}  // namespace spillpoint::terrain
