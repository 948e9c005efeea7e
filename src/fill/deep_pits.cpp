// The pits that are deeper than a limit, from the graph of basins and passes. Close to linear time.
//
// Kruskal's method joins basins, lowest pass first. Where two groups meet, the one with the higher
// pit has found lower ground, and the pass gives that pit's depth. A tile settles the groups that
// have not yet reached its rim, and hands the rest on to one small graph for the whole terrain.
// A pit's depth is its persistence. Kruskal 1956; Edelsbrunner, Letscher and Zomorodian 2002.
#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>

#include "fill/fill.hpp"
#include "support/radix_sort.hpp"
#include "support/threads.hpp"

namespace spillpoint::terrain {
namespace {

template <typename Key>
using IsTooDeep = std::function<bool(Key pass, Key pit)>;

/// Calls `meet(lower, higher, pass)` with the pits of each two groups, as they join.
template <typename Key, typename Node, typename Meet>
void join_lowest_first(std::span<Pass<Key, Node>> passes, std::span<const Pit<Key>> pits,
                       std::vector<Pass<Key, Node>>& spare, Meet meet) {
  std::vector<Node> lower(pits.size());
  std::iota(lower.begin(), lower.end(), Node{0});
  const auto lowest = [&](Node node) {
    while (lower[node] != node) node = lower[node] = lower[lower[node]];
    return node;
  };
  spare.resize(std::max(spare.size(), passes.size()));
  for (const auto& pass :
       radix_sort(passes, std::span(spare), [](auto one) { return one.height; })) {
    Node one = lowest(pass.one);
    Node other = lowest(pass.other);
    if (one == other) continue;
    if (other == outside || (one != outside && pits[other] < pits[one])) std::swap(one, other);
    lower[other] = one;
    meet(one, other, pass.height);
  }
}

/// What a tile could not settle. Its nodes are its terminals, and then other pits.
template <typename Key>
struct Remainder {
  TileSummary<Key> summary;  // With no tree.
  std::vector<Pit<Key>> pits;
  std::vector<Pass<Key, Terminal>> passes;
  std::vector<Cell> deep;
};

template <typename Key>
Remainder<Key> settle(const TileBasins<Key>& basins, const Window& window, std::size_t stride,
                      const IsTooDeep<Key>& is_too_deep, std::vector<Pass<Key, Basin>>& spare) {
  constexpr Terminal inner = UINT32_MAX;
  Remainder<Key> rest = {basins.summary, {}, {}, {}};
  std::vector<Terminal> nodes(basins.pits.size(), inner);
  const auto in_terrain = [&](Pit<Key> pit) -> Pit<Key> {
    return {pit.key, (window.top + pit.cell / tile_columns) * stride + window.left +
                         pit.cell % tile_columns};
  };
  const auto hand_on = [&](Basin basin) {
    nodes[basin] = rest.pits.size();
    rest.pits.push_back(in_terrain(basins.pits[basin]));
  };
  for (std::size_t terminal = 0; terminal < basins.summary.terminals; ++terminal) hand_on(terminal);

  const std::size_t count = keep_if(basins.passes.data(), basins.passes.size(),
                                    [](auto pass) { return pass.one != pass.other; });
  join_lowest_first<Key>(basins.passes.first(count), basins.pits, spare,
                         [&](Basin lower, Basin higher, Key pass) {
                           if (nodes[higher] != inner) {
                             if (nodes[lower] == inner) hand_on(lower);
                             rest.passes.push_back({pass, nodes[lower], nodes[higher]});
                           } else if (is_too_deep(pass, basins.pits[higher].key)) {
                             rest.deep.push_back(in_terrain(basins.pits[higher]).cell);
                           }
                         });
  return rest;
}

/// Joins the tiles' remainders into one graph, and adds its deep pits to those of the tiles.
template <typename Key>
std::vector<Cell> settle_remainders(const std::vector<Remainder<Key>>& tiles, const Ground& ground,
                                    const IsTooDeep<Key>& is_too_deep) {
  std::vector<TileSummary<Key>> parts;
  std::vector<Cell> deep;
  for (const Remainder<Key>& tile : tiles) {
    parts.push_back({tile.pits.size(), tile.passes, tile.summary.rims});
    deep.insert(deep.end(), tile.deep.begin(), tile.deep.end());
  }
  Arena arena;
  const JoinedGraph<Key> graph =
      join_graphs<Key>({parts.data(), ground.tiles().down(), ground.tiles().across()},
                       edges_of(ground.options, all_sides), arena, arena);
  std::vector<Pit<Key>> pits(graph.nodes);
  for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
    for (std::size_t i = 0; i < tiles[tile].pits.size(); ++i)
      pits[graph.numbers[tile][i]] = tiles[tile].pits[i];
  }
  std::vector<Pass<Key, Terminal>> spare;
  join_lowest_first<Key, Terminal>(graph.passes, pits, spare,
                                   [&](Terminal, Terminal higher, Key pass) {
                                     if (is_too_deep(pass, pits[higher].key))
                                       deep.push_back(pits[higher].cell);
                                   });
  std::ranges::sort(deep);
  return deep;
}

template <typename Key>
std::vector<Cell> find_with_keys(const Ground& ground) {
  struct alignas(128) Worker {
    Arena arena;
    std::optional<Summariser<Key>> summariser;
    std::vector<Pass<Key, Basin>> spare;
  };
  const KeyCodec codec(ground);
  const IsTooDeep<Key> is_too_deep = [&, limit = ground.options.depth_limit()](Key pass, Key pit) {
    return codec.gap(pass, pit) > limit;
  };
  const Tiling tiling = ground.tiles();
  std::vector<Worker> workers(worker_count(ground.options.threads, tiling.size()));
  std::vector<Remainder<Key>> tiles(tiling.size());
  run_jobs(workers.size(), tiling.size(), [&](unsigned number, std::size_t index) {
    Worker& worker = workers[number];
    if (!worker.summariser)
      worker.summariser.emplace(ground.options.target, codec, worker.arena, tiling[0].rows);
    tiles[index] = settle(worker.summariser->basins(ground.part(tiling[index]), worker.arena),
                          tiling[index], ground.cells.stride, is_too_deep, worker.spare);
  });
  return settle_remainders(tiles, ground, is_too_deep);
}

}  // namespace

std::vector<Cell> find_deep_pits(const Ground& ground) {
  return ground.cells.type.key_bytes() == 4 ? find_with_keys<std::int32_t>(ground)
                                            : find_with_keys<std::int64_t>(ground);
}

}  // namespace spillpoint::terrain
