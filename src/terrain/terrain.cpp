// The public calls on terrains: they check their arguments, and run a verb in memory.
#include "spillpoint/terrain.hpp"

#include <cmath>
#include <functional>
#include <stdexcept>
#include <string>

#include "terrain/verb.hpp"

namespace spillpoint {
namespace {

void require(bool holds, std::string_view otherwise) {
  if (!holds) throw std::invalid_argument("spillpoint: " + std::string(otherwise));
}

using terrain::Cells;
using terrain::ConstCells;
using terrain::Detail;

void require_shape(ConstCells ground, ConstCells grid, const std::string& name) {
  require(grid.rows == ground.rows && grid.columns == ground.columns,
          name + " differs from the ground in shape");
  require(grid.stride >= grid.columns, name + " has a stride shorter than its rows");
  require(grid.empty() || grid.data != nullptr, name + " has no cells");
}

/// Walks both grids' rows in the order of their addresses, since windows of one array may
/// interleave.
bool overlap(ConstCells one, ConstCells other) {
  const std::less_equal<> not_after;
  for (std::size_t i = 0, j = 0; i < one.rows && j < other.rows;) {
    if (not_after(one.at(i, one.columns), other.at(j))) {
      ++i;
    } else if (not_after(other.at(j, other.columns), one.at(i))) {
      ++j;
    } else {
      return true;
    }
  }
  return false;
}

void require_cell_sizes(ConstCells ground, std::span<const CellSize> sizes) {
  require(ground.type.is_float, "a slope needs heights that are floats");
  require(sizes.size() == 1 || sizes.size() == ground.rows,
          "cell_sizes must hold one size, or one for each row");
  for (const auto [width, height] : sizes)
    require(width > 0 && height > 0 && std::isfinite(width + height),
            "cell_sizes must be positive");
}

/// Returns how many cells do not drain, for a check.
std::uint64_t check_and_run(Action action, const terrain::Ground& ground, Cells result) {
  require_shape(ground.cells, ground.cells, "the ground");
  if (!ground.missing.empty())
    require_shape(ground.cells, ground.missing, "the mask of missing cells");
  if (!ground.sinks.empty()) require_shape(ground.cells, ground.sinks, "the mask of sinks");
  if (action != Action::check) {
    require_shape(ground.cells, result, "the result");
    const bool in_place = ground.cells.data == result.data && ground.cells.stride == result.stride;
    require(in_place || !overlap(ground.cells, result),
            "the result overlaps the ground without being it");
  }
  check_width(ground.options, ground.cells.columns, std::identity());
  check_options(action, ground.options, !ground.sinks.empty() || ground.cells.empty(),
                std::identity());
  return run_in_memory(action, ground, result,
                       action == Action::check ? Detail::verdict : Detail::none)
      .undrained;
}

template <typename T>
std::uint64_t run(Action action, GridView<const T> ground, Cells result,
                  const TerrainOptions<T>& given) {
  terrain::Options options;
  options.nodata.assign(given.nodata.begin(), given.nodata.end());
  options.depths = given.depths;
  options.connectivity = given.connectivity;
  options.only_sinks = given.only_sinks;
  options.holes = given.holes;
  options.max_depth = given.max_depth;
  options.min_slope = given.min_slope;
  options.strict = given.strict;
  options.max_cells = given.max_cells;
  options.fill_rest = given.fill_rest;
  options.fill_pits = given.fill_pits;
  options.threads = given.threads;
  options.wrap = given.wrap;
  if (options.wants_slope()) {
    require_cell_sizes(ground, given.cell_sizes);
    options.units.cell = [&sizes = given.cell_sizes](std::size_t row) {
      const auto [width, height] = sizes[sizes.size() > 1 ? row : 0];
      return terrain::CellShape{width, height, width * height};
    };
  }
  return check_and_run(action, {ground, given.missing, given.sinks, options}, result);
}

}  // namespace

template <TerrainHeight T>
void fill(std::type_identity_t<GridView<const T>> ground, GridView<T> result,
          const TerrainOptions<T>& options) {
  run(Action::fill, ground, result, options);
}

template <TerrainHeight T>
void carve(std::type_identity_t<GridView<const T>> ground, GridView<T> result,
           const TerrainOptions<T>& options) {
  run(Action::carve, ground, result, options);
}

template <TerrainHeight T>
bool drains(GridView<const T> ground, const TerrainOptions<T>& options) {
  return run(Action::check, ground, {}, options) == 0;
}

#define INSTANTIATE(T)                                                              \
  template void fill<T>(GridView<const T>, GridView<T>, const TerrainOptions<T>&);  \
  template void carve<T>(GridView<const T>, GridView<T>, const TerrainOptions<T>&); \
  template bool drains<T>(GridView<const T>, const TerrainOptions<T>&);
SPILLPOINT_EACH_CELL_TYPE(INSTANTIATE)

}  // namespace spillpoint
