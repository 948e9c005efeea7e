// A verb on a raster that is in memory whole. It works in place, and keeps the ground only where an
// output needs both.
#include <mutex>

#include "cli/raster_changes.hpp"
#include "cli/raster_job.hpp"
#include "cli/raster_rules.hpp"
#include "terrain/verbs.hpp"

namespace spillpoint::cli {
namespace {

using Shapes = std::span<const CellShape>;

template <typename T>
struct Movement {
  Changes<T> raised;
  Changes<T> lowered;

  void add(T before, T after, bool depths, double cell_area) {
    if (const Gap<T> change = gap(before, after); change > 0) {
      ((after > before) != depths ? raised : lowered).add({1, change, change}, cell_area);
    }
  }
};

template <typename T>
Movement<T> measure_level_fill(GridView<T> ground, const TerrainOptions<T>& options,
                               Shapes shapes) {
  Movement<T> movement;
  std::mutex mutex;
  terrain::fill_level_tiles<T>(ground, options, [&](const Window& tile, GridView<const T> filled) {
    Changes<T> raised;
    raised.add(crop(ground, tile), filled, shapes.subspan(tile.top));
    if (raised.cells == 0) return;
    copy_cells(filled, crop(ground, tile));
    const std::lock_guard lock(mutex);
    movement.raised += raised;
  });
  return movement;
}

/// Needs no second raster either, since the cuts are logged.
template <typename T>
Movement<T> measure_breaches(GridView<T> ground, const TerrainOptions<T>& options, Shapes shapes) {
  Movement<T> movement;
  std::vector<bool> counted(ground.rows() * ground.stride());
  for (const auto& batch : terrain::carve_in_place(ground, options)) {
    for (const auto [before, cell] : batch) {
      if (counted[cell]) continue;
      counted[cell] = true;
      movement.add(before, ground.data()[cell], options.depths,
                   shapes[cell / ground.stride()].area);
    }
  }
  return movement;
}

/// Carves or fills `ground`.
template <typename T>
Movement<T> run_and_measure(bool carving, GridView<T> ground, const TerrainOptions<T>& options,
                            Shapes shapes) {
  if (carving && terrain::only_breaches(options)) return measure_breaches(ground, options, shapes);
  if (!carving && !terrain::wants_slope(options))
    return measure_level_fill(ground, options, shapes);

  Arena arena;
  const GridView<T> before = terrain::copy_of<T>(ground, arena);
  carving ? carve(ground, ground, options) : fill(ground, ground, options);
  Movement<T> movement;
  for (std::size_t row = 0; row < ground.rows(); ++row) {
    for (std::size_t column = 0; column < ground.columns(); ++column)
      movement.add(before(row, column), ground(row, column), options.depths, shapes[row].area);
  }
  return movement;
}

/// Turns `ground` into the result.
template <typename T>
void run_verb_on(RasterJob& job, GridView<T> ground, const TerrainOptions<T>& options,
                 Shapes shapes) {
  Summary& summary = job.summary;
  TerrainOptions<T> unlimited = options;
  unlimited.max_depth.reset();
  count_cells<T>(ground, options, job.counts);
  summary.stranded = terrain::count_stranded<T>(ground, options);
  const bool checking = job.request.verb == Verb::check;
  if (checking && options.max_depth)
    summary.undrained = terrain::count_undrained<T>(ground, unlimited);
  const Movement<T> movement =
      run_and_measure(job.request.verb == Verb::carve, ground, options, shapes);
  summary.raised = movement.raised.in_real_units(job.reader.raster());
  summary.lowered = movement.lowered.in_real_units(job.reader.raster());

  const bool limited = (options.max_depth || options.max_cells) && !options.fill_rest;
  if (!limited) summary.undrained = summary.stranded + (checking ? summary.raised.cells : 0);
  if (limited && !checking) summary.undrained = terrain::count_undrained<T>(ground, unlimited);
  summary.slope_cut_past_limit =
      options.max_depth && static_cast<double>(movement.lowered.max) > *options.max_depth;
}

template <typename T>
void run_with_side_outputs(RasterJob& job, const Heights& heights, unsigned threads) {
  const Request& request = job.request;
  const raster::Description& raster = job.reader.raster();
  const std::vector<CellShape> shapes = raster.geometry.cells(0, raster.rows);
  const GridView<T> result = heights.grid<T>();
  TerrainOptions<T> options = rules_for<T>(request, raster, heights);
  options.threads = threads;
  const bool lists_pools = request.verb == Verb::check && !request.quiet;
  const bool needs_features = lists_pools || !request.report.empty();
  Arena arena;
  const bool needs_ground = needs_features || !request.change.empty() || !request.plot.empty();
  const GridView<T> ground = needs_ground ? terrain::copy_of<T>(result, arena) : GridView<T>();
  run_verb_on(job, result, options, shapes);
  if (!needs_ground) return;

  job.progress.begin("reporting", 0.8);
  job.outputs.write_changes(heights.window, read_changes<T>(ground, result, options, raster.scale));
  if (!needs_features) return;
  const Features features = request.verb == Verb::carve
                                ? Features(terrain::find_cuts<T>(ground, result, options, shapes))
                                : Features(terrain::find_pools<T>(ground, result, options, shapes));
  if (lists_pools)
    job.summary.remarks = list_largest(std::get<terrain::Pools>(features), raster, job.summary);
  job.outputs.write_report(job.summary, features);
}

raster::Mask read_whole(const raster::Sinks& sinks, Extent extent) {
  raster::Mask all(extent.cells());
  const Tiling pieces(extent, sinks.piece);
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    copy_cells(view_of(sinks.read(pieces[i]), pieces[i]),
               crop(GridView(all.data(), extent.rows, extent.columns), pieces[i]));
  }
  return all;
}

}  // namespace

void run_on_whole(RasterJob& job, const WholePlan& plan) {
  const raster::Description& raster = job.reader.raster();
  job.progress.begin("reading", 0.3);
  Arena arena;
  Heights heights = job.reader.read_whole(plan.readers, arena, job.progress);
  if (job.sinks) heights.sinks = read_whole(*job.sinks, raster.extent());
  job.progress.begin(job.request.verb == Verb::carve ? "carving" : "filling", 0.7);
  std::visit([&]<typename T>(T) { run_with_side_outputs<T>(job, heights, plan.threads); },
             raster.nodata);
  job.progress.begin("writing", 0.95);
  job.outputs.write_result(heights.window, heights.cells, heights.hidden);
}

}  // namespace spillpoint::cli
