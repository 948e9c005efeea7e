#include "ground/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace spillpoint::terrain {
namespace {

/// A row and a column.
using Exact = std::array<double, 2>;
using Whole = std::array<std::ptrdiff_t, 2>;

Whole cell_of(Exact point) {
  return {static_cast<std::ptrdiff_t>(std::floor(point[0] + 0.5)),
          static_cast<std::ptrdiff_t>(std::floor(point[1] + 0.5))};
}

/// Shortens a segment to the grid and one cell around it. Returns false if nothing is left.
bool clip(Exact& from, Exact& to, Extent grid) {
  for (const int axis : {0, 1}) {
    const auto high = static_cast<double>(axis == 0 ? grid.rows : grid.columns);
    if (std::max(from[axis], to[axis]) < -1 || std::min(from[axis], to[axis]) > high) return false;
    const std::array<Exact, 2> ends = {from, to};
    for (Exact* end : {&from, &to}) {
      const double inside = std::clamp((*end)[axis], -1.0, high);
      if (inside == (*end)[axis]) continue;
      const double share = (inside - ends[0][axis]) / (ends[1][axis] - ends[0][axis]);
      (*end)[1 - axis] = std::lerp(ends[0][1 - axis], ends[1][1 - axis], share);
      (*end)[axis] = inside;
    }
  }
  return true;
}

/// Takes the cell nearest the segment in each row or column that it crosses, whichever are more.
void trace_segment(Exact from, Exact to, bool diagonals, std::vector<Whole>& cells) {
  const Exact span = {to[0] - from[0], to[1] - from[1]};
  const auto offset = [&](Whole cell) {
    return std::abs((cell[0] - from[0]) * span[1] - (cell[1] - from[1]) * span[0]);
  };
  const auto go_to = [&](Whole goal) {
    for (Whole at = cells.back(); at != goal; at = cells.back()) {
      const Whole next = {at[0] + (goal[0] > at[0]) - (goal[0] < at[0]),
                          at[1] + (goal[1] > at[1]) - (goal[1] < at[1])};
      const Whole along = {next[0], at[1]};
      const Whole across = {at[0], next[1]};
      if (!diagonals && along != next && across != next)
        cells.push_back(offset(along) < offset(across) ? along : across);
      cells.push_back(next);
    }
  };
  cells.assign(1, cell_of(from));
  const Whole last = cell_of(to);
  const int major = std::abs(span[1]) >= std::abs(span[0]);
  const std::ptrdiff_t step = span[major] > 0 ? 1 : -1;
  for (std::ptrdiff_t i = cells[0][major] + step; (last[major] - i) * step > 0; i += step) {
    Exact point{};
    point[major] = static_cast<double>(i);
    point[1 - major] =
        from[1 - major] + (point[major] - from[major]) / span[major] * span[1 - major];
    go_to(cell_of(point));
  }
  go_to(last);
}

void mark_line(const GridLine& line, GridView<std::uint8_t> marks) {
  trace(line, {marks.rows(), marks.columns()}, false, [&](std::span<const Cell> chain) {
    for (const Cell cell : chain) marks(cell / marks.columns(), cell % marks.columns()) = 1;
  });
}

/// A side that only meets a cell's edge or corner does not touch that cell. So a polygon that was
/// drawn around some cells marks just those.
void mark_side(GridPoint from, GridPoint to, GridView<std::uint8_t> marks) {
  constexpr double slack = 1e-5;
  const auto is_on_edge = [&](double one, double other) {
    return std::abs(one - other) < slack && std::abs(one - std::floor(one) - 0.5) < slack;
  };
  if (is_on_edge(from.row, to.row) || is_on_edge(from.column, to.column)) return;
  const double share =
      std::min(slack / std::hypot(to.row - from.row, to.column - from.column), 0.5);
  const auto at = [&](double part) {
    return GridPoint{std::lerp(from.row, to.row, part), std::lerp(from.column, to.column, part)};
  };
  mark_line({at(share), at(1 - share)}, marks);
}

/// A cell is inside if its row crosses the rings an odd number of times before its centre.
void mark_polygon(const std::vector<GridLine>& rings, GridView<std::uint8_t> marks) {
  const auto first_from = [](double place, std::size_t count) {
    return static_cast<std::size_t>(std::clamp<double>(std::ceil(place), 0, count));
  };
  std::vector<std::pair<std::size_t, std::size_t>> crossings;
  for (const GridLine& ring : rings) {
    for (std::size_t i = 0; i < ring.size(); ++i) {
      auto [top, bottom] = std::pair(ring[i], ring[(i + 1) % ring.size()]);
      if (top.row > bottom.row) std::swap(top, bottom);
      mark_side(top, bottom, marks);
      for (std::size_t row = first_from(top.row, marks.rows());
           row < first_from(bottom.row, marks.rows()); ++row) {
        const double share = (static_cast<double>(row) - top.row) / (bottom.row - top.row);
        crossings.emplace_back(
            row, first_from(std::lerp(top.column, bottom.column, share), marks.columns()));
      }
    }
  }
  std::ranges::sort(crossings);
  for (std::size_t i = 0; i + 1 < crossings.size(); i += 2) {
    const auto [row, column] = crossings[i];
    std::fill_n(marks.row(row).data() + column, crossings[i + 1].second - column, 1);
  }
}

}  // namespace

void trace(const GridLine& line, Extent grid, bool diagonals,
           const std::function<void(std::span<const Cell>)>& take) {
  for (const auto [row, column] : line) {
    if (!(std::abs(row) + std::abs(column) < 1e100))
      throw std::invalid_argument("spillpoint: a shape has a coordinate that is not finite");
  }
  std::vector<Cell> chain;
  std::vector<Whole> cells;
  const auto end_chain = [&] {
    if (!chain.empty()) take(chain);
    chain.clear();
  };
  for (std::size_t i = line.size() > 1; i < line.size(); ++i) {
    const GridPoint before = line[i > 0 ? i - 1 : 0];
    Exact from = {before.row, before.column};
    Exact to = {line[i].row, line[i].column};
    const bool is_backward = to < from;
    if (is_backward) std::swap(from, to);
    if (!clip(from, to, grid)) continue;
    trace_segment(from, to, diagonals, cells);
    if (is_backward) std::ranges::reverse(cells);
    for (const auto [row, column] : cells) {
      if (static_cast<std::size_t>(row) >= grid.rows ||
          static_cast<std::size_t>(column) >= grid.columns) {
        end_chain();
      } else if (const Cell cell = row * grid.columns + column;
                 chain.empty() || chain.back() != cell) {
        chain.push_back(cell);
      }
    }
  }
  end_chain();
}

void mark_shapes(const Shapes& shapes, GridView<std::uint8_t> marks) {
  if (marks.empty()) return;
  for (const GridPoint point : shapes.points) mark_line({point}, marks);
  for (const GridLine& line : shapes.lines) mark_line(line, marks);
  for (const auto& rings : shapes.polygons) mark_polygon(rings, marks);
}

bool marks_valid_cell(const Ground& ground, Mask mask) {
  bool is_found = false;
  each_strip({0, 0, mask.rows(), mask.columns()}, [&](const Window& strip) {
    if (is_found) return;
    const auto missing = ground.part(strip).missing_in_row(0);
    const auto own = crop(mask, strip).row(0);
    for (std::size_t i = 0; i < own.size(); ++i) is_found |= (own[i] != 0) > missing[i];
  });
  return is_found;
}

}  // namespace spillpoint::terrain
