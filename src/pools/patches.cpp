#include "pools/patches.hpp"

#include <algorithm>

#include "ground/changes.hpp"

namespace spillpoint::terrain {
namespace {

constexpr std::uint8_t is_raised = mark::pit;

Runs raised_runs(const Ground& ground, ConstCells result) {
  Runs runs;
  std::array<double, tile_columns> heights;
  std::array<double, tile_columns> changes;
  std::array<std::uint8_t, tile_columns> flags;
  each_strip({0, 0, result.rows, result.columns}, [&](const Window& strip) {
    read_changes(ground.part(strip), result.part(strip), heights.data(), changes.data());
    for (std::size_t i = 0; i < strip.columns; ++i) flags[i] = changes[i] > 0;
    add_runs(runs, strip.top, strip.left, std::span(flags).first(strip.columns));
  });
  return runs;
}

}  // namespace

void RaisedPatch::absorb(const RaisedPatch& other) {
  if (std::pair(other.bed, other.lowest) < std::pair(bed, lowest)) {
    bed = other.bed;
    level = other.level;
    lowest = other.lowest;
  }
  spill = std::min(spill, other.spill);
  first = std::min(first, other.first);
  cells += other.cells;
  max_depth = std::max(max_depth, other.max_depth);
  area += other.area;
  volume += other.volume;
}

RaisedPatches::RaisedPatches(const Ground& ground, ConstCells result, const ClosedCells& closed,
                             std::size_t ring, const Window& place, std::size_t columns)
    : ground_(ground),
      result_(result),
      ring_(ring),
      place_(place),
      columns_(columns),
      runs_(raised_runs(ground, result)),
      parts_(connected_parts(runs_, ground.options.connectivity,
                             ground.options.wrap ? result.columns : 0)),
      marks_(mark_outlets(ground, closed, 0, result.columns, arena_)) {
  for (const Run& run : runs_) {
    for (std::size_t i = run.begin; i < run.end; ++i) marks_.grid(run.row, i) |= is_raised;
  }
  if (ring == 0) return;
  // Only its own block can tell whether a cell of the ring is a spill point.
  each_rim_cell(result.extent(), [&](std::size_t row, std::size_t column) {
    marks_.grid(row, column) |= mark::unknown;
  });
}

Value RaisedPatches::upward(ConstCells cells, Cell cell) const {
  const Value value = value_at(cells, cell / cells.columns, cell % cells.columns);
  return ground_.options.is_downward() ? -value : value;
}

void RaisedPatches::consider_spill_point(Cell cell, SpillPoint& best) const {
  if (marks_.has(cell, is_raised | mark::unknown | mark::missing)) return;
  const Value height = upward(result_, cell);
  if (best.height < height) return;
  bool leads_on = marks_.has(cell, mark::outlet);
  marks_.each_neighbour(
      cell, [&](Cell next, unsigned) { leads_on = leads_on || upward(result_, next) < height; });
  best = std::min(best,
                  {height, !leads_on, in_terrain(cell / result_.columns, cell % result_.columns)});
}

void RaisedPatches::measure_run(const Run& run, double cell_area, RaisedPatch& patch) const {
  patch.first = std::min(patch.first, in_terrain(run.row, run.begin));
  patch.cells += run.end - run.begin;
  std::array<double, tile_columns> heights;
  std::array<double, tile_columns> depths;
  const double sign = ground_.options.is_downward() ? -1 : 1;
  each_strip(run.window(), [&](const Window& strip) {
    read_changes(ground_.part(strip), result_.part(strip), heights.data(), depths.data());
    for (std::size_t i = 0; i < strip.columns; ++i) {
      const Cell cell = run.row * result_.columns + strip.left + i;
      // Two 64-bit integers can differ and still be the same double.
      if (sign * heights[i] <= static_cast<double>(patch.bed) &&
          upward(ground_.cells, cell) < patch.bed) {
        patch.bed = upward(ground_.cells, cell);
        patch.level = upward(result_, cell);
        patch.lowest = in_terrain(run.row, strip.left + i);
      }
      patch.max_depth = std::max(patch.max_depth, depths[i]);
      patch.area += cell_area;
      patch.volume += depths[i] * cell_area;
      marks_.each_neighbour(cell, [&](Cell next, unsigned) {
        if (!marks_.has(next, is_raised)) consider_spill_point(next, patch.spill);
      });
    }
  });
}

std::vector<RaisedPatch> RaisedPatches::measure() const {
  std::vector<RaisedPatch> patches(parts_.count);
  const std::vector<CellShape> shapes = ground_.options.units.cells(0, result_.rows);
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    if (i % 1024 == 0) allow_interruption();
    measure_run(runs_[i], shapes[runs_[i].row].area, patches[parts_.of_run[i]]);
  }
  return patches;
}

std::vector<RaisedPatches::RimCell> RaisedPatches::rim() const {
  std::vector<RimCell> cells;
  each_rim_cell(place_.extent(), [&](std::size_t row, std::size_t column) {
    RimCell& cell = cells.emplace_back();
    row += ring_;
    column += ring_;
    consider_spill_point(row * result_.columns + column, cell.spill);
    if ((marks_.grid(row, column) & is_raised) == 0) return;
    const auto run =
        std::ranges::upper_bound(runs_, std::pair(row, column), {},
                                 [](const Run& one) { return std::pair(one.row, one.end); });
    cell.patch = parts_.of_run[run - runs_.begin()] + 1;
  });
  return cells;
}

std::vector<std::uint32_t> RaisedPatches::ids(std::span<const std::uint32_t> by_patch) const {
  std::vector<std::uint32_t> ids(place_.cells());
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    const auto [row, begin, end] = runs_[i];
    std::fill_n(&ids[(row - ring_) * place_.columns + begin - ring_], end - begin,
                by_patch[parts_.of_run[i]]);
  }
  return ids;
}

PoolList rank_patches(const std::vector<RaisedPatch>& patches, const Options& options,
                      std::vector<std::uint32_t>& ids) {
  const Units& units = options.units;
  const auto as_pool = [&](const RaisedPatch& patch) -> Pool {
    const Value level = options.is_downward() ? -patch.level : patch.level;
    return {.cells = patch.cells,
            .level = (static_cast<double>(level) + 0.0) * units.scale + units.offset,
            .max_depth = patch.max_depth * std::abs(units.scale),
            .area = static_cast<double>(patch.area),
            .volume = static_cast<double>(patch.volume) * (std::abs(units.scale) * units.z_factor),
            .lowest = patch.lowest,
            .spill = patch.spill.cell};
  };
  PoolList list;
  // Patches of equal volume are listed in row order.
  std::vector<std::tuple<double, Cell, std::size_t>> order;
  for (std::size_t i = 0; i < patches.size(); ++i) {
    if (patches[i].cells == 0) continue;
    const Pool pool = as_pool(patches[i]);
    if (meets(options.query.limits, pool.max_depth, pool.area, pool.volume)) {
      order.emplace_back(-pool.volume, patches[i].first, i);
    } else {
      list.left_out.add(pool.volume);
    }
  }
  std::ranges::sort(order);
  ids.assign(patches.size(), 0);
  list.pools.reserve(order.size());
  for (const auto& [volume, first, i] : order) {
    list.pools.push_back(RankedPool::of(as_pool(patches[i]), first));
    ids[i] = list.pools.size();
  }
  return list;
}

Records find_raised_patches(const Ground& ground, ConstCells result, const ClosedCells& closed) {
  const RaisedPatches patches(ground, result, closed, 0, {0, 0, result.rows, result.columns},
                              result.columns);
  std::vector<std::uint32_t> ids;
  const PoolList list = rank_patches(patches.measure(), ground.options, ids);
  Records records;
  records.pools.resize(list.pools.size());
  std::ranges::transform(list.pools, records.pools.begin(), &RankedPool::record);
  records.left_out = list.left_out;
  if (ground.options.query.wants_ids) records.ids = patches.ids(ids);
  return records;
}

}  // namespace spillpoint::terrain
