#include "terrain/deep_pits.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>

#include "support/height_types.hpp"
#include "support/parallel.hpp"
#include "support/radix_sort.hpp"
#include "support/steps.hpp"
#include "terrain/seams.hpp"
#include "terrain/summary.hpp"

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
  std::vector<std::size_t> deep;
};

template <typename Key>
Remainder<Key> settle(const TileBasins<Key>& basins, const Window& window, std::size_t columns,
                      const IsTooDeep<Key>& is_too_deep, std::vector<Pass<Key, Basin>>& spare) {
  constexpr Terminal inner = UINT32_MAX;
  Remainder<Key> rest = {basins.summary, {}, {}, {}};
  std::vector<Terminal> nodes(basins.pits.size(), inner);
  const auto in_terrain = [&](Pit<Key> pit) -> Pit<Key> {
    return {pit.key, (window.top + pit.cell / tile_columns) * columns + window.left +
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

/// The tiles' remainders as one graph.
template <typename Key>
class Remainders {
  using Side = typename TileSummary<Key>::Rim TileSummary<Key>::*;
  using Summary = TileSummary<Key>;

 public:
  Remainders(GridView<const Remainder<Key>> tiles, bool diagonals, bool open_edge) : tiles_(tiles) {
    for (std::size_t index = 0; index < tiles.rows() * tiles.columns(); ++index) {
      const Remainder<Key>& tile = tiles.data()[index];
      offsets_.push_back(pits_.size());
      pits_.insert(pits_.end(), tile.pits.begin(), tile.pits.end());
      for (const auto& pass : tile.passes) {
        passes_.push_back({pass.height, node(index, pass.one), node(index, pass.other)});
      }
    }
    const std::size_t across = tiles.columns();
    const auto row = [&](std::size_t i, Side side) { return bank(i * across, 1, across, side); };
    const auto column = [&](std::size_t i, Side side) {
      return bank(i, across, tiles.rows(), side);
    };
    for (std::size_t i = 1; i < tiles.rows(); ++i) {
      add_seam(row(i - 1, &Summary::bottom), row(i, &Summary::top), diagonals);
    }
    for (std::size_t i = 1; i < across; ++i) {
      add_seam(column(i - 1, &Summary::right), column(i, &Summary::left), diagonals);
    }
    if (!open_edge) return;
    for (const auto& edge : {row(0, &Summary::top), row(tiles.rows() - 1, &Summary::bottom),
                             column(0, &Summary::left), column(across - 1, &Summary::right)}) {
      for (const auto cell : edge) passes_.push_back({cell.height, cell.node, outside});
    }
  }

  std::vector<std::size_t> deep_pits(const IsTooDeep<Key>& is_too_deep) {
    std::vector<std::size_t> deep;
    for (const Remainder<Key>& tile : std::span(tiles_.data(), offsets_.size())) {
      deep.insert(deep.end(), tile.deep.begin(), tile.deep.end());
    }
    std::vector<Pass<Key, Terminal>> spare;
    join_lowest_first<Key, Terminal>(passes_, pits_, spare,
                                     [&](Terminal, Terminal higher, Key pass) {
                                       if (is_too_deep(pass, pits_[higher].key))
                                         deep.push_back(pits_[higher].cell);
                                     });
    std::ranges::sort(deep);
    return deep;
  }

 private:
  using Cells = std::vector<Spill<Key, Terminal>>;

  [[nodiscard]] Terminal node(std::size_t tile, Terminal own) const {
    return own == outside ? outside : offsets_[tile] + own;
  }

  [[nodiscard]] Cells bank(std::size_t tile, std::size_t step, std::size_t count, Side side) const {
    Cells cells;
    for (; count > 0; --count, tile += step) {
      for (const auto cell : tiles_.data()[tile].summary.*side) {
        cells.push_back({cell.height, node(tile, cell.node)});
      }
    }
    return cells;
  }

  void add_seam(Cells one, Cells other, bool diagonals) {
    const std::size_t size = passes_.size();
    passes_.resize(size + 2 * one.size());
    passes_.resize(sew<Key>(one, other, diagonals, &passes_[size]) - passes_.data());
  }

  GridView<const Remainder<Key>> tiles_;
  std::vector<std::size_t> offsets_;
  std::vector<Pit<Key>> pits_;
  std::vector<Pass<Key, Terminal>> passes_;
};

}  // namespace

template <typename T>
std::vector<std::size_t> find_deep_pits(GridView<const T> ground,
                                        const TerrainOptions<T>& options) {
  using Key = KeyOf<T>;
  struct alignas(128) Worker {
    Arena arena;
    std::optional<Summariser<Key>> summariser;
    std::vector<Pass<Key, Basin>> spare;
  };
  const IsTooDeep<Key> is_too_deep = [&, codec = KeyCodec<T>(options.depths)](Key pass, Key pit) {
    const T one = codec.height(pass);
    const T other = codec.height(pit);
    return exceeds(std::max(one, other), std::min(one, other), *options.max_depth);
  };
  const Tiling tiling = tiles_of(ground);
  std::vector<Worker> workers(worker_count(options.threads, tiling.size()));
  std::vector<Remainder<Key>> tiles(tiling.size());
  run_jobs(workers.size(), tiling.size(), [&](unsigned number, std::size_t index) {
    Worker& worker = workers[number];
    if (!worker.summariser) worker.summariser.emplace(best_target(), worker.arena, tiling[0].rows);
    const Tile<T> tile(ground, options, tiling[index]);
    tiles[index] = settle(worker.summariser->basins(tile, worker.arena), tiling[index],
                          ground.columns(), is_too_deep, worker.spare);
  });
  return Remainders<Key>({tiles.data(), tiling.down(), tiling.across()}, options.connectivity == 8,
                         !options.only_sinks)
      .deep_pits(is_too_deep);
}

#define INSTANTIATE(T) \
  template std::vector<std::size_t> find_deep_pits(GridView<const T>, const TerrainOptions<T>&);
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::terrain
