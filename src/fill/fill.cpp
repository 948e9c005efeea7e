#include "fill/fill.hpp"

#include <optional>

#include "fill/join_tree.hpp"
#include "support/threads.hpp"

namespace spillpoint::terrain {
namespace {

/// A terrain, or a block of one, after the first two steps.
template <typename Key>
class JoinedTiles {
 public:
  /// Keeps a reference to `ground`. Without `keeps_routes`, the tiles cannot be finished.
  JoinedTiles(const Ground& ground, Sides edges, bool keeps_routes, const TileWatcher& watch = {})
      : ground_(ground),
        edges_(edges),
        codec_(ground),
        tiles_(ground.tiles()),
        tree_({tiles_.down(), tiles_.across()}, 8),
        workers_(worker_count(ground.options.threads, tiles_.size())),
        routes_(tiles_.size()),
        nodes_(tree_.nodes()) {
    run_jobs(workers_.size(), tiles_.size(), [&](unsigned number, std::size_t index) {
      Arena& arena = workers_[number].arena;
      std::optional<Summariser<Key>>& summariser = workers_[number].summariser;
      if (!summariser) summariser.emplace(ground.options.target, codec_, arena, tiles_[0].rows);
      nodes_[index].summary = summariser->summarise(ground.part(tiles_[index]), arena);
      if (keeps_routes) routes_[index] = summariser->routes(arena);
      if (watch) watch(ground.part(tiles_[index]));
    });
    const std::vector<std::size_t>& starts = tree_.tier_starts();
    for (std::size_t tier = 1; tier + 1 < starts.size(); ++tier) {
      const std::size_t groups = starts[tier + 1] - starts[tier];
      run_jobs(worker_count(workers_.size(), groups), groups, [&](unsigned number, std::size_t i) {
        join_group(starts[tier] + i, workers_[number].arena);
      });
    }
  }

  [[nodiscard]] Packet summary() const {
    return pack_summary(nodes_.back().summary, edges_of(ground_.options, edges_));
  }

  void finish(const Packet& own_levels, Cells result, const TileReceiver& receive) {
    // The levels come down the tree: each part's follow from its spills and its group's levels.
    std::vector<std::vector<Key>> levels(tree_.nodes());
    levels.back() = own_levels.empty() ? std::vector{bottom_key<Key>}
                                       : unpack_levels<Key>(own_levels, summary());
    for (std::size_t node = tree_.nodes(); node-- > tree_.pieces();) {
      for (std::size_t i = 0; const std::size_t part : tree_.group(node).parts)
        find_levels(nodes_[node].spills[i++], levels[node], levels[part]);
    }
    run_jobs(workers_.size(), tiles_.size(), [&](unsigned number, std::size_t index) {
      Worker& worker = workers_[number];
      const Window window = tiles_[index];
      if (!receive) return finish_tile(worker, index, levels[index], result.part(window));
      worker.filled.resize(window.cells() * codec_.type.bytes);
      const Cells filled(codec_.type, worker.filled.data(), {window.rows, window.columns},
                         window.columns);
      finish_tile(worker, index, levels[index], filled);
      receive(window, filled);
    });
  }

 private:
  /// Each thread sets up its own scratch space, on cache lines of its own.
  struct alignas(128) Worker {
    Arena arena;
    std::optional<Summariser<Key>> summariser;
    void* cell_levels = nullptr;  // By Position.
    std::vector<std::byte> filled;
    std::vector<Key> basin_keys;
    std::vector<Key> basin_levels;  // No level is wider than a key.
  };

  template <typename Node>
  static void find_levels(std::span<const Spill<Key, Node>> spills, std::span<const Key> beyond,
                          std::vector<Key>& levels) {
    levels.resize(spills.size());
    std::ranges::transform(spills, levels.begin(), [&](auto spill) { return spill.level(beyond); });
  }

  void join_group(std::size_t node, Arena& arena) {
    Sides edges = edges_;
    const JoinTree::Group group = tree_.group(node);
    std::vector<TileSummary<Key>> parts(group.parts.size());
    std::ranges::transform(group.parts, parts.begin(),
                           [&](std::size_t part) { return nodes_[part].summary; });
    std::ranges::transform(edges, group.sides, edges.begin(), std::logical_and());
    nodes_[node] = join<Key>({parts.data(), group.size.rows, group.size.columns},
                             edges_of(ground_.options, edges), arena);
  }

  void finish_tile(Worker& worker, std::size_t index, std::span<const Key> levels, Cells result) {
    const TileRoutes<Key>& routes = routes_[index];
    const ConstCells cells = ground_.cells.part(tiles_[index]);
    if (routes.seeds.empty()) return copy_cells(cells, result);
    if (worker.cell_levels == nullptr)
      worker.cell_levels = take_tile_array<Key>(worker.arena, tiles_[0].rows);
    find_levels(routes.spill_of_basin, levels, worker.basin_keys);
    worker.basin_levels.resize(worker.basin_keys.size());
    codec_.keys_to_levels(codec_, worker.basin_keys.data(), worker.basin_keys.size(),
                          worker.basin_levels.data());
    raise_tile(ground_.options.target, codec_, routes, worker.basin_levels.data(),
               worker.cell_levels, cells, result);
  }

  const Ground& ground_;
  Sides edges_;
  KeyCodec codec_;
  Tiling tiles_;
  JoinTree tree_;
  std::vector<Worker> workers_;
  std::vector<TileRoutes<Key>> routes_;
  std::vector<Joined<Key>> nodes_;
};

}  // namespace

Packet summarise_levels(const Ground& block, Sides edges) {
  return block.cells.type.key_bytes() == 4
             ? JoinedTiles<std::int32_t>(block, edges, false).summary()
             : JoinedTiles<std::int64_t>(block, edges, false).summary();
}

void fill_level(const Ground& block, Sides edges, const Packet& levels, Cells result,
                const TileReceiver& receive, const TileWatcher& watch) {
  if (block.cells.empty()) return;
  block.cells.type.key_bytes() == 4
      ? JoinedTiles<std::int32_t>(block, edges, true, watch).finish(levels, result, receive)
      : JoinedTiles<std::int64_t>(block, edges, true, watch).finish(levels, result, receive);
}

}  // namespace spillpoint::terrain
