// The level fill of ground that is in memory: summarise each tile, join, and finish each tile.
// docs/architecture.md describes the method. Walls must have been raised (walls.hpp).
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "spillpoint/terrain.hpp"
#include "support/target.hpp"
#include "terrain/finish.hpp"
#include "terrain/join.hpp"

namespace spillpoint::terrain {

/// Gets a tile's window and its filled cells, from several threads at once. It may write over that
/// tile's ground.
template <typename T>
using TileReceiver = std::function<void(const Window& tile, GridView<const T> filled)>;

enum class Goal { summary, result };

/// A terrain, or a block of one, after the first two steps. It is not empty.
template <typename T>
class JoinedTiles {
 public:
  using Key = KeyOf<T>;

  JoinedTiles(Target target, GridView<const T> ground, const TerrainOptions<T>& options,
              OpenSides open, Goal goal);

  [[nodiscard]] const TileSummary<Key>& summary() const { return join_->summary(); }

  /// Both take the levels of that summary's terminals.
  void finish_into(std::span<const Key> levels, GridView<T> result);
  void finish_for(std::span<const Key> levels, const TileReceiver<T>& receive);

 private:
  /// Each thread sets up its own scratch space, on cache lines of its own.
  struct alignas(128) Worker {
    std::optional<Summariser<Key>> summariser;
    std::optional<Finisher<T>> finisher;
    std::vector<T> filled;
  };

  void finish(unsigned worker, std::size_t index, std::span<const Key> levels, GridView<T> result);

  Target target_;
  GridView<const T> ground_;
  const TerrainOptions<T>& options_;
  Tiling tiling_;
  std::vector<Worker> workers_;
  std::vector<Arena> arenas_;
  std::vector<TileRoutes<Key>> routes_;
  std::optional<Join<Key>> join_;
};

template <typename T>
void fill(Target target, GridView<const T> ground, GridView<T> result,
          const TerrainOptions<T>& options) {
  if (ground.empty()) return;
  JoinedTiles<T>(target, ground, options, whole_edge(options), Goal::result)
      .finish_into(outside_level<KeyOf<T>>, result);
}

/// For callers that compare the fill with the ground, and have no room for both.
template <typename T>
void fill_tiles(GridView<const T> ground, const TerrainOptions<T>& options,
                const TileReceiver<T>& receive) {
  if (ground.empty()) return;
  JoinedTiles<T>(best_target(), ground, options, whole_edge(options), Goal::result)
      .finish_for(outside_level<KeyOf<T>>, receive);
}

}  // namespace spillpoint::terrain
