#include "terrain/fill.hpp"

#include "support/height_types.hpp"
#include "support/parallel.hpp"

namespace spillpoint::terrain {

template <typename T>
JoinedTiles<T>::JoinedTiles(Target target, GridView<const T> ground,
                            const TerrainOptions<T>& options, OpenSides open, Goal goal)
    : target_(target),
      ground_(ground),
      options_(options),
      tiling_(tiles_of(ground)),
      workers_(worker_count(options.threads, tiling_.size())),
      arenas_(workers_.size()),
      routes_(tiling_.size()) {
  std::vector<TileSummary<Key>> summaries(tiling_.size());
  run_jobs(workers_.size(), tiling_.size(), [&](unsigned worker, std::size_t index) {
    std::optional<Summariser<Key>>& summariser = workers_[worker].summariser;
    Arena& arena = arenas_[worker];
    if (!summariser) summariser.emplace(target, arena, tiling_[0].rows);
    summaries[index] = summariser->summarise(Tile<T>(ground, options, tiling_[index]), arena);
    if (goal == Goal::result) routes_[index] = summariser->routes(arena);
  });
  join_.emplace(
      GridView<const TileSummary<Key>>(summaries.data(), tiling_.down(), tiling_.across()), open,
      options.connectivity == 8, arenas_);
}

template <typename T>
void JoinedTiles<T>::finish_into(std::span<const Key> levels, GridView<T> result) {
  const Levels<Key> by_tile = join_->levels(levels);
  run_jobs(workers_.size(), tiling_.size(), [&](unsigned worker, std::size_t index) {
    finish(worker, index, by_tile[index], crop(result, tiling_[index]));
  });
}

template <typename T>
void JoinedTiles<T>::finish_for(std::span<const Key> levels, const TileReceiver<T>& receive) {
  const Levels<Key> by_tile = join_->levels(levels);
  run_jobs(workers_.size(), tiling_.size(), [&](unsigned worker, std::size_t index) {
    const Window window = tiling_[index];
    workers_[worker].filled.resize(window.cells());
    const GridView<T> filled(workers_[worker].filled.data(), window.rows, window.columns);
    finish(worker, index, by_tile[index], filled);
    receive(window, filled);
  });
}

template <typename T>
void JoinedTiles<T>::finish(unsigned worker, std::size_t index, std::span<const Key> levels,
                            GridView<T> result) {
  std::optional<Finisher<T>>& finisher = workers_[worker].finisher;
  if (!finisher) finisher.emplace(target_, arenas_[worker], tiling_[0].rows);
  finisher->finish({ground_, options_, tiling_[index]}, routes_[index], levels, result);
}

#define INSTANTIATE(T) template class JoinedTiles<T>;
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::terrain
