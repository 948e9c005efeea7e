// The public calls on terrains: they check their arguments, and hand on.
#include "spillpoint/terrain.hpp"

#include <atomic>
#include <functional>
#include <stdexcept>
#include <string>

#include "support/height_types.hpp"
#include "support/tally.hpp"
#include "terrain/fill.hpp"

namespace spillpoint {
namespace {

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::invalid_argument("spillpoint: " + otherwise);
}

template <typename T, typename U>
void require_shape(GridView<T> ground, GridView<U> grid, const std::string& name) {
  require(grid.rows() == ground.rows() && grid.columns() == ground.columns(),
          name + " differs from the ground in shape");
  require(grid.stride() >= grid.columns(), name + " has a stride shorter than its rows");
  require(grid.empty() || grid.data() != nullptr, name + " has no cells");
}

template <typename T>
void require_valid(GridView<const T> ground, const TerrainOptions<T>& options) {
  require_shape(ground, ground, "the ground");
  if (!options.missing.empty()) require_shape(ground, options.missing, "the mask of missing cells");
}

/// Walks both grids' rows in the order of their addresses, since windows of one array may
/// interleave.
template <typename T>
bool overlap(GridView<const T> one, GridView<const T> other) {
  const std::less_equal<const T*> not_after;
  for (std::size_t i = 0, j = 0; i < one.rows() && j < other.rows();) {
    if (not_after(one.row(i).data() + one.columns(), other.row(j).data())) {
      ++i;
    } else if (not_after(other.row(j).data() + other.columns(), one.row(i).data())) {
      ++j;
    } else {
      return true;
    }
  }
  return false;
}

template <typename T>
void require_result(GridView<const T> ground, GridView<const T> result) {
  require_shape(ground, result, "the result");
  const bool in_place = ground.data() == result.data() && ground.stride() == result.stride();
  require(in_place || !overlap(ground, result), "the result overlaps the ground without being it");
}

}  // namespace

template <TerrainHeight T>
void fill(std::type_identity_t<GridView<const T>> ground, GridView<T> result,
          const TerrainOptions<T>& options) {
  require_valid(ground, options);
  require_result<T>(ground, result);
  terrain::fill(best_target(), ground, result, options);
}

template <TerrainHeight T>
bool drains(GridView<const T> ground, const TerrainOptions<T>& options) {
  require_valid(ground, options);
  const terrain::Tiling tiling(ground.rows(), ground.columns());
  std::atomic<bool> dry = true;
  terrain::fill_tiles<T>(ground, options, [&](std::size_t tile, GridView<const T> filled) {
    const GridView<const T> before = terrain::crop(ground, tiling[tile]);
    for (std::size_t row = 0; row < filled.rows() && dry; ++row) {
      if (tally_changes(before.row(row), filled.row(row)).cells > 0) dry = false;
    }
  });
  return dry;
}

#define INSTANTIATE(T)                                                             \
  template void fill<T>(GridView<const T>, GridView<T>, const TerrainOptions<T>&); \
  template bool drains<T>(GridView<const T>, const TerrainOptions<T>&);
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint
