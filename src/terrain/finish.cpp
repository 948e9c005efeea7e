#include "terrain/finish.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "support/dispatch.hpp"
#include "support/height_types.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "terrain/finish.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spillpoint::terrain::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Only a level strictly above replaces a height, so the other cells keep their bits: NaN, nodata,
/// and the sign of a zero.
template <typename T>
void raise(const Tile<T>& tile, GridView<const std::uint16_t> seed_of_cell, const T* seed_levels,
           GridView<T> result) {
  const std::size_t columns = result.columns();
  for (std::size_t row = 0; row < result.rows(); ++row) {
    prefetch_row(tile.ground, row + 4);
    prefetch_row(seed_of_cell, row + 4);
    const std::uint16_t* seeds = seed_of_cell.row(row).data();
    std::array<T, tile_columns> levels;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < columns; ++i) levels[i] = seed_levels[seeds[i]];

    const T* ground = tile.ground.row(row).data();
    T* raised = result.row(row).data();
    if (tile.depths) {
      for (std::size_t i = 0; i < columns; ++i) raised[i] = std::min(ground[i], levels[i]);
    } else {
      for (std::size_t i = 0; i < columns; ++i) raised[i] = std::max(ground[i], levels[i]);
    }
  }
}

}  // namespace spillpoint::terrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillpoint::terrain {

template <typename T>
void finish(Target target, const Tile<T>& tile, const TileRoutes<KeyOf<T>>& routes,
            std::span<const KeyOf<T>> terminal_levels, GridView<T> result) {
  const KeyCodec<T> codec(tile.depths);
  const std::size_t basins = routes.spill_of_basin.size();
  const std::size_t seeds = routes.basin_of_seed.size();
  const auto levels = std::make_unique_for_overwrite<T[]>(basins + seeds);
  T* const basin_levels = levels.get();
  T* const seed_levels = basin_levels + basins;
  for (std::size_t basin = 0; basin < basins; ++basin) {
    const auto spill = routes.spill_of_basin[basin];
    basin_levels[basin] = codec.height(std::max(spill.height, terminal_levels[spill.node]));
  }
  for (std::size_t seed = 0; seed < seeds; ++seed) {
    seed_levels[seed] = basin_levels[routes.basin_of_seed[seed]];
  }
  SPILLPOINT_DISPATCH(target, raise<T>)(tile, routes.seed_of_cell, seed_levels, result);
}

#define INSTANTIATE(T)                                                     \
  template void finish(Target, const Tile<T>&, const TileRoutes<KeyOf<T>>&, \
                       std::span<const KeyOf<T>>, GridView<T>);
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::terrain
#endif
