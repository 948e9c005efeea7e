#include "pools/levels.hpp"

#include <algorithm>

#include "fill/packets.hpp"
#include "pools/chosen.hpp"

namespace spillpoint::terrain {
namespace {

/// The water in a pool's own layer, in the steps of its gauge.
ExactSum steps_held(const PoolTree& tree, const Water& water, Node pool) {
  return std::max<ExactSum>(Gauge(tree.nests[pool]).many_steps(water.held[pool]), 1);
}

/// The partly full pools lie at uneven steps in the tree, which the processor does not foresee. So
/// a loop over `count` of them fetches what the one at this index will need.
std::size_t soon_after(std::size_t index, std::size_t count) {
  return std::min(index + 16, count - 1);
}

}  // namespace

/// The level lies above `open.low`, where `level_cells` are. `cells` may lie higher.
[[gnu::always_inline]] inline void LevelSearch::settle(const PoolTree& tree, const Open& open,
                                                       const Sums& below, const Sums& level_cells,
                                                       std::span<LayerCell> cells,
                                                       const Weights& weights, Water& water) {
  const ExactSum volume = steps_held(tree, water, open.pool);
  Sums known = below;
  known += level_cells;
  Sums under = known;
  for (const LayerCell& cell : cells) under.add(cell, weights);
  if (under.area == 0) throw GroundChanged();
  // `level_by_area` is the water's level times the wet area. Each cell's height is multiplied by
  // that area too, which spares a division in every turn.
  ExactSum level_by_area = 0;
  for (std::size_t before = SIZE_MAX; cells.size() < before;) {
    level_by_area = volume + under.moment;
    const std::uint64_t area = under.area;
    before = cells.size();
    std::size_t kept = 0;
    under = known;
    for (const LayerCell cell : cells) {
      const bool is_wet = ExactSum{area} * static_cast<std::uint64_t>(cell.height) <= level_by_area;
      const std::uint64_t weight = weights[cell.row] & -std::uint64_t{is_wet};
      under.area += weight;
      under.moment += ExactSum{weight} * static_cast<std::uint64_t>(cell.height);
      cells[kept] = cell;
      kept += is_wet;
    }
    cells = cells.first(kept);
  }
  const auto level =
      static_cast<std::int64_t>(std::min(level_by_area / under.area, ExactSum{1} << 62));
  Sums wet = level > open.low ? known : below;
  for (const LayerCell& cell : cells) {
    if (cell.height < level) wet.add(cell, weights);
  }
  const PoolTree::Nest& layer = tree.nests[open.pool];
  water.level[open.pool] = std::min(layer.floor + Gauge(layer).amount(level), layer.spill);
  water.wet[open.number] = {wet.cells, static_cast<double>(wet.area)};
}

LevelSearch::LevelSearch(const PoolTree& tree, std::span<const Bed> beds, Water& water,
                         std::uint64_t budget, unsigned threads)
    : budget_(budget) {
  const auto start = [&](std::uint32_t number) {
    const Node soon = water.partly_full[soon_after(number, water.partly_full.size())];
    __builtin_prefetch(&tree.nests[soon]);
    __builtin_prefetch(&beds[soon]);
    __builtin_prefetch(&water.held[soon]);
    const Node pool = water.partly_full[number];
    const Sums below = under_children(tree, beds, pool);
    // The water would stand highest if it covered only the children, or only one cell of a leaf.
    const ExactSum volume = steps_held(tree, water, pool);
    const int volume_bits =
        volume >> 64 == 0 ? std::bit_width(static_cast<std::uint64_t>(volume)) : 128;
    const int width = volume_bits - static_cast<int>(std::bit_width(below.area >> 1));
    return Open{0,    beds[pool].cells - below.cells,
                pool, number,
                0,    static_cast<std::uint64_t>(std::clamp(width, 1, 62)),
                0};
  };
  const auto stays_open = [&](std::uint32_t number) {
    __builtin_prefetch(&beds[water.partly_full[soon_after(number, water.partly_full.size())]]);
    const Bed& bed = beds[water.partly_full[number]];
    if (bed.is_level == 0) return true;
    const Open open = start(number);
    const Sums below = under_children(tree, beds, open.pool);
    settle(tree, open, below, {open.cells, bed.area - below.area, 0}, {}, {}, water);
    return false;
  };
  open_ = make_chosen(threads, water.partly_full.size(), stays_open, start);
  plan_round(tree, water, threads);
}

void LevelSearch::plan_round(const PoolTree& tree, const Water& water, unsigned threads) {
  const auto totals = [&](auto amount) {
    return RangeTotals<std::uint64_t>(threads, open_.size(), [&](Node first, Node end) {
      std::uint64_t sum = 0;
      for (Open& open : std::span(open_).subspan(first, end - first)) sum += amount(open);
      return sum;
    });
  };
  auto listed = totals([](const Open& open) { return open.cells; });
  RangeTotals<std::uint64_t> binned(1, open_.size(), [](Node, Node) { return 0; });
  if (listed.all() > budget_) {
    const std::uint64_t share = std::max<std::uint64_t>(budget_ / open_.size(), 8);
    // A bin is as large as two listed cells.
    const int bin_bits = std::min<int>(std::bit_width(share / 4), 16);
    binned = totals([&](Open& open) {
      open.bin_bits = open.cells <= share ? 0 : std::min<int>(bin_bits, open.width);
      return open.bin_bits > 0 ? std::uint64_t{1} << open.bin_bits : 0;
    });
    listed = totals([](const Open& open) { return open.bin_bits > 0 ? 0 : open.cells; });
  }
  open_over_ = make_copies<std::uint32_t>(threads, open_.empty() ? 0 : tree.size());
  next_ = LongVector<std::uint64_t>(open_.size());
  // No partly full pool lies inside another, so the ranges write apart.
  run_ranges(threads, open_.size(), [&](Node first, Node end) {
    std::array<std::uint64_t, 2> sizes = {listed.before(first), binned.before(first)};
    for (Node i = first; i < end; ++i) {
      __builtin_prefetch(&tree.nests[open_[soon_after(i, end)].pool]);
      Open& open = open_[i];
      std::uint64_t& size = sizes[open.bin_bits > 0];
      open.start = next_[i] = size;
      size += open.bin_bits > 0 ? std::uint64_t{1} << open.bin_bits : open.cells;
      std::fill(&open_over_[tree.nests[open.pool].first], &open_over_[open.pool] + 1, i + 1);
    }
  });
  listed_ = make_copies<LayerCell>(threads, listed.all());
  bins_ = make_copies<Sums>(threads, binned.all());
  if (!bins_.empty() && passed_.empty())
    passed_ = make_copies<Sums>(threads, water.partly_full.size());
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
  std::vector<double> floors(pools.size());
  std::vector<double> spills(pools.size());
  for (std::size_t label = 0; label < pools.size(); ++label) {
    floors[label] = tree.nests[pools[label]].floor;
    spills[label] = tree.nests[pools[label]].spill;
  }
  Tally tally;
  std::array<double, tile_columns> heights;
  for (std::size_t row = 0; row < tile.place.rows; ++row) {
    const Label* const labels = tile.read_row(row, heights.data());
    const ChosenColumns inside(tile.place.columns,
                               [&](std::size_t i) { return heights[i] < spills[labels[i]]; });
    std::array<std::array<LayerCell, tile_columns>, 2> found;  // The listed, and the binned.
    std::array<std::size_t, 2> counts = {};
    for (const std::size_t i : inside) {
      const std::uint32_t index = overs[labels[i]] - 1;
      const Open& open = open_[index];
      const double floor = floors[labels[i]];
      const bool has_bins = open.bin_bits > 0;
      LayerCell& cell = found[has_bins][counts[has_bins]];
      cell.height = Gauge(spills[labels[i]] - floor).steps(std::abs(heights[i] - floor));
      const auto above = static_cast<std::uint64_t>(cell.height - open.low);
      cell.slot = has_bins ? open.start + (above >> (open.width - open.bin_bits)) : index;
      cell.row = tile.place.top + row;
      // A cell below the floor belongs to a child.
      counts[has_bins] += (heights[i] >= floor) & (above >> open.width == 0);
    }
    tally.listed.insert(tally.listed.end(), found[0].begin(), found[0].begin() + counts[0]);
    tally.cells.insert(tally.cells.end(), found[1].begin(), found[1].begin() + counts[1]);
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

bool LevelSearch::narrow(Open& open, ExactSum volume, Sums& below, Sums& inside) {
  open.width -= open.bin_bits;
  const std::int64_t step = std::int64_t{1} << open.width;
  const std::span<const Sums> bins = std::span(bins_).subspan(open.start, 1 << open.bin_bits);
  for (std::size_t bin = 0;; ++bin, open.low += step) {
    inside = bins[bin];
    Sums through = below;
    through += inside;
    if (bin + 1 == bins.size() || through.volume_to(open.low + step) >= volume) break;
    below = through;
    passed_[open.number] += inside;
  }
  open.cells = inside.cells;
  return inside.moment == ExactSum{inside.area} * static_cast<std::uint64_t>(open.low);
}

void LevelSearch::end_round(const PoolTree& tree, std::span<const Bed> beds, const Weights& weights,
                            Water& water, unsigned threads) {
  const auto stays_open = [&](std::size_t i) {
    const Node soon = open_[soon_after(i, open_.size())].pool;
    __builtin_prefetch(&tree.nests[soon]);
    __builtin_prefetch(&water.held[soon]);
    __builtin_prefetch(&water.level[soon]);
    Open& open = open_[i];
    Sums below = under_children(tree, beds, open.pool);
    if (!passed_.empty()) below += passed_[open.number];
    Sums inside;
    if (open.bin_bits > 0 && !narrow(open, steps_held(tree, water, open.pool), below, inside))
      return true;
    const auto cells = open.bin_bits > 0
                           ? std::span<LayerCell>()
                           : std::span(listed_).subspan(open.start, next_[i] - open.start);
    settle(tree, open, below, inside, cells, weights, water);
    return false;
  };
  open_ = make_chosen(threads, open_.size(), stays_open, [&](std::size_t i) {
    open_[i].bin_bits = 0;
    return open_[i];
  });
  release(listed_);
  release(bins_);
  plan_round(tree, water, threads);
}

}  // namespace spillpoint::terrain
