// The public calls on terrains: they check their arguments, and hand on.
#include "spillpoint/terrain.hpp"

#include <cmath>
#include <functional>
#include <stdexcept>
#include <string>

#include "support/height_types.hpp"
#include "terrain/fill.hpp"
#include "terrain/verbs.hpp"

namespace spillpoint {
namespace {

void require(bool holds, std::string_view otherwise) {
  if (!holds) throw std::invalid_argument("spillpoint: " + std::string(otherwise));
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
  if (!options.sinks.empty()) require_shape(ground, options.sinks, "the mask of sinks");
  require(options.connectivity == 8 || options.connectivity == 4, "connectivity must be 8 or 4");
  require(options.max_depth.value_or(0) >= 0, "max_depth must not be negative");
  require(options.min_slope >= 0 && std::isfinite(options.min_slope),
          "min_slope must be finite and not negative");
  if (!terrain::wants_slope(options)) return;
  require(std::is_floating_point_v<T>, "a slope needs heights that are floats");
  require(options.cell_sizes.size() == 1 || options.cell_sizes.size() == ground.rows(),
          "cell_sizes must hold one size, or one for each row");
  for (const auto [width, height] : options.cell_sizes) {
    require(width > 0 && height > 0 && std::isfinite(width + height),
            "cell_sizes must be positive");
  }
}

template <typename T>
void require_no_carving(const TerrainOptions<T>& options) {
  require(!options.max_cells && !options.fill_rest && !options.fill_pits,
          "max_cells, fill_rest and fill_pits are for carve only");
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
  require_no_carving(options);
  if (terrain::is_plain_fill(options)) return terrain::fill(best_target(), ground, result, options);
  copy_cells(ground, result);
  terrain::fill_in_place(result, options);
}

template <TerrainHeight T>
void carve(std::type_identity_t<GridView<const T>> ground, GridView<T> result,
           const TerrainOptions<T>& options) {
  require_valid(ground, options);
  require_result<T>(ground, result);
  copy_cells(ground, result);
  terrain::carve_in_place(result, options);
}

template <TerrainHeight T>
bool drains(GridView<const T> ground, const TerrainOptions<T>& options) {
  require_valid(ground, options);
  require_no_carving(options);
  return terrain::count_undrained(ground, options) == 0;
}

#define INSTANTIATE(T)                                                              \
  template void fill<T>(GridView<const T>, GridView<T>, const TerrainOptions<T>&);  \
  template void carve<T>(GridView<const T>, GridView<T>, const TerrainOptions<T>&); \
  template bool drains<T>(GridView<const T>, const TerrainOptions<T>&);
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint
