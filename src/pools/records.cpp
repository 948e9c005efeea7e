#include "pools/records.hpp"

#include <algorithm>
#include <numeric>

namespace spillpoint::terrain {
namespace {

/// Reads a grid's cells as heights that count upward.
struct UpwardHeights {
  ConstCells cells;
  bool is_downward;

  [[nodiscard]] Value turned(Value value) const { return is_downward ? -value : value; }
  Value operator()(Cell cell) const {
    return turned(value_at(cells, cell / cells.columns, cell % cells.columns));
  }
};

double real_height(Value stored, const Units& units) {
  return static_cast<double>(stored) * units.scale + units.offset;
}

template <typename Record>
void rank(std::vector<Record>& list, const Limits& limits, Records& records) {
  std::vector<std::size_t> order(list.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    if constexpr (std::is_same_v<Record, Cut>) {
      return std::pair(-list[i].volume, list[i].line[1]);
    } else {
      return -list[i].volume;
    }
  });
  std::vector<Record> kept;
  std::vector<std::uint32_t> new_ids(list.size() + 1);
  for (const std::size_t i : order) {
    if (meets(limits, list[i].max_depth, list[i].area, list[i].volume)) {
      kept.push_back(std::move(list[i]));
      new_ids[i + 1] = kept.size();
    } else {
      records.left_out = {records.left_out.count + 1, records.left_out.volume + list[i].volume};
    }
  }
  list = std::move(kept);
  for (std::uint32_t& id : records.ids) id = new_ids[id];
}

/// The steps of a carve as a forest, in which each tree is one cut. Keeps references to its
/// arguments, which must outlive it.
class CutForest {
 public:
  static constexpr std::size_t none = SIZE_MAX;

  CutForest(std::span<const CutStep> steps, const UpwardHeights& uncut, const UpwardHeights& carved)
      : steps_(steps), carved_(carved), latest_(carved.cells.extent().cells(), none) {
    for (std::size_t i = 0; i < steps.size(); ++i) {
      // A cell that an option raised may still be above its ground. It then acts as a pit.
      const Cell source = steps[i].source;
      std::size_t parent =
          carved(source) < uncut(source) ? lowest_step_on(source, height(i)) : none;
      if (parent != none && steps[parent].is_channel != steps[i].is_channel) parent = none;
      links_.push_back({parent, parent == none ? i : links_[parent].root,
                        std::exchange(latest_[steps[i].cell], i)});
    }
  }

  /// A step continues the one that gave its source its height. With no such step it begins a cut.
  [[nodiscard]] std::size_t parent(std::size_t step) const { return links_[step].parent; }
  [[nodiscard]] std::size_t root(std::size_t step) const { return links_[step].root; }
  [[nodiscard]] Value height(std::size_t step) const { return carved_.turned(steps_[step].height); }

  /// Returns the lowest step that left a cell at `least` or higher, and the latest of equals.
  [[nodiscard]] std::size_t lowest_step_on(Cell cell, Value least = -HUGE_VALL) const {
    std::size_t found = none;
    for (std::size_t step = latest_[cell]; step != none; step = links_[step].earlier) {
      if (height(step) >= least && (found == none || height(step) < height(found))) found = step;
    }
    return found;
  }

 private:
  struct Links {
    std::size_t parent;
    std::size_t root;
    std::size_t earlier;  // The previous step on the same cell.
  };

  std::span<const CutStep> steps_;
  const UpwardHeights& carved_;
  std::vector<std::size_t> latest_;  // By cell.
  std::vector<Links> links_;
};

double length_of(std::span<const Cell> line, const StepLengths& lengths, std::size_t columns) {
  double length = 0;
  for (std::size_t i = 1; i < line.size(); ++i) {
    const auto [from, to] = std::pair(line[i - 1], line[i]);
    const StepLengths::Row& steps = lengths.from(from);
    length += std::hypot((from % columns != to % columns) * steps[0],
                         gap(from / columns, to / columns) * steps[to > from ? 2 : 3]);
  }
  return length;
}

}  // namespace

void rank_records(Records& records, const Limits& limits) {
  records.cuts.empty() ? rank(records.pools, limits, records) : rank(records.cuts, limits, records);
}

Records find_cuts(const Ground& ground, ConstCells result, std::span<const CutStep> steps) {
  const Options& options = ground.options;
  const UpwardHeights uncut = {ground.cells, options.is_downward()};
  const UpwardHeights carved = {result, options.is_downward()};
  const std::vector<CellShape> shapes = options.units.cells(0, result.rows);
  const CutForest forest(steps, uncut, carved);

  // While the cuts are gathered, each line holds only the last step so far.
  Records records;
  std::vector<Cut>& cuts = records.cuts;
  records.ids.resize(options.query.wants_ids ? result.extent().cells() : 0);
  std::vector<std::size_t> cut_of_root(steps.size(), CutForest::none);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Cell cell = steps[i].cell;
    if (forest.lowest_step_on(cell) != i || !(carved(cell) < uncut(cell))) continue;
    std::size_t& number = cut_of_root[forest.root(i)];
    number = std::min(number, cuts.size());
    Cut& cut = number == cuts.size() ? cuts.emplace_back() : cuts[number];
    const auto depth = static_cast<double>(result.type.gap(uncut(cell), carved(cell)));
    ++cut.cells;
    cut.max_depth = std::max(cut.max_depth, depth);
    cut.volume += depth * shapes[cell / result.columns].area;
    cut.area += shapes[cell / result.columns].area;
    cut.line.assign(1, i);
    cut.is_channel = steps[i].is_channel != 0;
    if (!records.ids.empty()) records.ids[cell] = number + 1;
  }

  const StepLengths lengths(shapes, result.columns, 1);
  for (Cut& cut : cuts) {
    const std::size_t last = std::exchange(cut.line, {}).front();
    for (std::size_t step = last; step != CutForest::none; step = forest.parent(step))
      cut.line.push_back(steps[step].cell);
    const Cell pit = steps[forest.root(last)].source;
    cut.line.push_back(pit);
    std::ranges::reverse(cut.line);
    cut.length = length_of(cut.line, lengths, result.columns);
    // A deeper cut may have lowered the pit since, and under a slope the first step is below it.
    cut.pit_height = real_height(
        carved.turned(std::max(forest.height(forest.root(last)), carved(pit))), options.units);
    cut.max_depth *= std::abs(options.units.scale);
    cut.volume *= std::abs(options.units.scale) * options.units.z_factor;
  }
  rank_records(records, options.query.limits);
  return records;
}

}  // namespace spillpoint::terrain
