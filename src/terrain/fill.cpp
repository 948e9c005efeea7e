#include "terrain/fill.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "support/height_types.hpp"
#include "support/parallel.hpp"
#include "terrain/finish.hpp"
#include "terrain/join.hpp"
#include "terrain/summary.hpp"

namespace spillpoint::terrain {
namespace {

/// A terrain after the first two steps.
template <typename T>
class JoinedTiles {
  using Key = KeyOf<T>;

 public:
  JoinedTiles(Target target, GridView<const T> ground, const TerrainOptions<T>& options)
      : target_(target),
        ground_(ground),
        options_(options),
        tiling_(ground.rows(), ground.columns()),
        workers_(worker_count(options.threads, tiling_.size())),
        arenas_(workers_.size()),
        routes_(tiling_.size()) {
    if (ground.empty()) return;
    std::vector<TileSummary<Key>> summaries(tiling_.size());
    each_tile([&](Worker& worker, Arena& arena, std::size_t index) {
      if (!worker.summariser) worker.summariser.emplace(target, arena, tiling_[0].rows);
      summaries[index] = worker.summariser->summarise(tile(index), arena);
      routes_[index] = worker.summariser->routes(arena);
    });
    levels_ = join<Key>({summaries.data(), tiling_.down(), tiling_.across()},
                        options.connectivity == 8, !options.only_sinks, arenas_);
  }

  void finish_into(GridView<T> result) {
    each_tile([&](Worker& worker, Arena& arena, std::size_t index) {
      finish(worker, arena, index, crop(result, tiling_[index]));
    });
  }

  void finish_for(const TileReceiver<T>& receive) {
    each_tile([&](Worker& worker, Arena& arena, std::size_t index) {
      const Window window = tiling_[index];
      worker.filled.resize(window.rows * window.columns);
      const GridView<T> filled(worker.filled.data(), window.rows, window.columns);
      finish(worker, arena, index, filled);
      receive(index, filled);
    });
  }

 private:
  /// Each thread sets up its own scratch space, on cache lines of its own.
  struct alignas(128) Worker {
    std::optional<Summariser<Key>> summariser;
    std::optional<Finisher<T>> finisher;
    std::vector<T> filled;
  };

  template <typename Work>
  void each_tile(Work work) {
    run_jobs(workers_.size(), tiling_.size(), [&](unsigned worker, std::size_t index) {
      work(workers_[worker], arenas_[worker], index);
    });
  }

  [[nodiscard]] Tile<T> tile(std::size_t index) const {
    return {ground_, options_, tiling_[index]};
  }

  void finish(Worker& worker, Arena& arena, std::size_t index, GridView<T> result) {
    if (!worker.finisher) worker.finisher.emplace(target_, arena, tiling_[0].rows);
    worker.finisher->finish(tile(index), routes_[index], levels_[index], result);
  }

  Target target_;
  GridView<const T> ground_;
  const TerrainOptions<T>& options_;
  Tiling tiling_;
  std::vector<Worker> workers_;
  std::vector<Arena> arenas_;
  std::vector<TileRoutes<Key>> routes_;
  Levels<Key> levels_;
};

}  // namespace

template <typename T>
void fill(Target target, GridView<const T> ground, GridView<T> result,
          const TerrainOptions<T>& options) {
  JoinedTiles<T>(target, ground, options).finish_into(result);
}

template <typename T>
void fill_tiles(GridView<const T> ground, const TerrainOptions<T>& options,
                const TileReceiver<T>& receive) {
  JoinedTiles<T>(best_target(), ground, options).finish_for(receive);
}

#define INSTANTIATE(T)                                                                  \
  template void fill(Target, GridView<const T>, GridView<T>, const TerrainOptions<T>&); \
  template void fill_tiles(GridView<const T>, const TerrainOptions<T>&, const TileReceiver<T>&);
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::terrain
