#include "pools/listing.hpp"

#include <algorithm>
#include <cmath>

#include "support/sums.hpp"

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

std::vector<Contents> find_contents(const PoolTree& tree, const Water& water,
                                    const std::function<WetGround(Node)>& when_full) {
  std::vector<Contents> all(tree.size());
  const auto bottom = [&](Node leaf) {
    return std::pair(tree.nests[leaf].floor, tree.bottom_cells[leaf]);
  };
  std::size_t partial = 0;
  for (Node pool = 1; pool < tree.size(); ++pool) {
    Contents& own = all[pool];
    own = {water.held[pool], 0, {}, pool, water.level[pool] == tree.nests[pool].spill};
    if (!tree.is_leaf(pool)) {
      const Contents& one = all[tree.children(pool)[0]];
      const Contents& other = all[tree.children(pool)[1]];
      own.volume += one.volume + other.volume;
      own.max_depth = std::max(one.max_depth, other.max_depth);
      own.wet = {one.wet.cells + other.wet.cells, one.wet.area + other.wet.area};
      own.deepest = bottom(one.deepest) < bottom(other.deepest) ? one.deepest : other.deepest;
    }
    if (!water.has_own_water(tree, pool)) continue;
    const bool is_partial =
        partial < water.partly_full.size() && water.partly_full[partial] == pool;
    own.wet = is_partial ? water.wet[partial++] : when_full(pool);
    own.is_full = !is_partial;
    own.max_depth = water.level[pool] - tree.nests[own.deepest].floor;
  }
  return all;
}

/// Returns, for each pool, the one whose spill pass its water really leaves by. Two full pools at
/// one level spill into each other, but only the merge's own pass leads on.
std::vector<Node> find_ways_out(const PoolTree& tree, const std::vector<Contents>& contents) {
  std::vector<Node> ways(tree.size());
  for (Node pool = tree.size(); pool-- > 1;) {
    const Node parent = tree.nests[pool].parent;
    const bool passes_on = parent != outside && !tree.has_layer(parent) &&
                           contents[parent].is_full &&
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
std::vector<double> find_overflows(const PoolTree& tree, const Water& water,
                                   const std::vector<Node>& bodies) {
  std::vector<double> surplus = water.caught;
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
  return overflows;
}

/// Sets where each listed pool spills to. Pools that are not listed pass their water on.
void link_downstream(const PoolTree& tree, const std::vector<Node>& ways_out, Listing& listing) {
  std::vector<Node> listed_inside(tree.size());
  for (const Node pool : listing.nodes) listed_inside[pool] = 1;
  listed_inside = tree.totals(std::move(listed_inside));
  const auto across = [&](Node pool) { return tree.nests[ways_out[pool]].entry; };

  constexpr std::uint32_t unknown = UINT32_MAX;
  std::vector<std::uint32_t> reached = listing.ids;
  std::replace(reached.begin() + 1, reached.end(), 0U, unknown);
  std::vector<Node> path;
  const auto follow = [&](Node pool) {
    for (path.clear(); reached[pool] == unknown;) {
      reached[path.emplace_back(pool)] = 0;  // A way that comes round to itself leads to none.
      const Node parent = tree.nests[pool].parent;
      pool = parent != outside && listed_inside[parent] == 0 ? parent : across(pool);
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

void add_rain_columns(const PoolTree& tree, const Water& water, const std::vector<Node>& bodies,
                      const RealUnits& units, Listing& listing) {
  const auto set = [&](double Pool::*column, const std::vector<double>& values, double unit) {
    for (std::size_t i = 0; i < listing.pools.size(); ++i)
      listing.pools[i].*column = values[listing.nodes[i]] * unit;
  };
  set(&Pool::capacity, tree.totals(tree.room), units.volume());
  set(&Pool::catchment_area, tree.totals(tree.catchment), units.area);
  set(&Pool::full_at, find_filling_rains(tree, nullptr), units.depth());
  set(&Pool::overflow, find_overflows(tree, water, bodies), units.volume());
  // What seems to leave a pool that is not full is only rounding.
  for (const Node pool : water.partly_full) {
    const std::uint32_t id = listing.ids[pool];
    if (id != 0 && listing.nodes[id - 1] == pool) listing.pools[id - 1].overflow = 0;
  }
}

}  // namespace

Listing list_pools(const PoolTree& tree, const Water& water,
                   const std::function<WetGround(Node)>& when_full, const RealUnits& units,
                   bool is_nested, const Limits& limits) {
  std::vector<Contents> contents = find_contents(tree, water, when_full);
  const std::vector<Node> bodies = find_bodies(tree, water);
  const auto lowest = [&](Node pool) { return tree.bottom_cells[contents[pool].deepest]; };
  Listing listing;
  std::vector<bool> is_in_candidate(tree.size());
  for (Node pool = tree.size(); pool-- > 1;) {
    const bool is_candidate = is_nested ? tree.has_layer(pool) : bodies[pool] == pool;
    const bool is_inner = is_in_candidate[tree.nests[pool].parent];
    is_in_candidate[pool] = is_candidate || is_inner;
    if (!is_candidate) continue;
    const Contents& own = contents[pool];
    const double volume = own.volume * units.volume();
    if (meets(limits, own.max_depth * units.depth(), own.wet.area * units.area, volume)) {
      listing.nodes.push_back(pool);
    } else {
      ++listing.left_out.count;
      listing.left_out.volume += is_inner ? 0 : volume;
    }
  }
  std::ranges::sort(listing.nodes, [&](Node one, Node other) {
    if (contents[one].volume != contents[other].volume)
      return contents[one].volume > contents[other].volume;
    return std::pair(lowest(one), other) < std::pair(lowest(other), one);
  });

  listing.ids.resize(tree.size());
  for (std::uint32_t id = 0; const Node pool : listing.nodes) listing.ids[pool] = ++id;
  for (Node pool = tree.size(); pool-- > 1;) {
    if (listing.ids[pool] == 0) listing.ids[pool] = listing.ids[tree.nests[pool].parent];
  }
  std::vector<Node> ways_out = find_ways_out(tree, contents);
  listing.pools.reserve(listing.nodes.size());
  for (const Node pool : listing.nodes) {
    const Contents& own = contents[pool];
    listing.pools.push_back(
        {own.wet.cells, water.has_own_water(tree, pool) ? units.level(water.level[pool]) : NAN,
         own.max_depth * units.depth(), own.wet.area * units.area, own.volume * units.volume(),
         lowest(pool), tree.spill_cells[ways_out[pool]], listing.ids[tree.nests[pool].parent]});
  }
  release(contents);
  if (water.is_from_rain()) {
    link_downstream(tree, ways_out, listing);
    release(ways_out);
    add_rain_columns(tree, water, bodies, units, listing);
  }
  return listing;
}

std::vector<CurvePoint> trace_curves(const PoolTree& tree, const Listing& listing,
                                     const AddWidenings& add, const RealUnits& units,
                                     bool is_nested) {
  const std::vector<double> capacities = tree.totals(tree.room);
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
    points.back().volume = capacities[pool] * units.volume();
  }
  return points;
}

}  // namespace spillpoint::terrain
