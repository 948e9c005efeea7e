#include "pools/cuts.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "ground/changes.hpp"
#include "ground/surface.hpp"
#include "support/union_find.hpp"

namespace spillpoint::terrain {
namespace {

/// Finds a cell's place among the lowered ones. Keeps a reference to them.
class LoweredIndex {
 public:
  static constexpr std::size_t none = SIZE_MAX;

  LoweredIndex(std::span<const LoweredCell> lowered, std::size_t columns)
      : lowered_(lowered),
        columns_(columns),
        top_(lowered.empty() ? 0 : lowered[0].cell / columns) {
    for (std::size_t i = 0; i < lowered.size(); ++i) {
      while (lowered[i].cell >= (top_ + row_starts_.size()) * columns) row_starts_.push_back(i);
    }
    row_starts_.push_back(lowered.size());
  }

  [[nodiscard]] std::size_t find(Cell cell) const {
    const std::size_t row = cell / columns_ - top_;
    if (row >= row_starts_.size() - 1) return none;
    const auto own = lowered_.first(row_starts_[row + 1]).subspan(row_starts_[row]);
    const auto found = std::ranges::lower_bound(own, cell, {}, &LoweredCell::cell);
    return found != own.end() && found->cell == cell ? &*found - lowered_.data() : none;
  }

 private:
  std::span<const LoweredCell> lowered_;
  std::size_t columns_;
  std::size_t top_;
  std::vector<std::size_t> row_starts_;
};

/// The steps of a carve as a forest, in which each tree is one cut. Keeps a reference to the steps.
class CutForest {
 public:
  static constexpr std::size_t none = LoweredIndex::none;

  /// Puts the steps in order first.
  CutForest(CutTrail& trail, std::size_t columns, bool is_downward)
      : steps_(trail.steps), upward_(is_downward ? -1 : 1), latest_(trail.lowered.size(), none) {
    sort_steps();
    const LoweredIndex index(trail.lowered, columns);
    links_.reserve(steps_.size());
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      // A cell that an option raised may still be above its ground. It then acts as a pit.
      std::size_t parent = lowest_step_on(index.find(steps_[i].source), height(i));
      if (parent != none && steps_[parent].is_channel() != steps_[i].is_channel()) parent = none;
      const std::size_t lowered = index.find(steps_[i].cell);
      links_.push_back({lowered, parent, parent == none ? i : links_[parent].root,
                        lowered == none ? none : std::exchange(latest_[lowered], i)});
    }
  }

  /// A step continues the one that gave its source its height. With no such step it begins a cut.
  [[nodiscard]] std::size_t parent(std::size_t step) const { return links_[step].parent; }
  [[nodiscard]] std::size_t root(std::size_t step) const { return links_[step].root; }
  /// The lowered cell to which the step gave its final height, if any.
  [[nodiscard]] std::size_t cell_set_by(std::size_t step) const {
    return lowest_step_on(links_[step].lowered) == step ? links_[step].lowered : none;
  }

 private:
  struct Links {
    std::size_t lowered;
    std::size_t parent;
    std::size_t root;
    std::size_t earlier;  // The previous step on the same cell.
  };

  /// The slope's steps share one moment. Highest first is also upstream first.
  void sort_steps() {
    const auto comes_before = [&](const CutStep& one, const CutStep& other) {
      if (one.moment.bits != other.moment.bits) return one.moment.bits < other.moment.bits;
      return one.moment.stage() == Moment::Stage::slope &&
             std::tuple(upward_ * other.height, one.cell, one.source) <
                 std::tuple(upward_ * one.height, other.cell, other.source);
    };
    const auto unsorted = std::is_sorted_until(steps_.begin(), steps_.end(), comes_before);
    std::stable_sort(unsorted, steps_.end(), comes_before);
    std::inplace_merge(steps_.begin(), unsorted, steps_.end(), comes_before);
  }

  [[nodiscard]] Value height(std::size_t step) const { return upward_ * steps_[step].height; }

  /// Returns the lowest step that left a lowered cell at `least` or higher, and the latest of
  /// equals.
  [[nodiscard]] std::size_t lowest_step_on(std::size_t lowered, Value least = -HUGE_VALL) const {
    std::size_t found = none;
    for (std::size_t step = lowered == none ? none : latest_[lowered]; step != none;
         step = links_[step].earlier) {
      if (height(step) >= least && (found == none || height(step) < height(found))) found = step;
    }
    return found;
  }

  std::span<CutStep> steps_;
  Value upward_;
  std::vector<std::size_t> latest_;  // By lowered cell.
  std::vector<Links> links_;
};

/// Returns the length of a cut's line. The first row of `lengths` is that of the cell `first`.
double length_of(std::span<const Cell> line, const StepLengths& lengths, Cell first,
                 std::size_t columns) {
  double length = 0;
  for (std::size_t i = 1; i < line.size(); ++i) {
    const auto [from, to] = std::pair(line[i - 1], line[i]);
    const StepLengths::Row& steps = lengths.from(from - first);
    length += std::hypot((from % columns != to % columns) * steps[0],
                         gap(from / columns, to / columns) * steps[to > from ? 2 : 3]);
  }
  return length;
}

}  // namespace

std::vector<LoweredCell> find_lowered_cells(const Ground& uncut, ConstCells result,
                                            const Window& place, std::size_t columns) {
  std::vector<LoweredCell> lowered;
  std::array<double, tile_columns> heights;
  std::array<double, tile_columns> changes;
  each_strip({0, 0, place.rows, place.columns}, [&](const Window& strip) {
    read_changes(uncut.part(strip), result.part(strip), heights.data(), changes.data());
    const Cell first = (place.top + strip.top) * columns + place.left + strip.left;
    for (std::size_t i = 0; i < strip.columns; ++i) {
      if (changes[i] < 0) lowered.push_back({first + i, -changes[i]});
    }
  });
  return lowered;
}

// A step joins its cell to its source. A step of another block has one of the two on this block's
// rim, or else lowers a cell that was cut from outside, for the water of a cell beside it. All that
// is joined to such a cell is shared.
CutTrail take_shared_trail(CutTrail& trail, const Window& place, std::size_t columns,
                           std::span<const Cell> cut_from_outside) {
  const LoweredIndex index(trail.lowered, columns);
  // Number 0 stands for what is shared, and a cell that is not in the index gets that number too.
  UnionFind joined(trail.lowered.size() + 1);
  const auto number_of = [&](Cell cell) { return index.find(cell) + 1; };
  each_rim_cell(place.extent(), [&](std::size_t row, std::size_t column) {
    joined.unite(0, number_of((place.top + row) * columns + place.left + column));
  });
  for (const Cell cut : cut_from_outside) {
    for (const Cell row : {cut - columns, cut, cut + columns}) {
      for (const Cell cell : {row - 1, row, row + 1}) joined.unite(0, number_of(cell));
    }
  }
  std::vector<std::size_t> numbers;
  numbers.reserve(trail.steps.size());
  for (const CutStep& step : trail.steps) {
    const std::size_t cell = numbers.emplace_back(number_of(step.cell));
    const std::size_t source = number_of(step.source);
    if (cell != 0 && source != 0) joined.unite(cell, source);
  }

  const auto move_shared = [&](auto& from, auto& to, auto number_at) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < from.size(); ++i)
      joined.first_of(number_at(i)) == 0 ? to.push_back(from[i]) : void(from[kept++] = from[i]);
    from.resize(kept);
  };
  CutTrail shared;
  move_shared(trail.steps, shared.steps, [&](std::size_t i) { return numbers[i]; });
  move_shared(trail.lowered, shared.lowered, [](std::size_t i) { return i + 1; });
  return shared;
}

Records gather_cuts(CutTrail& trail, const Options& options, Extent terrain) {
  Records records;
  if (trail.lowered.empty()) return records;
  const std::size_t columns = terrain.columns;
  // A pit may lie one row beyond the lowered cells.
  const std::size_t top = std::max<std::size_t>(trail.lowered.front().cell / columns, 1) - 1;
  const std::size_t end = std::min(trail.lowered.back().cell / columns + 2, terrain.rows);
  const std::vector<CellShape> shapes = options.units.cells(top, end - top);
  const CutForest forest(trail, columns, options.is_downward());
  const std::vector<CutStep>& steps = trail.steps;

  std::vector<Cut>& cuts = records.cuts;
  std::vector<std::size_t> last_steps;  // By cut.
  std::vector<std::uint32_t> id_of_root(steps.size());
  records.ids.resize(trail.lowered.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (forest.cell_set_by(i) == CutForest::none) continue;
    std::uint32_t& id = id_of_root[forest.root(i)];
    if (id == 0) {
      last_steps.emplace_back();
      id = last_steps.size();
    }
    last_steps[id - 1] = i;
  }
  // Counting the cuts first spares their list from growing, which would take twice its memory.
  cuts.resize(last_steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const std::size_t lowered = forest.cell_set_by(i);
    if (lowered == CutForest::none) continue;
    const auto [cell, depth] = trail.lowered[lowered];
    const double area = shapes[cell / columns - top].area;
    Cut& cut = cuts[(records.ids[lowered] = id_of_root[forest.root(i)]) - 1];
    ++cut.cells;
    cut.max_depth = std::max(cut.max_depth, depth);
    cut.volume += depth * area;
    cut.area += area;
  }

  const StepLengths lengths(shapes, columns, 1);
  const Units& units = options.units;
  std::vector<Cell> upstream;
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    const CutStep& first = steps[forest.root(last_steps[i])];
    upstream.clear();
    for (std::size_t step = last_steps[i]; step != CutForest::none; step = forest.parent(step))
      upstream.push_back(steps[step].cell);
    upstream.push_back(first.source);
    Cut& cut = cuts[i];
    cut.line.assign(upstream.rbegin(), upstream.rend());
    cut.length = length_of(cut.line, lengths, top * columns, columns);
    cut.pit_height = first.source_height * units.scale + units.offset;
    cut.max_depth *= std::abs(units.scale);
    cut.volume *= std::abs(units.scale) * units.z_factor;
    cut.is_channel = first.is_channel();
  }
  release(trail.steps);
  return records;
}

void spread_ids(std::span<const LoweredCell> lowered, std::span<const std::uint32_t> ids,
                const Window& place, std::size_t columns, std::span<std::uint32_t> grid) {
  for (std::size_t i = 0; i < lowered.size(); ++i) {
    const Cell cell = lowered[i].cell;
    grid[(cell / columns - place.top) * place.columns + cell % columns - place.left] = ids[i];
  }
}

}  // namespace spillpoint::terrain
