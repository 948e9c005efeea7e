#include "pools/tree.hpp"

#include <algorithm>
#include <cfloat>
#include <numeric>
#include <tuple>

#include "support/arena.hpp"
#include "support/radix_sort.hpp"
#include "support/threads.hpp"

namespace spillpoint::terrain {
namespace {

struct RankedPass {
  std::int32_t key;
  std::uint32_t index;
};

/// Sorts by the height as a float, which needs half the digits, and then settles the ties.
std::vector<RankedPass> rank_passes(const std::vector<CatchmentPass>& passes, unsigned threads) {
  auto ranked = long_vector<RankedPass>(passes.size(), threads);
  run_ranges(threads, passes.size(), [&](std::size_t first, std::size_t end) {
    for (std::uint32_t i = first; i < end; ++i)
      ranked[i] = {
          to_key(static_cast<float>(std::clamp<double>(passes[i].height, -FLT_MAX, FLT_MAX))), i};
  });
  auto sorted = long_vector<RankedPass>(ranked.size(), threads);
  const auto get_key = [](RankedPass one) { return one.key; };
  if (radix_sort(std::span(ranked), std::span(sorted), get_key).data() != sorted.data())
    ranked.swap(sorted);
  // Each range settles the ties that begin in it. It only reads `sorted`, as its neighbours do.
  run_ranges(threads, sorted.size(), [&](std::size_t first, std::size_t last) {
    std::vector<std::tuple<double, std::uint64_t, std::uint32_t>> ties;
    while (first > 0 && first < last && sorted[first].key == sorted[first - 1].key) ++first;
    for (std::size_t end = first; first < last; first = end) {
      while (end < sorted.size() && sorted[end].key == sorted[first].key) ++end;
      ranked[first] = sorted[first];
      if (end - first == 1) continue;
      ties.clear();
      for (const auto [key, index] : std::span(sorted).subspan(first, end - first))
        ties.emplace_back(passes[index].height, passes[index].order, index);
      std::ranges::sort(ties);
      for (std::size_t i = 0; i < ties.size(); ++i) ranked[first + i].index = std::get<2>(ties[i]);
    }
  });
  return ranked;
}

/// A pass that joined two pools, or a pool to the outside. Until the pools are placed, a leaf has
/// its catchment's number, and a merge follows the leaves with its join's number.
struct Join {
  double height;
  std::uint32_t pass;
  std::array<Node, 2> catchments;
  std::array<Node, 2> pools;
  std::array<Node, 2> sizes;  // How many pools each is, with those inside it.
};

class Kruskal {
 public:
  Kruskal(Catchments& catchments, unsigned threads) : catchments_(catchments) {
    const std::size_t count = catchments.bottoms.size();
    if (count > INT32_MAX || catchments.passes.size() > UINT32_MAX) throw std::bad_alloc();
    owners.resize(count);
    std::iota(owners.begin(), owners.end(), 0);
    reserve_long(sets_, count, threads);
    for (Node i = 0; i < count; ++i) sets_.push_back({catchments.bottoms[i].height, i, i, 1});
    reserve_long(joins, count, threads);

    constexpr std::size_t ahead = 8;
    const std::vector<RankedPass> ranked = rank_passes(catchments.passes, threads);
    Heartbeat heartbeat;
    for (std::size_t i = 0; i < ranked.size(); ++i, heartbeat.step()) {
      // Passes of like height lie all over the ground, so each would miss the cache.
      if (i + 2 * ahead < ranked.size()) {
        __builtin_prefetch(&catchments.passes[ranked[i + 2 * ahead].index]);
        const CatchmentPass& soon = catchments.passes[ranked[i + ahead].index];
        __builtin_prefetch(&sets_[soon.one]);
        __builtin_prefetch(&sets_[soon.other]);
      }
      take(ranked[i].index);
    }
    release(sets_);
    release(catchments.passes);
  }

  std::vector<Join> joins;
  /// A catchment whose first pass is level with its bottom is part of the one across that pass.
  std::vector<Node> owners;

 private:
  struct Set {
    double bottom;
    Node link;
    Node pool;
    Node size;
  };

  Node root_of(Node set) {
    while (sets_[set].link != set) set = sets_[set].link = sets_[sets_[set].link].link;
    return set;
  }

  void take(std::uint32_t index) {
    const CatchmentPass& pass = catchments_.passes[index];
    const std::array<Node, 2> ends = {pass.one, pass.other};
    const std::array<Node, 2> roots = {root_of(pass.one), root_of(pass.other)};
    if (roots[0] == roots[1]) return;
    const std::array<Set, 2> sides = {sets_[roots[0]], sets_[roots[1]]};
    const auto is_level = [&](const Set& side) {
      return side.pool != outside && side.size == 1 && side.bottom == pass.height;
    };
    if (is_level(sides[0]) || is_level(sides[1])) {
      // Of two equal bottoms, the first in row order stays.
      const auto cell = [&](int side) { return catchments_.bottoms[sides[side].pool].cell; };
      const int lost = !is_level(sides[0]) || (is_level(sides[1]) && cell(1) > cell(0));
      owners[sides[lost].pool] = ends[1 - lost];
      if (!catchments_.feet.empty())
        catchments_.onward.push_back({cell(lost), catchments_.feet[index][1 - lost]});
      sets_[roots[lost]].link = roots[1 - lost];
      return;
    }
    const bool leads_out = sides[0].pool == outside || sides[1].pool == outside;
    const int kept = leads_out ? sides[1].pool == outside : sides[1].size > sides[0].size;
    sets_[roots[1 - kept]].link = roots[kept];
    if (!leads_out) {
      sets_[roots[kept]].pool = owners.size() + joins.size();
      sets_[roots[kept]].size = sides[0].size + sides[1].size + 1;
    }
    joins.push_back(
        {pass.height, index, ends, {sides[0].pool, sides[1].pool}, {sides[0].size, sides[1].size}});
  }

  Catchments& catchments_;
  std::vector<Set> sets_;
};

/// Follows level ground from a foot to the rim of a pool. `onward` is sorted.
Cell last_foot(Cell foot, const std::vector<Feet>& onward) {
  for (;;) {
    const auto next = std::ranges::lower_bound(onward, Feet{foot, 0});
    if (next == onward.end() || (*next)[0] != foot) return foot;
    foot = (*next)[1];
  }
}

}  // namespace

void drop_idle_passes(Catchments& part, std::size_t count) {
  std::vector<Node> links(count);
  std::iota(links.begin(), links.end(), 0);
  const auto root_of = [&](Node set) {
    while (links[set] != set) set = links[set] = links[links[set]];
    return set;
  };
  std::vector<std::uint32_t> kept(part.passes.size());
  std::size_t size = 0;
  for (const auto [key, index] : rank_passes(part.passes, 1)) {
    const Node one = root_of(part.passes[index].one);
    const Node other = root_of(part.passes[index].other);
    links[std::max(one, other)] = std::min(one, other);
    kept[size] = index;
    size += one != other;
  }
  const auto keep = [&]<typename T>(std::vector<T>& all) {
    std::vector<T> some(all.empty() ? 0 : size);
    for (std::size_t i = 0; i < some.size(); ++i) some[i] = all[kept[i]];
    all = std::move(some);
  };
  keep(part.passes);
  keep(part.feet);
}

PoolTree PoolTree::build(Catchments catchments, std::vector<Node>& leaves, unsigned threads) {
  Kruskal kruskal(catchments, threads);
  const std::vector<Join>& joins = kruskal.joins;
  const Node count = catchments.bottoms.size();
  auto places = long_vector<Node>(count + joins.size(), threads, outside);
  Node last = outside;
  for (const Join& join : joins) {
    const int inner = join.pools[0] == outside;
    if (join.pools[1 - inner] == outside) places[join.pools[inner]] = last += join.sizes[inner];
  }

  PoolTree tree;
  tree.nests = long_vector<Nest>(last + 1, threads,
                                 {-HUGE_VAL, -HUGE_VAL, outside, outside, outside, outside});
  const bool has_feet = !catchments.feet.empty();
  tree.bottom_cells.resize(has_feet ? tree.size() : 0);
  tree.spill_cells.resize(has_feet ? tree.size() : 0);
  std::ranges::sort(catchments.onward);
  for (std::size_t i = joins.size(); i-- > 0;) {
    const Join& join = joins[i];
    const Node parent = places[count + i];
    if (parent == outside) continue;
    const int larger = join.sizes[1] > join.sizes[0];
    places[join.pools[larger]] = parent - 1;
    places[join.pools[1 - larger]] = parent - 1 - join.sizes[larger];
  }
  leaves = std::move(kruskal.owners);
  std::vector<Node> pending(count);
  point_to_roots(leaves.data(), 0, count, pending.data());
  for (Node& leaf : leaves) leaf = places[leaf];

  // Each pool is a side of exactly one join, so no two threads write the same field.
  run_ranges(threads, joins.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      const Join& join = joins[i];
      const Node parent = places[count + i];
      if (parent != outside) tree.nests[parent].floor = join.height;
      for (const int side : {0, 1}) {
        const Node pool = places[join.pools[side]];
        if (pool == outside) continue;
        Nest& nest = tree.nests[pool];
        nest.spill = join.height;
        nest.parent = parent;
        nest.first = pool + 1 - join.sizes[side];
        nest.exit = leaves[join.catchments[side]];
        nest.entry = leaves[join.catchments[1 - side]];
        if (has_feet)
          tree.spill_cells[pool] = last_foot(catchments.feet[join.pass][side], catchments.onward);
      }
    }
  });
  run_ranges(threads, count, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      if (places[i] == outside) continue;
      tree.nests[places[i]].floor = catchments.bottoms[i].height;
      if (has_feet) tree.bottom_cells[places[i]] = catchments.bottoms[i].cell;
    }
  });
  return tree;
}

}  // namespace spillpoint::terrain
