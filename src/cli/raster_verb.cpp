// fill, carve and check on a raster.
#include <atomic>
#include <limits>

#include "cli/commands.hpp"
#include "cli/raster_changes.hpp"
#include "cli/raster_outputs.hpp"
#include "cli/raster_rules.hpp"
#include "files/errors.hpp"
#include "support/parallel.hpp"

namespace spillpoint::cli {
namespace {

template <typename T>
std::uint64_t count_valid(GridView<const T> ground, const TerrainOptions<T>& options) {
  const terrain::Tiling tiling(ground.rows(), ground.columns());
  std::atomic<std::uint64_t> count = 0;
  run_jobs(worker_count(options.threads, tiling.size()), tiling.size(),
           [&](unsigned, std::size_t index) {
             count += terrain::Tile<T>(ground, options, tiling[index]).count_valid();
           });
  return count;
}

template <typename T>
bool is_missing(GridView<const T> ground, const TerrainOptions<T>& options, std::size_t cell) {
  const T height = ground.data()[cell];
  return std::isnan(height) || std::ranges::count(options.nodata, height) > 0 ||
         (!options.missing.empty() && options.missing.data()[cell] != 0);
}

template <typename T>
void check_sinks(const Request& request, GridView<const T> ground, const TerrainOptions<T>& options,
                 Summary& summary) {
  if (request.sinks.empty()) return;
  for (std::size_t cell = 0; cell < ground.rows() * ground.columns(); ++cell) {
    if (options.sinks.data()[cell] != 0 && !is_missing(ground, options, cell)) return;
  }
  const std::string fault = request.sinks + ": no sink is on a valid cell of the terrain";
  if (request.only_sinks) throw failure("{}, and --only-sinks leaves no other outlet", fault);
  summary.cautions.push_back(fault);
}

/// Turns `ground` into the result.
template <typename T>
void run_verb_on(const Request& request, const raster::Description& raster, GridView<T> ground,
                 const TerrainOptions<T>& options, Summary& summary) {
  TerrainOptions<T> unlimited = options;
  unlimited.max_depth.reset();
  summary.cells = count_valid<T>(ground, options);
  summary.stranded = terrain::count_stranded<T>(ground, options);
  const bool checking = request.verb == Verb::check;
  if (checking && options.max_depth)
    summary.undrained = terrain::count_undrained<T>(ground, unlimited);
  const Movement<T> movement =
      run_and_measure(request.verb == Verb::carve, ground, options, raster.geometry);
  summary.raised = movement.raised.in_real_units(raster);
  summary.lowered = movement.lowered.in_real_units(raster);

  const bool limited = (options.max_depth || options.max_cells) && !options.fill_rest;
  if (!limited) summary.undrained = summary.stranded + (checking ? summary.raised.cells : 0);
  if (limited && !checking) summary.undrained = terrain::count_undrained<T>(ground, unlimited);
  summary.slope_cut_past_limit =
      options.max_depth && static_cast<double>(movement.lowered.tally.max) > *options.max_depth;
}

template <typename T>
ChangeReader read_changes(GridView<const T> ground, GridView<const T> result,
                          const TerrainOptions<T>& options, const raster::Description& raster) {
  return [=, &options, &raster](std::size_t row, std::span<double> heights,
                                std::span<double> changes) {
    for (std::size_t column = 0; column < ground.columns(); ++column) {
      const T before = ground(row, column);
      const T after = result(row, column);
      const double depth = static_cast<double>(gap(before, after)) * std::abs(raster.scale);
      heights[column] = static_cast<double>(before) * raster.scale;
      changes[column] = depth == 0 || (after > before) != options.depths ? depth : -depth;
      if (is_missing(ground, options, row * ground.columns() + column)) {
        heights[column] = changes[column] = std::numeric_limits<double>::quiet_NaN();
      }
    }
  };
}

template <typename T>
Features find_features(Verb verb, GridView<T> ground, GridView<T> result,
                       const TerrainOptions<T>& options, const raster::Geometry& geometry) {
  std::vector<double> areas;
  std::vector<CellSize> sizes;
  for (const auto& row : geometry.rows) {
    areas.push_back(row.area);
    sizes.push_back({row.width, row.height});
  }
  if (verb == Verb::carve) return terrain::find_cuts<T>(ground, result, options, areas, sizes);
  return terrain::find_pools<T>(ground, result, options, areas);
}

template <typename T>
void run_with_side_outputs(const Request& request, const Heights& heights,
                           const raster::Mask& sinks, RasterOutputs& outputs, Progress& progress,
                           Summary& summary) {
  const raster::Description& raster = heights.raster;
  const GridView<T> result = heights.grid<T>();
  const TerrainOptions<T> options = rules_for<T>(request, raster, heights.hidden, sinks);
  check_sinks<T>(request, result, options, summary);
  const bool lists_pools = request.verb == Verb::check && !request.quiet;
  const bool needs_features = lists_pools || !request.report.empty();
  Arena arena;
  const bool needs_ground = needs_features || !request.change.empty() || !request.plot.empty();
  const GridView<T> ground = needs_ground ? terrain::copy_of<T>(result, arena) : GridView<T>();
  run_verb_on(request, raster, result, options, summary);
  if (!needs_ground) return;

  progress.begin("reporting", 0.8);
  const ChangeReader changes = read_changes<T>(ground, result, options, raster);
  outputs.write_change(raster, changes);
  outputs.write_map(raster, summary, changes);
  if (!needs_features) return;
  const Features features = find_features(request.verb, ground, result, options, raster.geometry);
  if (lists_pools)
    summary.remarks = list_largest(std::get<terrain::Pools>(features), raster, summary);
  outputs.write_report(raster, summary, features);
}

std::string describe_outlets(const Request& request) {
  if (request.only_sinks) return "only at sinks";
  const char* missing =
      request.holes == Holes::wall ? "missing cells that reach it" : "missing cells";
  return request.sinks.empty() ? fmt::format("at the edge and at {}", missing)
                               : fmt::format("at the edge, at {} and at sinks", missing);
}

Summary describe(const Request& request, const raster::Description& raster) {
  Summary summary;
  const std::string& unit = raster.geometry.unit;
  summary.height_unit = raster.height_unit.empty() && !request.z_factor ? unit : raster.height_unit;
  summary.volume_unit = unit.empty() ? "" : unit + "³";
  std::string heights = "heights in " + raster.height_unit;
  if (raster.height_unit.empty())
    heights = unit.empty() ? "no units" : "heights taken to be in " + unit;
  if (request.z_factor) heights = fmt::format("a z-factor of {}", to_string(*request.z_factor));
  summary.subject = fmt::format(
      "{}: {}{} × {} cells of {}, {}, open {}", request.input,
      raster.bands > 1 ? fmt::format("band {} of {}, ", request.band, raster.bands) : "",
      raster.columns, raster.rows, raster.type_name, heights, describe_outlets(request));
  return summary;
}

}  // namespace

Summary run_on_raster(const Request& request) {
  if (request.only_sinks && request.sinks.empty()) {
    throw failure("{}: --only-sinks needs --sinks FILE, or there is no outlet", request.input);
  }
  Progress progress(!request.quiet);
  const auto file = raster::open(request.input == "-" ? "/vsistdin/" : request.input, request.band);
  if (request.min_slope && file->description().geometry.sheared) {
    throw failure("{}: --min-slope needs rectangular cells; gdalwarp can make them", request.input);
  }
  const raster::Sinks sinks =
      request.sinks.empty() ? raster::Sinks() : file->read_sinks(request.sinks);
  std::vector<std::string> inputs = file->description().files;
  inputs.insert(inputs.end(), sinks.files.begin(), sinks.files.end());
  RasterOutputs outputs(request, *file, inputs);

  progress.begin("reading", 0.3);
  Arena arena;
  const Heights heights = read_heights(request, *file, arena, progress);
  progress.begin(request.verb == Verb::carve ? "carving" : "filling", 0.7);
  Summary summary = describe(request, heights.raster);
  const auto run = [&]<typename T>(T) {
    run_with_side_outputs<T>(request, heights, sinks.cells, outputs, progress, summary);
  };
  try {
    std::visit(run, heights.raster.nodata);
  } catch (const std::range_error& error) {
    throw failure("{}: {}; is its nodata value missing?", request.input, error.what());
  }
  progress.begin("writing", 1);
  outputs.write_result(heights, progress);
  outputs.commit(summary);
  return summary;
}

}  // namespace spillpoint::cli
