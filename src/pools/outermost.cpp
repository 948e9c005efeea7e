#include "pools/outermost.hpp"

#include <algorithm>
#include <tuple>

#include "pools/chosen.hpp"
#include "support/union_find.hpp"

namespace spillpoint::terrain {
namespace {

/// Keeps the passes for which `edit(index, pass)` is true, with their feet. It may change them.
template <typename Edit>
void keep_passes(Catchments& catchments, Edit edit) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < catchments.passes.size(); ++i) {
    CatchmentPass pass = catchments.passes[i];
    const bool is_kept = edit(i, pass);
    catchments.passes[kept] = pass;
    catchments.feet[kept] = catchments.feet[i];
    kept += is_kept;
  }
  catchments.passes.resize(kept);
  catchments.feet.resize(kept);
}

}  // namespace

CatchmentWater& CatchmentWater::operator+=(const CatchmentWater& other) {
  cells += other.cells;
  area += other.area;
  volume += other.volume;
  level = std::max(level, other.level);
  return *this;
}

OutermostPools::OutermostPools(std::vector<TileCatchments> parts, const Window& place,
                               Extent terrain, const Options& options, const Weights& weights)
    : place_(place),
      terrain_(terrain),
      options_(options),
      weights_(weights),
      found_(seams_.connect(std::move(parts), place, terrain, options, &rim_)),
      water_(make_copies<CatchmentWater>(options.threads, found_.bottoms.size())) {}

void OutermostPools::add_water(const LabelledTile& tile, const Ground& ground, ConstCells filled,
                               GridView<std::uint32_t> wet) {
  std::vector<CatchmentWater> by_label(tile.leaves.size());
  const Ground surface = {filled, ground.missing, {}, options_};
  std::array<double, tile_columns> heights;
  std::array<double, tile_columns> levels;
  for (std::size_t row = 0; row < tile.place.rows; ++row) {
    read_heights(ground, row, heights.data());
    read_heights(surface, row, levels.data());
    const Label* const labels = tile.labels + row * tile.place.columns;
    const std::uint64_t weight = weights_[tile.place.top + row];
    const ChosenColumns covered(tile.place.columns,
                                [&](std::size_t i) { return heights[i] < levels[i]; });
    for (const std::size_t i : covered) {
      by_label[labels[i]].add(heights[i], levels[i], weight);
      if (!wet.empty()) wet(row, i) = tile.leaves[labels[i]];
    }
  }
  const std::lock_guard lock(mutex_);
  for (std::size_t label = 0; label < by_label.size(); ++label) {
    if (by_label[label].cells > 0) water_[tile.leaves[label]] += by_label[label];
  }
}

void OutermostPools::add_water(const Window& block, std::span<const CatchmentWater> water) {
  const std::span<const Node> catchments = seams_.leaves_of(block).last(water.size());
  for (std::size_t i = 0; i < water.size(); ++i) water_[catchments[i]] = water[i];
}

/// The first catchment of each pool gets all its water and its lowest bottom.
void OutermostPools::unite_drowned() {
  numbers_ = make_each(options_.threads, water_.size(), [](Node own) { return own; });
  for (const CatchmentPass& pass : found_.passes) {
    // The pass lies on its first catchment, whose level is therefore known if it is under water.
    if (pass.height >= water_[pass.one].level) continue;
    const Node one = find_root(numbers_, pass.one);
    const Node other = find_root(numbers_, pass.other);
    numbers_[std::max(one, other)] = std::min(one, other);
  }
  for (Node own = 0; own < numbers_.size(); ++own) {
    const Node first = numbers_[own] = numbers_[numbers_[own]];
    if (first == own) continue;
    water_[first] += std::exchange(water_[own], {});
    Bottom& lowest = found_.bottoms[first];
    const Bottom& bottom = found_.bottoms[own];
    if (std::tie(bottom.height, bottom.cell) < std::tie(lowest.height, lowest.cell))
      lowest = bottom;
  }
  keep_passes(found_, [&](std::size_t, CatchmentPass& pass) {
    for (Node* const side : {&pass.one, &pass.other}) {
      const Node first = numbers_[*side];
      // Dry ground drains from its bottom. That of a ring cell is unknown, and counts as infinite.
      const double level =
          water_[first].cells > 0 ? water_[first].level : found_.bottoms[first].height;
      *side = level < pass.height ? outside : first;
    }
    return pass.one != pass.other;
  });
}

/// The passes form a forest. A branch that holds nothing of the rim has only one way out, whatever
/// lies in other blocks. Such branches are taken off from their ends, and the rest is crossing.
/// Each catchment knows its last pass from the exclusive or of them all.
std::vector<bool> OutermostPools::find_crossing(std::vector<bool>& is_crossing_pass) const {
  std::vector<bool> is_crossing(numbers_.size());
  for (Node own = 0; own < first_bottom_label(place_); ++own) is_crossing[numbers_[own]] = true;
  for (const Node own : rim_) is_crossing[numbers_[own]] = true;
  std::vector<Node> degrees(numbers_.size());
  std::vector<Node> passes(numbers_.size());
  for (Node i = 0; i < found_.passes.size(); ++i) {
    for (const Node side : {found_.passes[i].one, found_.passes[i].other}) {
      ++degrees[side];
      passes[side] ^= i;
    }
  }
  is_crossing_pass.assign(found_.passes.size(), true);
  for (Node start = 0; start < degrees.size(); ++start) {
    for (Node end = start; !is_crossing[end] && degrees[end] == 1;) {
      const Node pass = passes[end];
      is_crossing_pass[pass] = false;
      degrees[end] = 0;
      end ^= found_.passes[pass].one ^ found_.passes[pass].other;
      --degrees[end];
      passes[end] ^= pass;
    }
  }
  for (Node own = 0; own < degrees.size(); ++own) {
    if (degrees[own] > 0) is_crossing[own] = true;
  }
  return is_crossing;
}

CrossingCatchments OutermostPools::take_crossing() {
  unite_drowned();
  drop_idle_passes(found_, numbers_.size());
  std::vector<bool> is_crossing_pass;
  const std::vector<bool> is_crossing = find_crossing(is_crossing_pass);

  // The outside and the dry ring cells keep their labels. The others follow as bottoms.
  CrossingCatchments crossing = {{place_, {}, {}}, {}};
  Catchments& passed_on = crossing.described.found;
  const Node first_bottom = first_bottom_label(place_);
  crossing_.resize(numbers_.size());
  for (Node own = 0; own < numbers_.size(); ++own) {
    if (is_crossing[own] && (own >= first_bottom || water_[own].cells > 0)) {
      passed_on.bottoms.push_back(found_.bottoms[own]);
      crossing.water.push_back(water_[own]);
      crossing_[own] = crossing.water.size();
    }
    crossing_[own] = crossing_[numbers_[own]];
  }
  const auto label = [&](Node own) {
    return crossing_[own] == 0 ? own : first_bottom + crossing_[own] - 1;
  };
  for (const Node own : rim_) crossing.described.rim.push_back(label(own));
  // A pass below any water ties each wet ring cell to its pool.
  for (Node own = 0; own < first_bottom; ++own) {
    if (crossing_[own] == 0) continue;
    passed_on.passes.push_back({-HUGE_VAL, 0, label(own), own});
    passed_on.feet.push_back({});
  }

  std::ranges::sort(found_.onward);
  const auto last = [&](Cell foot) { return last_foot(foot, found_.onward); };
  for (const auto& [cell, foot] : found_.onward) {
    if (is_on_rim(place_.extent(), cell / terrain_.columns - place_.top,
                  cell % terrain_.columns - place_.left))
      passed_on.onward.push_back({cell, last(foot)});
  }
  keep_passes(found_, [&](std::size_t i, CatchmentPass& pass) {
    if (is_crossing_pass[i]) {
      passed_on.passes.push_back({pass.height, pass.order, label(pass.one), label(pass.other)});
      passed_on.feet.push_back({last(found_.feet[i][0]), last(found_.feet[i][1])});
    }
    for (Node* const side : {&pass.one, &pass.other}) *side = is_crossing[*side] ? outside : *side;
    return !is_crossing_pass[i];
  });
  return crossing;
}

Listing OutermostPools::list() {
  if (numbers_.empty()) unite_drowned();
  const unsigned threads = options_.threads;
  PoolTree tree = PoolTree::build(std::move(found_), numbers_, threads);
  tree.room = make_copies<double>(threads, tree.size());
  auto beds = make_copies<WetGround>(threads, tree.size());
  run_ranges(threads, water_.size(), [&](Node first, Node end) {
    for (Node own = first; own < end; ++own) {
      const CatchmentWater& water = water_[own];
      if (water.cells == 0 || numbers_[own] == outside) continue;
      tree.room[numbers_[own]] = static_cast<double>(water.volume);
      beds[numbers_[own]] = {water.cells, static_cast<double>(water.area)};
    }
  });
  release(water_);
  Listing listing = list_pools(
      tree, Water::brimming(tree), [&](Node leaf) { return beds[leaf]; },
      real_units(options_, weights_), false, options_.query.limits);
  if (!options_.query.wants_ids) return listing;
  for (Node own = 0; own < numbers_.size(); ++own) {
    const bool is_crossing = !crossing_.empty() && crossing_[own] != 0;
    numbers_[own] =
        is_crossing ? listing.pools.size() + crossing_[own] : listing.ids[numbers_[own]];
  }
  return listing;
}

/// A sum of layers rounds differently from a sum of depths. So the whole tree measures its
/// outermost pools in the same way as the pruned one, and both give the same list.
Water TerrainPools::brimming_outermost() const {
  Water water = Water::brimming(tree());
  const LongVector<double> surfaces = water.surfaces(tree());
  auto volumes = make_copies<FineSum>(ground_.options.threads, tree().size());
  std::mutex mutex;
  block_.each_tile(survey_.seams, [&](const LabelledTile& tile) {
    std::vector<CatchmentWater> by_label(tile.leaves.size());
    std::array<double, tile_columns> heights;
    for (std::size_t row = 0; row < tile.place.rows; ++row) {
      const Label* const labels = tile.read_row(row, heights.data());
      for (std::size_t i = 0; i < tile.place.columns; ++i) {
        if (const double surface = surfaces[tile.leaves[labels[i]]]; heights[i] < surface)
          by_label[labels[i]].add(heights[i], surface, survey_.weights[tile.place.top + row]);
      }
    }
    const std::lock_guard lock(mutex);
    for (std::size_t label = 0; label < by_label.size(); ++label)
      volumes[tile.leaves[label]] += by_label[label].volume;
  });
  volumes = tree().totals(std::move(volumes));
  std::ranges::fill(water.held, 0);
  for (Node pool = tree().size() - 1; pool != outside; --pool) {
    if (!tree().has_layer(pool)) continue;
    water.held[pool] = static_cast<double>(volumes[pool]);
    pool = tree().nests[pool].first;
  }
  return water;
}

}  // namespace spillpoint::terrain
