#include "terrain/finish.hpp"

#include <algorithm>

#include "support/dispatch.hpp"
#include "support/height_types.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "terrain/finish.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "terrain/spread-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spillpoint::terrain::HWY_NAMESPACE {

/// Only a level strictly above replaces a height, so the other cells keep their bits: NaN, nodata,
/// and the sign of a zero.
template <typename T>
HWY_INLINE void raise_row(const T* ground, const Level<T>* levels, std::size_t columns, bool depths,
                          T* raised) {
  if (depths) {
    for (std::size_t i = 0; i < columns; ++i) raised[i] = std::min<T>(ground[i], levels[i]);
  } else {
    for (std::size_t i = 0; i < columns; ++i) raised[i] = std::max<T>(ground[i], levels[i]);
  }
}

/// `levels` holds the seeds' levels. Rows are raised during the second sweep, as they get theirs.
template <typename T>
void raise(const Tile<T>& tile, GridView<const std::uint8_t> courses, Level<T>* levels,
           GridView<T> result) {
  for (std::size_t row = 1; row < result.rows(); ++row) label_from_above(courses, row, levels);
  for (std::size_t row = result.rows(); row-- > 0;) {
    prefetch_row(tile.ground, row - prefetch_distance);
    label_from_below(courses, row, levels);
    raise_row(tile.ground.row(row).data(), levels + row * tile_columns, result.columns(),
              tile.depths, result.row(row).data());
  }
}

}  // namespace spillpoint::terrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillpoint::terrain {

template <typename T>
void Finisher<T>::finish(const Tile<T>& tile, const TileRoutes<KeyOf<T>>& routes,
                         std::span<const KeyOf<T>> terminal_levels, GridView<T> result) {
  if (routes.seeds.empty()) return copy_cells(tile.ground, result);
  const KeyCodec<T> codec(tile.depths);
  basin_levels_.resize(routes.spill_of_basin.size());
  std::ranges::transform(routes.spill_of_basin, basin_levels_.begin(),
                         [&](auto spill) { return codec.height(spill.level(terminal_levels)); });
  for (std::size_t seed = 0; seed < routes.seeds.size(); ++seed) {
    levels_[routes.seeds[seed]] = basin_levels_[routes.basin_of_seed[seed]];
  }
  SPILLPOINT_DISPATCH(target_, raise<T>)
  (tile, routes.courses, levels_, result);
}

#define INSTANTIATE(T) template class Finisher<T>;
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::terrain
#endif
