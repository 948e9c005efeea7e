#include "pools/listing.hpp"

#include <algorithm>
#include <cmath>

#include "support/arena.hpp"

namespace spillpoint::terrain {
namespace {

/// A pool with all that is inside it.
struct Contents {
  double volume = 0;
  double max_depth = 0;
  WetGround wet;
  Node deepest = outside;  // The leaf with the lowest bottom.
  bool is_full = false;
};

/// Calls `visit(pool, contents)` for each pool in order. The contents are kept only until their
/// parent's are known, since those of all pools would take as much memory as the records.
template <typename Visit>
void each_contents(const PoolTree& tree, const Water& water,
                   const std::function<WetGround(Node)>& when_full, Visit visit) {
  const auto bottom = [&](Node leaf) {
    return std::pair(tree.nests[leaf].floor, tree.bottom_cells[leaf]);
  };
  std::vector<Contents> children;
  std::size_t partial = 0;
  for (Node pool = 1; pool < tree.size(); ++pool) {
    Contents own = {water.held[pool], 0, {}, pool, water.level[pool] == tree.nests[pool].spill};
    if (!tree.is_leaf(pool)) {
      const Contents& one = children.end()[-2];
      const Contents& other = children.back();
      own.volume += one.volume + other.volume;
      own.max_depth = std::max(one.max_depth, other.max_depth);
      own.wet = {one.wet.cells + other.wet.cells, one.wet.area + other.wet.area};
      own.deepest = bottom(one.deepest) < bottom(other.deepest) ? one.deepest : other.deepest;
      children.resize(children.size() - 2);
    }
    if (water.has_own_water(tree, pool)) {
      const bool is_partial =
          partial < water.partly_full.size() && water.partly_full[partial] == pool;
      own.wet = is_partial ? water.wet[partial++] : when_full(pool);
      own.is_full = !is_partial;
      own.max_depth = water.level[pool] - tree.nests[own.deepest].floor;
    }
    visit(pool, own);
    if (tree.nests[pool].parent != outside) children.push_back(own);
  }
}

/// Returns, for each pool, the one whose spill pass its water really leaves by. Two full pools at
/// one level spill into each other, but only the merge's own pass leads on.
std::vector<Node> find_ways_out(const PoolTree& tree, const std::vector<bool>& is_full) {
  std::vector<Node> ways(tree.size());
  for (Node pool = tree.size(); pool-- > 1;) {
    const Node parent = tree.nests[pool].parent;
    const bool passes_on = parent != outside && !tree.has_layer(parent) && is_full[parent] &&
                           tree.contains(pool, tree.nests[ways[parent]].exit);
    ways[pool] = passes_on ? ways[parent] : pool;
  }
  return ways;
}

/// Returns, for each pool, the outermost one around it that has water of its own, if any.
std::vector<Node> find_bodies(const PoolTree& tree, const Water& water) {
  std::vector<Node> bodies(tree.size());
  for (Node pool = tree.size(); pool-- > 1;) {
    const Node around = bodies[tree.nests[pool].parent];
    bodies[pool] = around == outside && water.has_own_water(tree, pool) ? pool : around;
  }
  return bodies;
}

/// Returns what left each body of water. The spill passes link the leaves into one tree. So the
/// flow over a pass is the rain on one side of it, less what stays there. The leaves are taken off
/// the ends of that tree, each knowing its one remaining neighbour from the exclusive or of them
/// all.
std::vector<double> find_overflows(const PoolTree& tree, const Water& water) {
  const std::vector<Node> bodies = find_bodies(tree, water);
  std::vector<double> surplus(tree.size());
  for (Node leaf = 0; leaf < tree.size(); ++leaf) surplus[leaf] = water.caught(tree, leaf);
  std::vector<Node> degrees(tree.size());
  std::vector<Node> neighbours(tree.size());
  for (Node pool = 1; pool < tree.size(); ++pool) {
    const PoolTree::Nest& nest = tree.nests[pool];
    surplus[nest.exit] -= water.held[pool];
    if (nest.parent != outside && nest.parent != pool + 1) continue;  // Siblings share their pass.
    for (const auto& [leaf, across] : {std::pair(nest.exit, nest.entry), {nest.entry, nest.exit}}) {
      ++degrees[leaf];
      neighbours[leaf] ^= across;
    }
  }
  std::vector<double> overflows(tree.size());
  for (Node start = 1; start < tree.size(); ++start) {
    for (Node leaf = start; leaf != outside && degrees[leaf] == 1; leaf = neighbours[leaf]) {
      const Node across = neighbours[leaf];
      if (bodies[leaf] != bodies[across])
        overflows[bodies[surplus[leaf] > 0 ? leaf : across]] += std::abs(surplus[leaf]);
      surplus[across] += surplus[leaf];
      neighbours[across] ^= leaf;
      --degrees[across];
      degrees[leaf] = 0;
    }
  }
  // What seems to leave a pool that is not full is only rounding.
  for (const Node pool : water.partly_full) overflows[pool] = 0;
  return overflows;
}

/// Sets where each listed pool spills to. Pools that are not listed pass their water on.
void link_downstream(const PoolTree& tree, const std::vector<Node>& ways_out, Listing& listing) {
  std::vector<bool> holds_listed(tree.size());
  for (Node pool : listing.nodes) {
    for (; pool != outside && !holds_listed[pool]; pool = tree.nests[pool].parent)
      holds_listed[pool] = true;
  }
  const auto across = [&](Node pool) { return tree.nests[ways_out[pool]].entry; };

  constexpr std::uint32_t unknown = UINT32_MAX;
  std::vector<std::uint32_t> reached = listing.ids;
  std::replace(reached.begin() + 1, reached.end(), 0U, unknown);
  std::vector<Node> path;
  const auto follow = [&](Node pool) {
    for (path.clear(); reached[pool] == unknown;) {
      reached[path.emplace_back(pool)] = 0;  // A way that comes round to itself leads to none.
      const Node parent = tree.nests[pool].parent;
      pool = parent != outside && !holds_listed[parent] ? parent : across(pool);
    }
    for (const Node passed : path) reached[passed] = reached[pool];
    return reached[pool];
  };
  for (std::uint32_t id = 1; id <= listing.pools.size(); ++id) {
    // If the water comes straight back, the pool and its unlisted sibling go on as one.
    Node pool = listing.nodes[id - 1];
    while (pool != outside && follow(across(pool)) == id) pool = tree.nests[pool].parent;
    listing.pools[id - 1].spills_to = pool == outside ? 0 : follow(across(pool));
  }
}

std::vector<Pool> blank_records(std::size_t count) {
  std::vector<Pool> pools;
  pools.reserve(count);
  ask_for_huge_pages(pools.data(), count * sizeof(Pool));
  pools.resize(count);
  return pools;
}

/// Returns a record for each of `nodes`, with only the amounts that a rain adds.
std::vector<Pool> start_rain_records(const PoolTree& tree, const Water& water,
                                     const RealUnits& units, const std::vector<Node>& nodes) {
  const auto of_listed = [&](std::span<const double> by_pool) {
    std::vector<double> column(nodes.size());
    std::ranges::transform(nodes, column.begin(), [&](Node pool) { return by_pool[pool]; });
    return column;
  };
  // These two need much memory for a while, so they are found before the records take theirs.
  std::vector<double> full_at = of_listed(find_filling_rains(tree, nullptr));
  std::vector<double> overflows = of_listed(find_overflows(tree, water));
  auto pools = blank_records(nodes.size());
  for (std::size_t i = 0; i < pools.size(); ++i) {
    pools[i].full_at = full_at[i] * units.depth();
    pools[i].overflow = overflows[i] * units.volume();
  }
  release(full_at);
  release(overflows);
  const auto set = [&](double Pool::*column, std::span<const double> by_pool, double unit) {
    for (std::size_t i = 0; i < pools.size(); ++i) pools[i].*column = by_pool[nodes[i]] * unit;
  };
  set(&Pool::capacity, tree.totals(tree.room), units.volume());
  set(&Pool::catchment_area, tree.totals(tree.catchment), units.area);
  return pools;
}

/// Chooses and numbers the pools to be listed, and notes for every pool whether it is full.
Listing rank_pools(const PoolTree& tree, const Water& water,
                   const std::function<WetGround(Node)>& when_full, const RealUnits& units,
                   bool is_nested, const Limits& limits, std::vector<bool>& is_full) {
  std::vector<bool> is_candidate(tree.size());
  std::vector<bool> is_inner(tree.size());  // It lies inside a candidate.
  for (Node pool = tree.size(); pool-- > 1;) {
    const Node parent = tree.nests[pool].parent;
    is_inner[pool] = is_candidate[parent] || is_inner[parent];
    is_candidate[pool] =
        is_nested ? tree.has_layer(pool) : !is_inner[pool] && water.has_own_water(tree, pool);
  }

  struct Ranked {
    double volume;
    Cell lowest;
    Node pool;
  };
  std::vector<Ranked> ranked;
  Listing listing;
  each_contents(tree, water, when_full, [&](Node pool, const Contents& own) {
    is_full[pool] = own.is_full;
    if (!is_candidate[pool]) return;
    const double volume = own.volume * units.volume();
    if (meets(limits, own.max_depth * units.depth(), own.wet.area * units.area, volume)) {
      ranked.push_back({volume, tree.bottom_cells[own.deepest], pool});
    } else {
      listing.left_out.add(is_inner[pool] ? 0 : volume);
    }
  });
  std::ranges::sort(ranked, [](const Ranked& one, const Ranked& other) {
    if (one.volume != other.volume) return one.volume > other.volume;
    return std::pair(one.lowest, other.pool) < std::pair(other.lowest, one.pool);
  });

  listing.nodes.resize(ranked.size());
  std::ranges::transform(ranked, listing.nodes.begin(), &Ranked::pool);
  listing.ids.resize(tree.size());
  for (std::uint32_t id = 0; const Node pool : listing.nodes) listing.ids[pool] = ++id;
  for (Node pool = tree.size(); pool-- > 1;) {
    if (listing.ids[pool] == 0) listing.ids[pool] = listing.ids[tree.nests[pool].parent];
  }
  return listing;
}

}  // namespace

Listing list_pools(const PoolTree& tree, const Water& water,
                   const std::function<WetGround(Node)>& when_full, const RealUnits& units,
                   bool is_nested, const Limits& limits) {
  std::vector<bool> is_full(tree.size());
  Listing listing = rank_pools(tree, water, when_full, units, is_nested, limits, is_full);
  listing.pools = water.is_from_rain ? start_rain_records(tree, water, units, listing.nodes)
                                     : blank_records(listing.nodes.size());
  const std::vector<Node> ways_out = find_ways_out(tree, is_full);
  each_contents(tree, water, when_full, [&](Node pool, const Contents& own) {
    const std::uint32_t around = listing.ids[tree.nests[pool].parent];
    if (listing.ids[pool] == around) return;  // It is not listed.
    Pool& record = listing.pools[listing.ids[pool] - 1];
    record.cells = own.wet.cells;
    record.level = water.has_own_water(tree, pool) ? units.level(water.level[pool]) : NAN;
    record.max_depth = own.max_depth * units.depth();
    record.area = own.wet.area * units.area;
    record.volume = own.volume * units.volume();
    record.lowest = tree.bottom_cells[own.deepest];
    record.spill = tree.spill_cells[ways_out[pool]];
    record.parent = around;
  });
  if (water.is_from_rain) link_downstream(tree, ways_out, listing);
  return listing;
}

std::vector<CurvePoint> trace_curves(const PoolTree& tree, const Listing& listing,
                                     const AddWidenings& add, const RealUnits& units,
                                     bool is_nested) {
  const LongVector<double> capacities = tree.totals(tree.room);
  std::vector<CurvePoint> points;
  std::vector<Widening> widenings;
  for (std::uint32_t id = 1; id <= listing.nodes.size(); ++id) {
    const Node pool = listing.nodes[id - 1];
    const PoolTree::Nest& nest = tree.nests[pool];
    widenings.clear();
    add(is_nested ? pool : nest.first, pool, widenings);
    std::erase_if(widenings, [&](const Widening& one) { return one.level >= nest.spill; });
    std::ranges::stable_sort(widenings, {}, &Widening::level);
    widenings.push_back({nest.spill, 0, 0});

    FineSum area;
    FineSum rate;
    FineSum volume;
    if (is_nested && !tree.is_leaf(pool)) {
      for (const Node child : tree.children(pool)) volume += capacities[child];
    }
    for (std::size_t i = 0; i < widenings.size(); ++i) {
      const double rise = i == 0 ? 0 : gap(widenings[i].level, widenings[i - 1].level);
      if (rise > 0) {
        const double widening = static_cast<double>(rate) * rise;
        volume += (static_cast<double>(area) + widening / 2) * rise;
        area += widening;
      }
      area += widenings[i].area;
      rate += widenings[i].rate;
      if (i + 1 < widenings.size() && widenings[i + 1].level == widenings[i].level) continue;
      points.push_back({id, units.level(widenings[i].level), static_cast<double>(area) * units.area,
                        static_cast<double>(volume) * units.volume()});
    }
    // Only a rain sets the capacity. Without one, the pool is full.
    const Pool& record = listing.pools[id - 1];
    points.back().volume = record.capacity > 0 ? record.capacity : record.volume;
  }
  return points;
}

}  // namespace spillpoint::terrain
