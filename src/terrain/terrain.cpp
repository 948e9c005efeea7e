// The public calls on terrains and pools: they check their arguments, and run a verb in memory.
#include "spillpoint/terrain.hpp"

#include <cmath>
#include <functional>
#include <stdexcept>
#include <string>

#include "carve/channels.hpp"
#include "ground/shapes.hpp"
#include "profile/running.hpp"
#include "spillpoint/pools.hpp"
#include "terrain/kept_pools.hpp"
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
  require(sizes.size() == 1 || sizes.size() == ground.rows,
          "cell_sizes must hold one size, or one for each row");
  for (const auto [width, height] : sizes)
    require(width > 0 && height > 0 && std::isfinite(width + height),
            "cell_sizes must be positive");
}

void require_sense(Action action, const terrain::Ground& ground) {
  require_shape(ground.cells, ground.cells, "the ground");
  if (!ground.missing.empty())
    require_shape(ground.cells, ground.missing, "the mask of missing cells");
  if (!ground.sinks.empty()) require_shape(ground.cells, ground.sinks, "the mask of sinks");
  require(ground.cells.type.is_float || !ground.options.wants_slope(),
          "a slope needs heights that are floats");
  check_width(ground.options, ground.cells.columns, std::identity());
  check_options(action, ground.options, !ground.sinks.empty() || ground.cells.empty(),
                std::identity());
}

terrain::Account check_and_run(Action action, const terrain::Ground& ground, Cells result,
                               Detail detail) {
  require_sense(action, ground);
  if (detail == Detail::none) {
    require_shape(ground.cells, result, "the result");
    const bool in_place = ground.cells.data == result.data && ground.cells.stride == result.stride;
    require(in_place || !overlap(ground.cells, result),
            "the result overlaps the ground without being it");
  }
  return run_in_memory(action, ground, result, detail);
}

/// The options refer to `given`. The sizes of cells are read only if they are needed.
template <typename T>
terrain::Options options_for(ConstCells ground, const TerrainOptions<T>& given, bool measures) {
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
  options.has_channels = !given.channels.empty() || !given.channel_mask.empty();
  options.has_barriers = !given.barriers.empty() || !given.barrier_mask.empty();
  if (options.wants_slope() || measures) {
    require_cell_sizes(ground, given.cell_sizes);
    options.units.cell = [&sizes = given.cell_sizes](std::size_t row) {
      const auto [width, height] = sizes[sizes.size() > 1 ? row : 0];
      return terrain::CellShape{width, height, width * height};
    };
  }
  return options;
}

/// A ground with a caller's lines put on its grid. Keeps a reference to the options.
struct LinedGround {
  template <typename T>
  LinedGround(ConstCells cells, const TerrainOptions<T>& given, const terrain::Options& options)
      : ground{cells, given.missing, given.sinks, options} {
    add_channels(given.channels, given.channel_mask);
    add_barriers(given.barriers, given.barrier_mask);
  }

  void add_channels(std::span<const GridLine> lines, terrain::Mask mask) {
    if (!mask.empty()) require_shape(ground.cells, mask, "the mask of channels");
    const std::vector<terrain::Cell> marked = terrain::marked_cells(mask);
    if (lines.empty() && marked.empty()) return;
    ground.channels =
        &channels.emplace(ground.cells.extent(), ground.options.has_diagonals(), lines, marked);
  }

  void add_barriers(const std::vector<GridLine>& lines, terrain::Mask mask) {
    if (!mask.empty()) require_shape(ground.cells, mask, "the mask of barriers");
    ground.barriers = mask;
    if (lines.empty()) return;
    barriers.resize(ground.cells.extent().cells());
    const GridView marks(barriers.data(), ground.cells.rows, ground.cells.columns);
    if (!mask.empty()) terrain::copy_cells(mask, marks);
    terrain::mark_shapes({.lines = lines}, marks);
    ground.barriers = marks;
  }

  terrain::Ground ground;
  std::optional<terrain::Channels> channels;
  std::vector<std::uint8_t> barriers;
};

template <typename T>
terrain::Account run(Action action, GridView<const T> ground, Cells result,
                     const TerrainOptions<T>& given, Detail detail = Detail::none,
                     const Limits& limits = {}) {
  terrain::Options options = options_for(ground, given, detail == Detail::records);
  options.query.limits = limits;
  return check_and_run(action, LinedGround(ground, given, options).ground, result, detail);
}

void require_sense(const Limits& limits) {
  terrain::Options options;
  options.query.limits = limits;
  check_options(Action::fill, options, false, std::identity());
}

template <typename T>
terrain::Records profile_records(bool carving, std::span<const T> ground,
                                 const ProfileOptions& options, const Limits& limits) {
  require_sense(limits);
  terrain::Records records;
  add_profile_records(carving, ground, options, 0, records);
  rank_records(records, limits);
  return records;
}

terrain::Records answer(const terrain::KeptPools& kept, const PoolQuery& asked,
                        terrain::Query query) {
  require_sense(asked.limits);
  query.is_nested = asked.tree;
  query.limits = asked.limits;
  return kept.measured().records(
      asked.rain ? kept.pour(asked.rain->depth, asked.rain->runoff) : kept.pour({}, {}), query);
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
  return run(Action::check, ground, {}, options, Detail::verdict).undrained == 0;
}

template <TerrainHeight T>
std::vector<Pool> pools(GridView<const T> ground, const TerrainOptions<T>& options,
                        const Limits& limits) {
  return run(Action::fill, ground, {}, options, Detail::records, limits).records.pools;
}

template <TerrainHeight T>
std::vector<Cut> cuts(GridView<const T> ground, const TerrainOptions<T>& options,
                      const Limits& limits) {
  return run(Action::carve, ground, {}, options, Detail::records, limits).records.cuts;
}

template <ProfileHeight T>
std::vector<Pool> pools(std::span<const T> ground, const ProfileOptions& options,
                        const Limits& limits) {
  return profile_records(false, ground, options, limits).pools;
}

template <ProfileHeight T>
std::vector<Cut> cuts(std::span<const T> ground, const ProfileOptions& options,
                      const Limits& limits) {
  return profile_records(true, ground, options, limits).cuts;
}

template <TerrainHeight T>
struct Depressions<T>::State : terrain::KeptPools {
  using KeptPools::KeptPools;
};

template <TerrainHeight T>
Depressions<T>::Depressions(GridView<const T> ground, const TerrainOptions<T>& options) {
  const terrain::Options inner = options_for(ground, options, true);
  LinedGround whole(ground, options, inner);
  require_sense(Action::fill, whole.ground);
  state_ = std::make_shared<State>(whole.ground);
}

template <TerrainHeight T>
Depressions<T>::Depressions(std::span<const T> ground, const ProfileOptions& options) {
  profile::Strung points;
  if constexpr (ProfileHeight<T>) {
    add_to_string(ground, options, 0, points);
  } else {
    add_to_string<std::int32_t>(std::vector<std::int32_t>(ground.begin(), ground.end()), options, 0,
                                points);
  }
  terrain::Options inner;
  inner.nodata = options.nodata;
  inner.depths = options.depths;
  inner.units.z_factor = options.z_factor;
  std::erase_if(inner.nodata, [](long double value) {
    return !terrain::CellType::of<T>().range().nodata_for(value);
  });
  const terrain::Mask missing(options.missing.data(), 1, options.missing.size());
  state_ = std::make_shared<State>(
      terrain::Ground{GridView(ground.data(), 1, ground.size()), missing, {}, inner},
      std::move(points), 1);
}

template <TerrainHeight T>
Balance Depressions<T>::fill(const Rain& rain, std::span<Level> result) const {
  const terrain::Water water = state_->pour(rain.depth, rain.runoff);
  state_->raise(water, result.data(), result.size());
  return water.balance(state_->measured().units().volume());
}

template <TerrainHeight T>
std::vector<Pool> Depressions<T>::pools(const PoolQuery& query) const {
  return answer(*state_, query, {}).pools;
}

template <TerrainHeight T>
std::vector<CurvePoint> Depressions<T>::curves(const PoolQuery& query) const {
  return answer(*state_, query, {.wants_curves = true}).curves;
}

template <TerrainHeight T>
std::vector<std::uint32_t> Depressions<T>::ids(const PoolQuery& query) const {
  return answer(*state_, query, {.wants_ids = true}).ids;
}

template <TerrainHeight T>
std::vector<double> Depressions<T>::wet_at() const {
  return state_->measured().wet_at();
}

#define INSTANTIATE(T)                                                                             \
  template void fill<T>(GridView<const T>, GridView<T>, const TerrainOptions<T>&);                 \
  template void carve<T>(GridView<const T>, GridView<T>, const TerrainOptions<T>&);                \
  template bool drains<T>(GridView<const T>, const TerrainOptions<T>&);                            \
  template std::vector<Pool> pools<T>(GridView<const T>, const TerrainOptions<T>&, const Limits&); \
  template std::vector<Cut> cuts<T>(GridView<const T>, const TerrainOptions<T>&, const Limits&);   \
  template class Depressions<T>;
SPILLPOINT_EACH_CELL_TYPE(INSTANTIATE)
#undef INSTANTIATE

#define INSTANTIATE(T)                                                                           \
  template std::vector<Pool> pools<T>(std::span<const T>, const ProfileOptions&, const Limits&); \
  template std::vector<Cut> cuts<T>(std::span<const T>, const ProfileOptions&, const Limits&);
SPILLPOINT_EACH_PROFILE_HEIGHT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spillpoint
