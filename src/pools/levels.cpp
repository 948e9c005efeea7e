#include "pools/levels.hpp"

#include <algorithm>

#include "fill/packets.hpp"
#include "pools/chosen.hpp"
#include "support/arena.hpp"
#include "support/threads.hpp"

namespace spillpoint::terrain {
namespace {

/// The water in a pool's own layer, in the steps of its gauge.
ExactSum steps_held(const PoolTree& tree, const Water& water, Node pool) {
  return std::max<ExactSum>(Gauge(tree.nests[pool]).many_steps(water.held[pool]), 1);
}

}  // namespace

LevelSearch::LevelSearch(const PoolTree& tree, const std::vector<Bed>& beds, Water& water,
                         std::uint64_t budget, unsigned threads)
    : budget_(budget) {
  reserve_long(open_, water.partly_full.size(), threads);
  for (std::uint32_t number = 0; number < water.partly_full.size(); ++number) {
    const Node pool = water.partly_full[number];
    const Sums below = under_children(tree, beds, pool);
    const Open open = {below, 0, beds[pool].cells - below.cells, pool, number, 0, 62, 0};
    if (beds[pool].is_level != 0) {
      settle(tree, open, {open.cells, beds[pool].area - below.area, 0}, {}, {}, water);
    } else {
      open_.push_back(open);
    }
  }
  plan_round(tree, threads);
}

void LevelSearch::plan_round(const PoolTree& tree, unsigned threads) {
  std::uint64_t all_cells = 0;
  for (const Open& open : open_) all_cells += open.cells;
  const std::uint64_t share =
      all_cells <= budget_ ? all_cells : std::max<std::uint64_t>(budget_ / open_.size(), 8);
  // A bin is as large as two listed cells.
  const int bin_bits = std::min<int>(std::bit_width(share / 4), 16);
  std::array<std::uint64_t, 2> sizes = {};
  open_over_ = long_vector<std::uint32_t>(open_.empty() ? 0 : tree.size(), threads);
  next_.clear();
  reserve_long(next_, open_.size(), threads);
  for (std::uint32_t i = 0; Open & open : open_) {
    open.bin_bits = open.cells <= share ? 0 : std::min<int>(bin_bits, open.width);
    std::uint64_t& size = sizes[open.bin_bits > 0];
    open.start = size;
    next_.push_back(size);
    size += open.bin_bits > 0 ? std::uint64_t{1} << open.bin_bits : open.cells;
    std::fill(&open_over_[tree.nests[open.pool].first], &open_over_[open.pool] + 1, ++i);
  }
  listed_ = long_vector<LayerCell>(sizes[0], threads);
  bins_ = std::vector<Sums>(sizes[1]);
}

Tally LevelSearch::tally(const PoolTree& tree, const LabelledTile& tile) const {
  // Each look-up has its own loop, so that the loads of many labels can overlap.
  std::vector<std::uint32_t> overs(tile.leaves.size());
  std::ranges::transform(tile.leaves, overs.begin(), [&](Node leaf) { return open_over_[leaf]; });
  if (std::ranges::max(overs) == 0) return {};
  std::vector<Node> pools(overs.size());
  std::ranges::transform(overs, pools.begin(), [&](std::uint32_t over) {
    return open_[over - (over != 0)].pool * (over != 0);  // The outside's layer holds no height.
  });
  std::vector<std::array<double, 2>> ranges(pools.size());
  std::ranges::transform(pools, ranges.begin(), [&](Node pool) {
    return std::array{tree.nests[pool].floor, tree.nests[pool].spill};
  });
  Tally tally;
  std::array<double, tile_columns> heights;
  const Label* labels = tile.labels;
  for (std::size_t row = 0; row < tile.place.rows; ++row, labels += tile.place.columns) {
    read_heights(tile.ground, row, heights.data());
    const ChosenColumns inside(tile.place.columns, [&](std::size_t i) {
      return (heights[i] >= ranges[labels[i]][0]) & (heights[i] < ranges[labels[i]][1]);
    });
    for (const std::size_t i : inside) {
      const std::uint32_t index = overs[labels[i]] - 1;
      const Open& open = open_[index];
      const auto [floor, spill] = ranges[labels[i]];
      LayerCell cell = {index, static_cast<std::uint32_t>(tile.place.top + row),
                        Gauge(spill - floor).steps(heights[i] - floor)};
      const auto above = static_cast<std::uint64_t>(cell.height - open.low);
      if (above >> open.width != 0) continue;
      if (open.bin_bits > 0) cell.slot = open.start + (above >> (open.width - open.bin_bits));
      (open.bin_bits > 0 ? tally.cells : tally.listed).push_back(cell);
    }
  }
  return tally;
}

void LevelSearch::add(const Tally& tally, const Weights& weights) {
  tally.add_to(bins_, weights);
  constexpr std::size_t ahead = 16;
  for (std::size_t i = 0; i < tally.listed.size(); ++i) {
    if (i + ahead < tally.listed.size()) __builtin_prefetch(&next_[tally.listed[i + ahead].slot]);
    if (i + ahead / 2 < tally.listed.size())
      __builtin_prefetch(listed_.data() + next_[tally.listed[i + ahead / 2].slot]);
    const LayerCell& cell = tally.listed[i];
    if (next_[cell.slot] == open_[cell.slot].start + open_[cell.slot].cells) throw GroundChanged();
    listed_[next_[cell.slot]++] = cell;
  }
}

bool LevelSearch::narrow(Open& open, ExactSum volume, Sums& inside) const {
  open.width -= open.bin_bits;
  const std::int64_t step = std::int64_t{1} << open.width;
  const std::span<const Sums> bins = std::span(bins_).subspan(open.start, 1 << open.bin_bits);
  for (std::size_t bin = 0;; ++bin, open.low += step) {
    inside = bins[bin];
    Sums through = open.below;
    through += inside;
    if (bin + 1 == bins.size() || through.volume_to(open.low + step) >= volume) break;
    open.below = through;
  }
  open.cells = inside.cells;
  return inside.moment == ExactSum{inside.area} * static_cast<std::uint64_t>(open.low);
}

/// The level lies above `open.low`, where `level_cells` are. `cells` may lie higher.
void LevelSearch::settle(const PoolTree& tree, const Open& open, const Sums& level_cells,
                         std::span<LayerCell> cells, const Weights& weights, Water& water) {
  const ExactSum volume = steps_held(tree, water, open.pool);
  Sums known = open.below;
  known += level_cells;
  std::int64_t level = 0;
  for (std::size_t before = SIZE_MAX; cells.size() < before;) {
    Sums wet = known;
    for (const LayerCell& cell : cells) wet.add(cell, weights);
    if (wet.area == 0) throw GroundChanged();
    level =
        static_cast<std::int64_t>(std::min((volume + wet.moment) / wet.area, ExactSum{1} << 62));
    before = cells.size();
    cells = cells.first(
        keep_if(cells.data(), before, [&](const LayerCell& cell) { return cell.height <= level; }));
  }
  Sums wet = level > open.low ? known : open.below;
  for (const LayerCell& cell : cells) {
    if (cell.height < level) wet.add(cell, weights);
  }
  const PoolTree::Nest& layer = tree.nests[open.pool];
  water.level[open.pool] = std::min(layer.floor + Gauge(layer).amount(level), layer.spill);
  water.wet[open.number] = {wet.cells, static_cast<double>(wet.area)};
}

void LevelSearch::end_round(const PoolTree& tree, const Weights& weights, Water& water,
                            unsigned threads) {
  run_ranges(threads, open_.size(), [&](std::size_t first, std::size_t end) {
    for (Open& open : std::span(open_).subspan(first, end - first)) {
      Sums inside;
      if (open.bin_bits > 0 && !narrow(open, steps_held(tree, water, open.pool), inside)) continue;
      const auto cells = open.bin_bits > 0 ? std::span<LayerCell>()
                                           : std::span(listed_).subspan(open.start, open.cells);
      settle(tree, open, inside, cells, weights, water);
      open.pool = outside;
    }
  });
  std::erase_if(open_, [](const Open& open) { return open.pool == outside; });
  release(listed_);
  release(bins_);
  plan_round(tree, threads);
}

}  // namespace spillpoint::terrain
