#include <optional>
#include <tuple>

#include "support/height_types.hpp"
#include "support/tally.hpp"
#include "terrain/features.hpp"

namespace spillpoint::terrain {
namespace {

/// Of the lowest cells around a pool, the spill point is the first that leads on downhill.
template <typename T>
using Rank = std::tuple<T, bool, Cell>;

template <typename T>
Rank<T> rank_as_spill_point(const Surface<T>& surface, Cell cell) {
  bool leads_on = surface.has(cell, mark::outlet);
  surface.each_neighbour(
      cell, [&](Cell next, unsigned) { leads_on |= surface.z[next] < surface.z[cell]; });
  return {surface.z[cell], !leads_on, cell};
}

}  // namespace

template <typename T>
Pools find_pools(GridView<const T> ground, GridView<T> result, const TerrainOptions<T>& options,
                 std::span<const CellShape> shapes) {
  Pools pools;
  std::vector<std::uint8_t> flags(ground.columns());
  for (std::size_t row = 0; row < ground.rows(); ++row) {
    std::ranges::transform(ground.row(row), result.row(row), flags.begin(),
                           [](T before, T after) { return before < after || after < before; });
    add_runs(pools.runs, row, 0, flags);
  }
  Parts parts = connected_parts(pools.runs, options.connectivity);
  pools.number_of_run = std::move(parts.of_run);
  pools.list.resize(parts.count);

  const Terrain<T> terrain(result, options);
  const Surface<T>& surface = terrain.surface();
  const auto bed = [&](Cell cell) { return terrain.turned(ground.data()[cell]); };
  std::vector<std::optional<Rank<T>>> spills(parts.count);
  for (std::size_t i = 0; i < pools.runs.size(); ++i) {
    const Run& run = pools.runs[i];
    Feature& pool = pools.list[pools.number_of_run[i]];
    std::optional<Rank<T>>& spill = spills[pools.number_of_run[i]];
    pool.number = pools.number_of_run[i];
    for (std::size_t column = run.begin; column < run.end; ++column) {
      const Cell cell = run.row * ground.columns() + column;
      const auto depth = static_cast<double>(gap(bed(cell), surface.z[cell]));
      if (pool.cells++ == 0 || bed(cell) < bed(pool.origin)) pool.origin = cell;
      pool.max_depth = std::max(pool.max_depth, depth);
      pool.extent += shapes[run.row].area;
      pool.volume += depth * shapes[run.row].area;
      surface.each_neighbour(cell, [&](Cell next, unsigned) {
        if (bed(next) != surface.z[next] || (spill && std::get<0>(*spill) < surface.z[next]))
          return;
        const Rank<T> rank = rank_as_spill_point(surface, next);
        if (!spill || rank < *spill) spill = rank;
      });
    }
  }
  for (Feature& pool : pools.list) {
    pool.level = static_cast<double>(terrain.turned(surface.z[pool.origin]));
    pool.end = std::get<2>(spills[pool.number].value());
  }
  sort_largest_first(pools.list);
  return pools;
}

#define INSTANTIATE(T)                                                                \
  template Pools find_pools(GridView<const T>, GridView<T>, const TerrainOptions<T>&, \
                            std::span<const CellShape>);
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::terrain
