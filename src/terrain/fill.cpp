#include "terrain/fill.hpp"

#include <algorithm>
#include <memory>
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
      : tiling(ground.rows(), ground.columns()),
        workers(worker_count(options.threads, tiling.size())),
        target_(target),
        ground_(ground),
        options_(options),
        arenas_(workers),
        routes_(tiling.size()) {
    if (ground.empty()) return;
    std::vector<TileSummary<Key>> summaries(tiling.size());
    std::vector<std::unique_ptr<Summariser<Key>>> summarisers(workers);
    run_jobs(workers, tiling.size(), [&](unsigned worker, std::size_t index) {
      auto& summariser = summarisers[worker];
      if (!summariser) {
        summariser = std::make_unique<Summariser<Key>>(target, arenas_[worker], tiling[0].rows);
      }
      summaries[index] = summariser->summarise(tile(index));
      routes_[index] = summariser->routes(arenas_[worker]);
    });
    levels_ = join<Key>(summaries, tiling.across());
  }

  void finish_tile(std::size_t index, GridView<T> result) const {
    finish<T>(target_, tile(index), routes_[index], levels_[index], result);
  }

  const Tiling tiling;
  const unsigned workers;

 private:
  [[nodiscard]] Tile<T> tile(std::size_t index) const { return {ground_, options_, tiling[index]}; }

  Target target_;
  GridView<const T> ground_;
  const TerrainOptions<T>& options_;
  std::vector<Arena> arenas_;
  std::vector<TileRoutes<Key>> routes_;
  std::vector<std::vector<Key>> levels_;
};

}  // namespace

template <typename T>
void fill(Target target, GridView<const T> ground, GridView<T> result,
          const TerrainOptions<T>& options) {
  const JoinedTiles<T> joined(target, ground, options);
  run_jobs(joined.workers, joined.tiling.size(), [&](unsigned, std::size_t index) {
    joined.finish_tile(index, crop(result, joined.tiling[index]));
  });
}

template <typename T>
void fill_tiles(GridView<const T> ground, const TerrainOptions<T>& options,
                const TileReceiver<T>& receive) {
  const JoinedTiles<T> joined(best_target(), ground, options);
  std::vector<std::vector<T>> buffers(joined.workers);
  run_jobs(joined.workers, joined.tiling.size(), [&](unsigned worker, std::size_t index) {
    const Window window = joined.tiling[index];
    buffers[worker].resize(window.rows * window.columns);
    const GridView<T> filled(buffers[worker].data(), window.rows, window.columns);
    joined.finish_tile(index, filled);
    receive(index, filled);
  });
}

#define INSTANTIATE(T)                                                                 \
  template void fill(Target, GridView<const T>, GridView<T>, const TerrainOptions<T>&); \
  template void fill_tiles(GridView<const T>, const TerrainOptions<T>&, const TileReceiver<T>&);
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::terrain
