#include "pools/layers.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "pools/chosen.hpp"
#include "support/arena.hpp"
#include "support/radix_sort.hpp"
#include "support/threads.hpp"

namespace spillpoint::terrain {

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

inline Node LayerIndex::Chain::bucket(double height) const {
  const double share = (height - base) * buckets_a_height;
  return static_cast<Node>(std::min<double>(share > 0 ? share : 0, count - 1));
}

LayerIndex::LayerIndex(const PoolTree& tree)
    : chain_of_(long_vector<Node>(tree.size())), buckets_(long_vector<Node>(tree.size())) {
  std::size_t leaves = 0;
  for (Node pool = 0; pool < tree.size(); ++pool) leaves += tree.is_leaf(pool);
  reserve_long(chains_, leaves);
  for (Node pool = 0; pool < tree.size(); ++pool) {
    if (tree.is_leaf(pool)) chains_.push_back({0, 0, tree.nests[pool].spill, 0, pool, 0, 0});
    ++chains_.back().count;
    chain_of_[pool] = chains_.size() - 1;
  }
  for (std::size_t i = chains_.size(); i-- > 0;) {
    Chain& chain = chains_[i];
    const PoolTree::Nest& last = tree.nests[chain.first + chain.count - 1];
    chain.top = last.spill;
    chain.next = chain_of_[last.parent];
    chain.brim = last.parent == outside ? chain.top : chains_[chain.next].brim;
    const double scale = chain.count / (chain.top - chain.base);
    chain.buckets_a_height = std::isfinite(scale) ? scale : 0;
    const Node end = chain.first + chain.count - 1;
    for (Node bucket = 0, pool = chain.first; bucket < chain.count; ++bucket) {
      while (pool < end && chain.bucket(tree.nests[pool].spill) < bucket) ++pool;
      buckets_[chain.first + bucket] = pool;
    }
  }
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
  std::array<std::uint8_t, tile_columns> climbing;
  const Label* labels = tile.labels;
  for (std::size_t row = 0; row < tile.place.rows; ++row, labels += tile.place.columns) {
    read_heights(tile.ground, row, heights.data());
    const ChosenColumns covered(tile.place.columns,
                                [&](std::size_t i) { return heights[i] < brims[labels[i]]; });
    const std::size_t count = covered.size();
    // Until the last stage, `pool` holds a chain.
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint32_t column = covered[i];
      cells[i] = {heights[column], own_chains[labels[column]], column};
      climbing[i] = i;
    }
    for (std::size_t left = count; left > 0;) {
      left = keep_if(climbing.data(), left,
                     [&](std::size_t i) { return cells[i].height >= chains_[cells[i].pool].top; });
      for (const std::size_t i : std::span(climbing).first(left))
        cells[i].pool = chains_[cells[i].pool].next;
    }
    std::array<Node, tile_columns> ends;
    for (std::size_t i = 0; i < count; ++i) {
      const Chain& chain = chains_[cells[i].pool];
      const Node bucket = chain.bucket(cells[i].height);
      cells[i].pool = chain.first + bucket;
      ends[i] = chain.first + chain.count - 1;
      __builtin_prefetch(&buckets_[cells[i].pool]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      const Node bucket = cells[i].pool;
      const Node next = buckets_[std::min(bucket + 1, ends[i])];
      cells[i].pool = buckets_[bucket];
      ends[i] = bucket < ends[i] ? next : bucket;
      climbing[i] = i;
      __builtin_prefetch(&tree.nests[cells[i].pool]);
    }
    // The layer is between `pool` and its end. Each turn halves that range.
    for (std::size_t left = count; left > 0;) {
      left = keep_if(climbing.data(), left, [&](std::size_t i) { return cells[i].pool < ends[i]; });
      for (const std::size_t i : std::span(climbing).first(left)) {
        const Node middle = cells[i].pool + (ends[i] - cells[i].pool) / 2;
        const Node is_above = -Node{cells[i].height >= tree.nests[middle].spill};
        cells[i].pool += (middle + 1 - cells[i].pool) & is_above;
        ends[i] -= (ends[i] - middle) & ~is_above;
      }
    }
    visit(row, std::span(cells).first(count));
  }
}

double largest_runoff(GridView<const double> runoff, const Window& place) {
  double largest = 0;
  for (std::size_t row = 0; row < runoff.rows(); ++row) {
    for (std::size_t i = 0; i < runoff.columns(); ++i) {
      const double rain = runoff(row, i);
      if (rain < 0 || std::isinf(rain)) throw BadRunoff(place.top + row, place.left + i);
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
  tally.cells.reserve(tile.place.cells());
  index.find(tree, tile, [&](std::size_t row, std::span<const LayerIndex::Found> cells) {
    std::array<LayerCell, tile_columns> found;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const PoolTree::Nest& layer = tree.nests[cells[i].pool];
      found[i].slot = cells[i].pool;
      found[i].row = tile.place.top + row;
      found[i].height = Gauge(layer).steps(cells[i].height - layer.floor);
    }
    tally.cells.insert(tally.cells.end(), found.begin(), found.begin() + cells.size());
  });
  return tally;
}

Sums under_children(const PoolTree& tree, const std::vector<Bed>& beds, Node pool) {
  if (tree.is_leaf(pool)) return {};
  const auto [one, other] = tree.children(pool);
  return {beds[one].cells + beds[other].cells, std::uint64_t{beds[one].area} + beds[other].area, 0};
}

std::vector<Bed> measure_rooms(PoolTree& tree, const std::vector<Sums>& layers, unsigned threads) {
  auto beds = long_vector<Bed>(tree.size(), threads);
  for (Node pool = 1; pool < tree.size(); ++pool) {
    Sums all = under_children(tree, beds, pool);
    all += layers[pool];
    beds[pool] = {all.cells, all.area, all.moment == 0};
  }
  tree.room = long_vector<double>(tree.size(), threads);
  run_ranges(threads, tree.size(), [&](std::size_t first, std::size_t end) {
    for (Node pool = first; pool < end; ++pool) {
      if (!tree.has_layer(pool)) continue;
      const Sums all = {beds[pool].cells, beds[pool].area, layers[pool].moment};
      const double thickness = tree.nests[pool].spill - tree.nests[pool].floor;
      const Gauge gauge(thickness);
      tree.room[pool] =
          std::isinf(thickness) ? thickness : gauge.amount(all.volume_to(gauge.steps(thickness)));
    }
  });
  return beds;
}

}  // namespace spillpoint::terrain
