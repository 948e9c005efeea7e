#include "pools/layers.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "pools/chosen.hpp"
#include "support/radix_sort.hpp"

namespace spillpoint::terrain {
namespace {

/// Returns the first pool after `low` in its chain that spills above a height, as `last` does. The
/// steps double, so it takes O(log n) time for one that is n pools on. Bentley and Yao 1976.
Node next_spilling_above(const PoolTree& tree, Node low, Node last, double height) {
  const auto is_covered = [&](const PoolTree::Nest& nest) { return height >= nest.spill; };
  std::size_t step = 1;
  for (; low + step < last && is_covered(tree.nests[low + step]); step *= 2) low += step;
  const PoolTree::Nest* const nests = tree.nests.data();
  return std::partition_point(nests + low + 1, nests + std::min<std::size_t>(low + step, last),
                              is_covered) -
         nests;
}

}  // namespace

Weights Weights::of(const Units& units, Extent terrain) {
  double least = HUGE_VAL;
  double most = 0;
  for (std::size_t row = 0; row < terrain.rows; ++row) {
    least = std::min(least, units.cell(row).area);
    most = std::max(most, units.cell(row).area);
  }
  if (least >= most) return {most, {}};
  Weights weights = {std::ldexp(1, std::ilogb(most) + std::bit_width(terrain.cells()) - 62), {}};
  for (std::size_t row = 0; row < terrain.rows; ++row)
    weights.by_row.push_back(std::max(std::llround(units.cell(row).area / weights.unit), 1LL));
  return weights;
}

void Tally::absorb(Tally other, const Weights& weights) {
  std::vector<LayerCell> spare(other.cells.size());
  const std::size_t known = summed.size();
  for (const LayerCell& cell : radix_sort(std::span(other.cells), std::span(spare),
                                          [](const LayerCell& one) { return one.slot; })) {
    if (summed.size() == known || summed.back().slot != cell.slot)
      summed.push_back({cell.slot, {}});
    summed.back().sums.add(cell, weights);
  }
  summed.insert(summed.end(), other.summed.begin(), other.summed.end());
  listed.insert(listed.end(), other.listed.begin(), other.listed.end());
}

void Tally::add_to(std::span<Sums> slots, const Weights& weights) const {
  constexpr std::size_t ahead = 24;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i + ahead < cells.size()) __builtin_prefetch(&slots[cells[i + ahead].slot]);
    slots[cells[i].slot].add(cells[i], weights);
  }
  for (const Summed& one : summed) slots[one.slot] += one.sums;
}

/// The height is not above the chain's top. If either is infinite, it falls in the first bucket.
inline Node LayerIndex::Chain::bucket(double height) const {
  // The second limit is taken in integers, for which the compiler makes no branch.
  const auto share = static_cast<std::int64_t>(std::min(0x1p32, (top - height) * buckets_a_height));
  return std::max<std::int64_t>(count - 1 - share, 0);
}

LayerIndex::LayerIndex(const PoolTree& tree, unsigned threads)
    : chain_of_(tree.size()), buckets_(tree.size()) {
  const std::span<const Node> leaves = tree.leaves;
  run_ranges(threads, tree.size(), [&](Node first, Node end) {
    Node chain = std::ranges::lower_bound(leaves, first) - leaves.begin() - 1;
    for (Node pool = first; pool < end; ++pool) chain_of_[pool] = chain += tree.is_leaf(pool);
  });
  chains_ = make_each(threads, leaves.size(), [&](std::size_t i) {
    const Node count = (i + 1 < leaves.size() ? leaves[i + 1] : tree.size()) - leaves[i];
    const PoolTree::Nest& last = tree.nests[leaves[i] + count - 1];
    const double scale = count / (last.spill - tree.nests[leaves[i]].spill);
    const auto buckets_a_height = static_cast<float>(scale < FLT_MAX ? scale : 0);
    return Chain{last.spill, 0, buckets_a_height, leaves[i], count, chain_of_[last.parent]};
  });
  run_ranges(threads, chains_.size(), [&](Node first, Node end) {
    for (Node i = end; i-- > first;) {
      // The brim of a later chain is known only if it is in this range.
      Node outer = chains_[i].next == outside ? i : chains_[i].next;
      while (outer >= end && chains_[outer].next != outside) outer = chains_[outer].next;
      chains_[i].brim = outer == i || outer >= end ? chains_[outer].top : chains_[outer].brim;
    }
  });
  run_ranges(threads, tree.size(), [&](Node first, Node end) {
    for (Node pool = first; pool < end; ++pool) {
      const Chain& chain = chains_[chain_of_[pool]];
      const bool is_top = pool + 1 == chain.first + chain.count;
      const Node last = is_top ? pool : chain.first + chain.bucket(tree.nests[pool].spill);
      Node bucket = chain.first;
      if (pool > chain.first) bucket += chain.bucket(tree.nests[pool - 1].spill) + 1;
      for (; bucket <= last; ++bucket) buckets_[bucket] = pool;
    }
  });
}

/// Each stage goes through all of a row's cells before the next, so that their loads can overlap.
void LayerIndex::find(const PoolTree& tree, const LabelledTile& tile,
                      const std::function<void(std::size_t, std::span<const Found>)>& visit) const {
  std::vector<double> brims(tile.leaves.size());
  std::vector<Node> own_chains(tile.leaves.size());
  for (std::size_t label = 0; label < brims.size(); ++label)
    brims[label] = chains_[own_chains[label] = chain_of_[tile.leaves[label]]].brim;
  std::array<double, tile_columns> heights;
  std::array<Found, tile_columns> cells;
  for (std::size_t row = 0; row < tile.place.rows; ++row) {
    const Label* const labels = tile.read_row(row, heights.data());
    const ChosenColumns covered(tile.place.columns,
                                [&](std::size_t i) { return heights[i] < brims[labels[i]]; });
    const std::size_t count = covered.size();
    // Until the last stage, `pool` holds a chain.
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint32_t column = covered[i];
      cells[i] = {heights[column], own_chains[labels[column]], column};
    }
    // Most cells climb no more than twice, which they all try without a branch.
    const auto must_climb = [&](std::size_t i) {
      return cells[i].height >= chains_[cells[i].pool].top;
    };
    for (int turn = 0; turn < 2; ++turn) {
      for (std::size_t i = 0; i < count; ++i)
        cells[i].pool += (chains_[cells[i].pool].next - cells[i].pool) & -Node{must_climb(i)};
    }
    for (const std::size_t i : ChosenColumns(count, must_climb)) {
      while (must_climb(i)) cells[i].pool = chains_[cells[i].pool].next;
    }
    std::array<Node, tile_columns> ends;
    for (std::size_t i = 0; i < count; ++i) {
      const Chain& chain = chains_[cells[i].pool];
      ends[i] = chain.first + chain.count - 1;
      cells[i].pool = chain.first + chain.bucket(cells[i].height);
      __builtin_prefetch(&buckets_[cells[i].pool]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      cells[i].pool = buckets_[cells[i].pool];
      __builtin_prefetch(&tree.nests[cells[i].pool]);
    }
    // Most cells belong to one of their bucket's first three pools.
    const auto is_above = [&](std::size_t i) {
      return cells[i].height >= tree.nests[cells[i].pool].spill;
    };
    for (int turn = 0; turn < 2; ++turn) {
      for (std::size_t i = 0; i < count; ++i) cells[i].pool += is_above(i);
    }
    for (const std::size_t i : ChosenColumns(count, is_above))
      cells[i].pool = next_spilling_above(tree, cells[i].pool, ends[i], cells[i].height);
    visit(row, std::span(cells).first(count));
  }
}

double largest_runoff(GridView<const double> runoff, const Window& place) {
  double largest = 0;
  for (std::size_t row = 0; row < runoff.rows(); ++row) {
    for (std::size_t i = 0; i < runoff.columns(); ++i) {
      const double rain = runoff(row, i);
      // A huge value, such as 1e20, is an undeclared nodata value. Rain is summed in steps that
      // are sized by the largest value, so it would round all the real rain to 0.
      if (rain < 0 || rain >= 1e9) throw BadRunoff(place.top + row, place.left + i);
      largest = std::max(largest, rain);
    }
  }
  return largest;
}

Tally tally_catchments(const LabelledTile& tile, const Weights& weights, Gauge gauge) {
  const GridView<const double> runoff = tile.ground.runoff;
  std::vector<std::uint64_t> areas(tile.leaves.size());
  std::vector<ExactSum> rains(runoff.empty() ? 0 : areas.size());
  const Label* labels = tile.labels;
  for (std::size_t row = 0; row < tile.place.rows; ++row, labels += tile.place.columns) {
    const std::uint64_t weight = weights[tile.place.top + row];
    // Neighbours mostly share a label, and one sum would wait for the last. Far cells do not.
    const std::size_t quarter = tile.place.columns / 4;
    for (std::size_t i = 0; i < quarter; ++i) {
      for (const std::size_t part : {0, 1, 2, 3}) areas[labels[part * quarter + i]] += weight;
    }
    for (std::size_t i = 4 * quarter; i < tile.place.columns; ++i) areas[labels[i]] += weight;
    if (areas[outside] == 0 && runoff.empty()) continue;  // A missing cell would have that label.
    const auto missing = tile.ground.missing_in_row(row);
    std::uint16_t count = 0;
    for (const std::uint8_t flag : missing) count += flag;
    areas[outside] -= count * weight;
    for (std::size_t i = 0; i < runoff.columns(); ++i)
      rains[labels[i]] += missing[i] != 0 ? 0 : ExactSum{weight} * gauge.steps(runoff(row, i));
  }
  Tally tally;
  tally.summed.reserve(areas.size());
  for (std::size_t label = 0; label < areas.size(); ++label) {
    if (areas[label] > 0)
      tally.summed.push_back(
          {tile.leaves[label], {0, areas[label], rains.empty() ? 0 : rains[label]}});
  }
  return tally;
}

Tally tally_layers(const LabelledTile& tile, const PoolTree& tree, const LayerIndex& index) {
  Tally tally;
  tally.cells.resize(tile.place.cells());
  LayerCell* next = tally.cells.data();
  index.find(tree, tile, [&](std::size_t row, std::span<const LayerIndex::Found> cells) {
    LayerCell* const found = std::exchange(next, next + cells.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const PoolTree::Nest& layer = tree.nests[cells[i].pool];
      found[i].slot = cells[i].pool;
      found[i].row = tile.place.top + row;
      found[i].height = Gauge(layer).steps(cells[i].height - layer.floor);
    }
  });
  tally.cells.resize(next - tally.cells.data());
  return tally;
}

/// The pools inside another have neighbouring numbers, so its bed is a difference of running
/// totals.
LongVector<Bed> measure_rooms(PoolTree& tree, LongVector<Sums> layers, unsigned threads) {
  // Each layer's cells and area become those of its range so far. Its moment stays its own.
  const RangeTotals<Sums> ranges(threads, tree.size(), [&](Node first, Node end) {
    Sums running;
    for (Node pool = first; pool < end; ++pool) {
      layers[pool].cells = running.cells += layers[pool].cells;
      layers[pool].area = running.area += layers[pool].area;
    }
    return running;
  });
  const auto total_to = [&](Node pool) { return Sums(ranges.before(pool)) += layers[pool]; };
  LongVector<Bed> beds(tree.size());
  tree.room.resize(tree.size());
  run_ranges(threads, tree.size(), [&](Node first, Node end) {
    for (Node pool = first; pool < end; ++pool) {
      const PoolTree::Nest& nest = tree.nests[pool];
      const Sums before = total_to(nest.first - (pool != outside));
      const Sums through = total_to(pool);
      const Sums all = {through.cells - before.cells, through.area - before.area, through.moment};
      beds[pool] = {all.cells, all.area, all.moment == 0};
      const double thickness = tree.has_layer(pool) ? nest.spill - nest.floor : 0;
      const Gauge gauge(thickness);
      tree.room[pool] = thickness == 0 || std::isinf(thickness)
                            ? thickness
                            : gauge.amount(all.volume_to(gauge.steps(thickness)));
    }
  });
  return beds;
}

}  // namespace spillpoint::terrain
