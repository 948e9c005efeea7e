#include "pools/pour.hpp"

#include <algorithm>
#include <cmath>
#include <queue>

#include "support/union_find.hpp"

namespace spillpoint::terrain {
namespace {

/// Where the water that reaches each pool goes. Keeps a reference to the tree.
class Overflows {
 public:
  Overflows(const PoolTree& tree, unsigned threads)
      : tree_(tree), links_(make_each(threads, tree.size(), [](Node pool) { return pool; })) {}

  [[nodiscard]] bool is_full(Node pool) const { return links_[pool] != pool; }

  Node receiver(Node pool) { return find_root(links_, pool); }
  void prefetch(Node pool) const { __builtin_prefetch(&links_[pool]); }

  /// Marks a pool as full, and returns the one that receives its water now.
  Node fill(Node pool) {
    const PoolTree::Nest& nest = tree_.nests[pool];
    const Node sibling = pool + 1 == nest.parent ? nest.first - 1 : nest.parent - 1;
    links_[pool] = nest.parent != outside && is_full(sibling) ? nest.parent : nest.entry;
    return receiver(pool);
  }

 private:
  const PoolTree& tree_;
  LongVector<Node> links_;
};

}  // namespace

Water Water::brimming(const PoolTree& tree) {
  Water water;
  water.held = tree.room;
  water.level = make_each(1, tree.size(), [&](Node pool) { return tree.nests[pool].spill; });
  return water;
}

Water Water::after(const PoolTree& tree, double depth, LongVector<double> areas, unsigned threads) {
  Water water;
  water.is_from_rain = true;
  water.depth = depth;
  water.areas = std::move(areas);
  water.held = make_copies<double>(threads, tree.size());
  Overflows overflows(tree, threads);
  FineSum fallen;
  const std::span<const Node> leaves = tree.leaves;
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    // The pool across a pass can have any number, so it would miss the cache.
    const auto ahead = [&](std::size_t steps) {
      return &tree.nests[leaves[std::min(i + steps, leaves.size() - 1)]];
    };
    __builtin_prefetch(ahead(48));
    const Node soon = ahead(16)->entry;
    __builtin_prefetch(&tree.nests[soon]);
    overflows.prefetch(soon);
    __builtin_prefetch(&water.held[soon]);
    __builtin_prefetch(&tree.room[soon]);
    const Node leaf = leaves[i];
    double volume = water.caught(tree, leaf);
    fallen += volume;
    for (Node pool = overflows.receiver(leaf); pool != outside; pool = overflows.fill(pool)) {
      const double spare = tree.room[pool] - water.held[pool];
      if (std::isinf(spare)) throw std::range_error("rain needs pools of a finite depth");
      if (water.held[pool] + volume < tree.room[pool]) {
        water.held[pool] += volume;
        break;
      }
      volume = std::max(volume - spare, 0.0);
      water.held[pool] = tree.room[pool];
    }
  }
  water.fallen = static_cast<double>(fallen);
  water.level = make_each(threads, tree.size(), [&](Node pool) {
    return overflows.is_full(pool) ? tree.nests[pool].spill : -HUGE_VAL;
  });
  water.partly_full = make_chosen(
      threads, tree.size(),
      [&](Node pool) { return (water.held[pool] > 0) & !overflows.is_full(pool); },
      [](Node pool) { return pool; });
  water.wet = make_copies<WetGround>(threads, water.partly_full.size());
  return water;
}

LongVector<double> Water::surfaces(const PoolTree& tree) const {
  LongVector<double> surface(tree.size());
  surface[outside] = level[outside];
  for (Node pool = tree.size(); pool-- > 1;)
    surface[pool] = std::max(level[pool], surface[tree.nests[pool].parent]);
  return surface;
}

Balance Water::balance(double volume_unit) const {
  FineSum all_held;
  for (const double amount : held) all_held += amount;
  const double rain = fallen * volume_unit;
  const double stored = std::min(static_cast<double>(all_held) * volume_unit, rain);
  return {rain, stored, rain - stored};
}

LongVector<double> find_filling_rains(const PoolTree& tree, std::vector<Inflow>* inflows) {
  LongVector<double> area = tree.catchment;
  std::vector<double> taken(tree.size());
  const auto event = [&](Node pool) {
    if (inflows != nullptr) inflows->push_back({pool, area[pool], taken[pool]});
    const double volume = taken[pool] + tree.room[pool];
    return std::pair(volume == 0 ? 0 : volume / area[pool], pool);
  };
  using Event = std::pair<double, Node>;
  std::vector<Event> first_events;
  for (const Node leaf : std::span(tree.leaves).subspan(1)) first_events.push_back(event(leaf));
  // A long heap misses the cache at every step, so the events that are known now stay out of it.
  std::ranges::sort(first_events, std::greater<>());
  std::priority_queue<Event, std::vector<Event>, std::greater<>> later_events;

  auto rains = make_copies<double>(1, tree.size());
  Overflows overflows(tree, 1);
  Heartbeat heartbeat;
  for (double now = 0; !first_events.empty() || !later_events.empty(); heartbeat.step()) {
    const bool is_first =
        later_events.empty() || (!first_events.empty() && first_events.back() < later_events.top());
    const auto [rain, pool] = is_first ? first_events.back() : later_events.top();
    is_first ? first_events.pop_back() : later_events.pop();
    if (overflows.is_full(pool)) continue;  // More inflow had brought its event forward.
    rains[pool] = now = std::max(now, rain);
    const Node next = overflows.fill(pool);
    if (next == outside) continue;
    area[next] += area[pool];
    taken[next] += taken[pool] + tree.room[pool];
    later_events.push(event(next));
  }
  return rains;
}

}  // namespace spillpoint::terrain
