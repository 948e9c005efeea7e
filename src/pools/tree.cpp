#include "pools/tree.hpp"

#include <algorithm>
#include <cfloat>
#include <numeric>
#include <tuple>

#include "support/radix_sort.hpp"
#include "support/union_find.hpp"

namespace spillpoint::terrain {
namespace {

/// How many steps before its use a scattered value is fetched.
constexpr std::size_t ahead = 16;

struct RankedPass {
  std::int32_t key;
  std::uint32_t index;
};

/// Sorts by the height as a float, which needs half the digits. Passes with equal keys are not yet
/// in order.
LongVector<RankedPass> rank_roughly(std::span<const CatchmentPass> passes, unsigned threads) {
  auto ranked = make_each(threads, passes.size(), [&](std::uint32_t i) {
    return RankedPass{
        to_key(static_cast<float>(std::clamp<double>(passes[i].height, -FLT_MAX, FLT_MAX))), i};
  });
  LongVector<RankedPass> spare(ranked.size());
  const auto get_key = [](RankedPass one) { return one.key; };
  if (radix_sort(std::span(ranked), std::span(spare), get_key, threads).data() != ranked.data())
    ranked.swap(spare);
  return ranked;
}

/// Calls `visit(rank, index)` for each pass. With one thread, it does so in the order of the ranks.
template <typename Visit>
void rank_passes(std::span<const CatchmentPass> passes, unsigned threads, Visit visit) {
  LongVector<RankedPass> ranked = rank_roughly(passes, threads);
  const auto is_tied = [&](std::size_t i) {
    return i > 0 && i < ranked.size() && ranked[i].key == ranked[i - 1].key;
  };
  const auto place_of = [&](std::size_t i) {
    const std::uint32_t index = ranked[i].index;
    return std::tuple(passes[index].height, passes[index].order, index);
  };
  // Each range settles the ties that begin in it. Of other ranges' passes it reads only the keys.
  run_ranges(threads, ranked.size(), [&](std::size_t first, std::size_t end) {
    while (first < end && is_tied(first)) ++first;
    while (first < end && is_tied(end)) ++end;
    std::vector<decltype(place_of(0))> ties;
    for (std::size_t i = first + 1; i < end; ++i) {
      // Passes of like height lie all over the ground, so each would miss the cache.
      __builtin_prefetch(&passes[ranked[std::min(i + 2 * ahead, end - 1)].index]);
      const CatchmentPass& last = passes[ranked[i - 1].index];
      const CatchmentPass& own = passes[ranked[i].index];
      // Most ties are in order already, so this one branch is easy to foresee.
      if (!((own.height < last.height) | ((own.height == last.height) & (own.order < last.order))))
        continue;
      while (is_tied(i)) --i;
      for (ties = {place_of(i)}; is_tied(i + ties.size());)
        ties.push_back(place_of(i + ties.size()));
      std::ranges::sort(ties);
      for (const auto& tie : ties) ranked[i++].index = std::get<2>(tie);
    }
    for (std::size_t i = first; i < end; ++i) visit(i, ranked[i].index);
  });
}

/// A pass, and the two pools that it joined. Both are the outside if it joined none. Until the
/// pools are placed, a leaf has its catchment's number, and a merge follows the leaves with its
/// join's number.
struct Join {
  double height;
  std::uint32_t pass;
  /// One of its catchments has its bottom at this height.
  bool meets_bottom;
  std::array<Node, 2> catchments;
  std::array<Node, 2> pools;
  std::array<Node, 2> sizes;  // How many pools each is, with those inside it.
};

/// Returns the passes in order, as joins that have joined nothing yet.
LongVector<Join> list_joins(const Catchments& catchments, unsigned threads) {
  LongVector<Join> joins(catchments.passes.size());
  // The bottoms of neighbouring passes are neighbours too, but only before the passes are sorted.
  const auto meets_bottom = make_each(threads, joins.size(), [&](std::size_t index) {
    const CatchmentPass& pass = catchments.passes[index];
    return static_cast<std::uint8_t>((catchments.bottoms[pass.one].height == pass.height) |
                                     (catchments.bottoms[pass.other].height == pass.height));
  });
  rank_passes(catchments.passes, threads, [&](std::size_t rank, std::uint32_t index) {
    const CatchmentPass& pass = catchments.passes[index];
    joins[rank] = {pass.height, index, meets_bottom[index] != 0, {pass.one, pass.other}, {}, {}};
  });
  return joins;
}

/// The one step that must take the passes in order, and so the one that threads cannot share.
class Kruskal {
 public:
  /// Completes the joins. Keeps a reference to the catchments.
  Kruskal(Catchments& catchments, std::span<Join> joins, unsigned threads)
      : places(make_copies<Node>(threads, catchments.bottoms.size() + joins.size(), outside)),
        catchments_(catchments),
        sets_(make_each(threads, catchments.bottoms.size(), [](Node i) {
          return Set{i, 1};
        })) {
    Heartbeat heartbeat;
    for (std::size_t i = 0; i < joins.size(); ++i, heartbeat.step()) {
      if (i + 4 * ahead < joins.size()) {
        __builtin_prefetch(&joins[i + 4 * ahead]);
        for (const Node end : joins[i + ahead].catchments) __builtin_prefetch(&sets_[end]);
        for (const Node end : joins[i + ahead / 2].catchments)
          __builtin_prefetch(&sets_[sets_[end].size == 0 ? sets_[end].link : end]);
      }
      take(joins[i], sets_.size() + i);
    }
    release(sets_);
  }

  /// Once the leaves have their places, gives each absorbed catchment that of its owner.
  void place_absorbed(unsigned threads) {
    if (absorbed_.empty()) return;
    auto owners = make_each(threads, catchments_.bottoms.size(), [](Node own) { return own; });
    for (const auto [lost, across] : absorbed_) owners[lost] = across;
    for (const auto [lost, across] : absorbed_) places[lost] = places[find_root(owners, lost)];
  }

  /// Each pool's number in the tree. At first only the outermost pools have theirs.
  LongVector<Node> places;
  Node last = outside;  // The highest of those numbers.

 private:
  /// A root has the number of its pool in `link`. Any other set has a size of 0.
  struct Set {
    Node link;
    Node size;
  };

  Node root_of(Node set) {
    if (sets_[set].size != 0) return set;
    Node root = sets_[set].link;
    while (sets_[root].size == 0) root = sets_[root].link;
    while (set != root) set = std::exchange(sets_[set].link, root);
    return root;
  }

  /// Returns false unless a side is a leaf whose bottom is level with the pass.
  bool absorb(const Join& join, std::array<Node, 2> roots) {
    const auto bottom = [&](int side) { return catchments_.bottoms[roots[side]]; };
    const auto is_level = [&](int side) {
      return roots[side] != outside && sets_[roots[side]].size == 1 &&
             bottom(side).height == join.height;
    };
    if (!is_level(0) && !is_level(1)) return false;
    // Of two equal bottoms, the first in row order stays.
    const int lost = !is_level(0) || (is_level(1) && bottom(1).cell > bottom(0).cell);
    absorbed_.push_back({roots[lost], join.catchments[1 - lost]});
    if (!catchments_.feet.empty())
      catchments_.onward.push_back({bottom(lost).cell, catchments_.feet[join.pass][1 - lost]});
    sets_[roots[lost]] = {roots[1 - lost], 0};
    return true;
  }

  void take(Join& join, Node merge) {
    const Node one = root_of(join.catchments[0]);
    const Node other = root_of(join.catchments[1]);
    if (one == other || (join.meets_bottom && absorb(join, {one, other}))) return;
    const Set first = sets_[one];
    const Set second = sets_[other];
    join.pools = {first.link, second.link};
    join.sizes = {first.size, second.size};
    if (one == outside || other == outside) {
      Set& inner = sets_[one == outside ? other : one];
      places[inner.link] = last += inner.size;
      inner = {outside, 0};
      return;
    }
    // The larger set stays a root. Which one that is cannot be foreseen, so there is no branch.
    const Node swap = (one ^ other) * (second.size > first.size);
    sets_[other ^ swap] = {one ^ swap, 0};
    sets_[one ^ swap] = {merge, first.size + second.size + 1};
  }

  Catchments& catchments_;
  LongVector<Set> sets_;
  /// A catchment whose first pass is level with its bottom is part of the one across that pass.
  /// These are pairs of the former and the latter.
  std::vector<std::array<Node, 2>> absorbed_;
};

}  // namespace

Cell last_foot(Cell foot, const std::vector<Feet>& onward) {
  for (;;) {
    const auto next = std::ranges::lower_bound(onward, Feet{foot, 0});
    if (next == onward.end() || (*next)[0] != foot) return foot;
    foot = (*next)[1];
  }
}

void drop_idle_passes(Catchments& part, std::size_t count) {
  std::vector<Node> links(count);
  std::iota(links.begin(), links.end(), 0);
  std::vector<std::uint32_t> kept(part.passes.size());
  std::size_t size = 0;
  rank_passes(part.passes, 1, [&](std::size_t, std::uint32_t index) {
    const Node one = find_root(links, part.passes[index].one);
    const Node other = find_root(links, part.passes[index].other);
    links[std::max(one, other)] = std::min(one, other);
    kept[size] = index;
    size += one != other;
  });
  const auto keep = [&]<typename T>(LongVector<T>& all) {
    LongVector<T> some(all.empty() ? 0 : size);
    for (std::size_t i = 0; i < some.size(); ++i) some[i] = all[kept[i]];
    all = std::move(some);
  };
  keep(part.passes);
  keep(part.feet);
}

PoolTree PoolTree::build(Catchments catchments, std::span<Node> numbers, unsigned threads) {
  if (catchments.bottoms.size() + catchments.passes.size() > UINT32_MAX) throw std::bad_alloc();
  const Node count = catchments.bottoms.size();
  LongVector<Join> joins = list_joins(catchments, threads);
  release(catchments.passes);
  Kruskal kruskal(catchments, joins, threads);
  LongVector<Node>& places = kruskal.places;
  for (std::size_t i = joins.size(); i-- > 0;) {
    const Join& join = joins[i];
    const Node parent = places[count + i];
    if (parent == outside) continue;
    const int larger = join.sizes[1] > join.sizes[0];
    places[join.pools[larger]] = parent - 1;
    places[join.pools[1 - larger]] = parent - 1 - join.sizes[larger];
  }
  kruskal.place_absorbed(threads);
  run_ranges(threads, numbers.size(), [&](std::size_t first, std::size_t end) {
    for (Node& number : numbers.subspan(first, end - first)) number = places[number];
  });

  PoolTree tree;
  tree.nests.resize(kruskal.last + 1);
  tree.nests[outside] = {-HUGE_VAL, -HUGE_VAL, outside, outside, outside, outside};
  const bool has_feet = !catchments.feet.empty();
  tree.bottom_cells = make_copies<Cell>(threads, has_feet ? tree.size() : 0);
  tree.spill_cells = make_copies<Cell>(threads, has_feet ? tree.size() : 0);
  std::ranges::sort(catchments.onward);
  const auto floor_of = [&](Node pool) {
    return pool < count ? &catchments.bottoms[pool].height : &joins[pool - count].height;
  };
  // Each pool is a side of exactly one join, so no two threads write the same one.
  run_ranges(threads, joins.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      for (const Node soon : joins[std::min(i + ahead, end - 1)].pools) {
        __builtin_prefetch(floor_of(soon));
        __builtin_prefetch(&places[soon]);
      }
      for (const Node soon : joins[std::min(i + ahead / 2, end - 1)].pools)
        __builtin_prefetch(&tree.nests[places[soon]], 1);
      const Join& join = joins[i];
      for (const int side : {0, 1}) {
        const Node pool = places[join.pools[side]];
        if (pool == outside) continue;
        tree.nests[pool] = {.floor = *floor_of(join.pools[side]),
                            .spill = join.height,
                            .parent = places[count + i],
                            .first = pool + 1 - join.sizes[side],
                            .exit = places[join.catchments[side]],
                            .entry = places[join.catchments[1 - side]]};
        if (!has_feet) continue;
        tree.spill_cells[pool] = last_foot(catchments.feet[join.pass][side], catchments.onward);
        if (join.sizes[side] == 1)
          tree.bottom_cells[pool] = catchments.bottoms[join.pools[side]].cell;
      }
    }
  });
  release(joins);
  tree.leaves = make_chosen(
      threads, tree.size(), [&](Node pool) { return tree.is_leaf(pool); },
      [](Node leaf) { return leaf; });
  return tree;
}

}  // namespace spillpoint::terrain
