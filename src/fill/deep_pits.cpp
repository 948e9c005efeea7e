// Deep pits come from the graph of basins and passes, in close to linear time.
//
// Kruskal's method joins basins, lowest pass first. Where two groups meet, the one with the higher
// pit has found lower ground, and the pass gives that pit's depth. A tile settles the groups that
// have not yet reached its rim, and hands the rest on. Tiles join into blocks and blocks into
// larger ones in the same way, and what was decided up there comes back down.
// A pit's depth is its persistence. Kruskal 1956; Edelsbrunner, Letscher and Zomorodian 2002.
#include "fill/deep_pits.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "support/radix_sort.hpp"
#include "support/threads.hpp"

namespace spillpoint::terrain {
namespace {

/// What became of a pit: one of these two, or the node of the remainder whose fate it shares.
using Fate = Terminal;
constexpr Fate shallow = UINT32_MAX;
constexpr Fate deep = UINT32_MAX - 1;

/// A packet's first byte is this, plus the size of its keys if it has any.
constexpr char depths_tag = 64;

/// The fates of a part's nodes, as a packet holds them.
struct Fates {
  void fields(auto& visit) { visit(tag, by_node); }

  char tag = depths_tag;
  std::vector<Fate> by_node;
};

Fate resolved(Fate fate, std::span<const Fate> above) {
  if (fate < deep && fate >= std::max<std::size_t>(above.size(), 1)) throw GroundChanged();
  return fate == outside ? shallow : fate >= deep ? fate : above[fate];
}

/// What it takes to measure a depth between two keys, anywhere.
struct DepthRule {
  KeyGauge gauge;
  double limit;
};

/// What a part of the terrain could not settle. Its nodes are its terminals, and then other pits.
template <typename Key>
struct Remainder {
  void fields(auto& visit) {
    visit(tag, edges, rule, pits, passes, rims[0], rims[1], rims[2], rims[3]);
  }

  char tag = depths_tag + sizeof(Key);
  Edges edges = {};
  DepthRule rule = {};
  std::vector<Pit<Key>> pits;
  std::vector<Pass<Key, Terminal>> passes;
  std::array<std::vector<Spill<Key, Terminal>>, 4> rims;
};

/// Adds what the graph cannot settle to `rest`, and returns the fate of each of its nodes.
template <typename Key, typename Node>
std::vector<Fate> settle(const TileSummary<Key>& summary, std::span<const Pit<Key>> pits,
                         std::span<Pass<Key, Node>> passes, Remainder<Key>& rest) {
  std::vector<Fate> fates(pits.size(), shallow);
  const auto hand_on = [&](Node node) {
    fates[node] = rest.pits.size();
    rest.pits.push_back(pits[node]);
  };
  for (std::size_t terminal = 0; terminal < summary.terminals; ++terminal) hand_on(terminal);
  for (std::size_t i = 0; i < 4; ++i)
    rest.rims[i].assign(summary.rims[i].begin(), summary.rims[i].end());

  std::vector<Node> links(pits.size());
  std::iota(links.begin(), links.end(), Node{0});
  const auto lowest = [&](Node node) {
    while (links[node] != node) node = links[node] = links[links[node]];
    return node;
  };
  std::vector<std::pair<Node, Node>> parts_of_one_flat;
  std::vector<Pass<Key, Node>> spare(passes.size());
  for (const auto& pass :
       radix_sort(passes, std::span(spare), [](auto one) { return one.height; })) {
    Node lower = lowest(pass.one);
    Node higher = lowest(pass.other);
    if (lower == higher) continue;
    if (higher == outside || (lower != outside && pits[higher] < pits[lower]))
      std::swap(lower, higher);
    links[higher] = lower;
    if (fates[higher] != shallow) {
      if (fates[lower] == shallow) hand_on(lower);
      rest.passes.push_back({pass.height, fates[lower], fates[higher]});
    } else if (lower != outside && pass.height == pits[lower].key) {
      parts_of_one_flat.emplace_back(higher, lower);
    } else if (rest.rule.gauge.gap(pass.height, pits[higher].key) > rest.rule.limit) {
      fates[higher] = deep;
    }
  }
  for (auto pair = parts_of_one_flat.rbegin(); pair != parts_of_one_flat.rend(); ++pair)
    fates[pair->first] = fates[pair->second];
  return fates;
}

/// Joins the remainders of neighbouring parts into `whole`. Returns the fates of each part's nodes.
template <typename Key>
std::vector<Fates> join_remainders(std::span<const Remainder<Key>> parts, std::size_t across,
                                   Remainder<Key>& whole) {
  std::vector<TileSummary<Key>> summaries;
  for (const auto& part : parts) {
    summaries.push_back(
        {part.pits.size(), part.passes, {part.rims[0], part.rims[1], part.rims[2], part.rims[3]}});
  }
  Arena arena;
  const JoinedGraph<Key> graph = join_graphs<Key>({summaries.data(), parts.size() / across, across},
                                                  whole.edges, arena, arena);
  std::vector<Pit<Key>> pits(graph.nodes);
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for (std::size_t i = 0; i < parts[part].pits.size(); ++i)
      pits[graph.numbers[part][i]] = parts[part].pits[i];
  }
  const std::vector<Fate> fates = settle<Key, Terminal>(graph.whole, pits, graph.passes, whole);
  std::vector<Fates> by_part(parts.size());
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for (const Terminal node : graph.numbers[part]) by_part[part].by_node.push_back(fates[node]);
  }
  return by_part;
}

/// A block's remainder, and its pits that may be deep with their fates in that.
template <typename Key>
struct SettledBlock {
  SettledBlock(const Ground& ground, const BlockPlace& place) {
    struct alignas(128) Worker {
      Arena arena;
      std::optional<Summariser<Key>> summariser;
    };
    const KeyCodec codec(ground);
    rest.edges = edges_of(ground.options, place.edges);
    rest.rule = {codec, ground.options.depth_limit()};
    const Tiling tiles = ground.tiles();
    std::vector<Worker> workers(worker_count(ground.options.threads, tiles.size()));
    std::vector<Remainder<Key>> parts(tiles.size());
    std::vector<std::vector<std::pair<Cell, Fate>>> by_tile(tiles.size());
    // Ties between pits go by the terrain's row order, which a block can tell without its width.
    const std::size_t row_step = place.edges == all_sides ? ground.cells.columns : UINT32_MAX;
    run_jobs(workers.size(), tiles.size(), [&](unsigned number, std::size_t index) {
      auto& [arena, summariser] = workers[number];
      if (!summariser) summariser.emplace(ground.options.target, codec, arena, tiles[0].rows);
      const Window tile = tiles[index];
      const auto cell_at = [&](std::size_t position, std::size_t stride) {
        return (tile.top + position / tile_columns) * stride + tile.left + position % tile_columns;
      };
      const auto [summary, pits, passes] = summariser->basins(ground.part(tile), arena);
      const std::size_t count =
          keep_if(passes.data(), passes.size(), [](auto pass) { return pass.one != pass.other; });
      parts[index].rule = rest.rule;
      const std::vector<Fate> fates = settle(summary, pits, passes.first(count), parts[index]);
      for (Pit<Key>& pit : parts[index].pits)
        pit.cell = cell_at(pit.cell, row_step) + place.top * row_step + place.left;
      for (std::size_t basin = outside + 1; basin < fates.size(); ++basin) {
        if (fates[basin] != shallow)
          by_tile[index].emplace_back(cell_at(pits[basin].cell, ground.cells.stride), fates[basin]);
      }
    });
    const std::vector<Fates> above = join_remainders<Key>(parts, tiles.across(), rest);
    for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
      for (const auto& [cell, fate] : by_tile[tile])
        candidates.emplace_back(cell, resolved(fate, above[tile].by_node));
    }
  }

  Remainder<Key> rest;
  std::vector<std::pair<Cell, Fate>> candidates;
};

template <typename Key>
JoinedPackets join_packed_remainders(GridView<const Packet> packets) {
  std::vector<Remainder<Key>> parts(packets.rows() * packets.columns());
  for (std::size_t i = 0; i < parts.size(); ++i) unpack(packets.data()[i], parts[i]);
  Remainder<Key> whole;
  whole.rule = parts.back().rule;
  // The first part has the group's top and left sides, and the last its other two.
  whole.edges = parts.back().edges;
  for (const std::size_t which : {side::top, side::left})
    whole.edges.sides[which] = parts.front().edges.sides[which];
  JoinedPackets joined;
  for (const Fates& fates : join_remainders<Key>(parts, packets.columns(), whole))
    joined.spills.push_back(pack(fates));
  joined.summary = pack(whole);
  return joined;
}

Fates unpack_fates(const Packet& packet) {
  Fates fates;
  if (!packet.empty()) unpack(packet, fates);
  return fates;
}

}  // namespace

Packet summarise_depths(const Ground& block, const BlockPlace& place) {
  return block.cells.type.key_bytes() == 4 ? pack(SettledBlock<std::int32_t>(block, place).rest)
                                           : pack(SettledBlock<std::int64_t>(block, place).rest);
}

bool is_about_depths(const Packet& packet) {
  return packet.at(0) >= depths_tag;
}

JoinedPackets join_depths(GridView<const Packet> parts) {
  return parts(0, 0).at(0) == depths_tag + 4 ? join_packed_remainders<std::int32_t>(parts)
                                             : join_packed_remainders<std::int64_t>(parts);
}

Packet descend_depths(const Packet& kept, const Packet& of_group) {
  Fates fates = unpack_fates(kept);
  const Fates above = unpack_fates(of_group);
  for (Fate& fate : fates.by_node) fate = resolved(fate, above.by_node);
  return pack(fates);
}

std::vector<Cell> find_deep_pits(const Ground& block, const BlockPlace& place,
                                 const Packet& answer) {
  const Fates above = unpack_fates(answer);
  std::vector<Cell> cells;
  for (const auto& [cell, fate] : block.cells.type.key_bytes() == 4
                                      ? SettledBlock<std::int32_t>(block, place).candidates
                                      : SettledBlock<std::int64_t>(block, place).candidates) {
    if (resolved(fate, above.by_node) == deep) cells.push_back(cell);
  }
  std::ranges::sort(cells);
  return cells;
}

}  // namespace spillpoint::terrain
