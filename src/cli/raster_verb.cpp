// fill, carve and check on a raster.
#include <atomic>
#include <optional>

#include "cli/commands.hpp"
#include "cli/raster_changes.hpp"
#include "cli/raster_rules.hpp"
#include "cli/side_output.hpp"
#include "files/errors.hpp"
#include "files/staging.hpp"
#include "raster/raster.hpp"
#include "support/parallel.hpp"

namespace spillpoint::cli {
namespace {

struct Heights {
  raster::Description raster;
  void* cells;
  raster::Mask hidden;

  template <typename T>
  [[nodiscard]] GridView<T> grid() const {
    return {static_cast<T*>(cells), raster.rows, raster.columns};
  }
};

Heights read_heights(raster::Raster& file, Arena& arena) {
  const raster::Description& raster = file.description();
  void* const cells = std::visit(
      [&]<typename T>(T) -> void* { return arena.take<T>(raster.rows * raster.columns).data(); },
      raster.nodata);
  return {raster, cells, file.read(cells)};
}

/// A slope in whole units would cut hundreds of times as much, so integers become the smallest
/// floats that hold them.
template <typename T>
void convert_to_floats(Heights& heights, T nodata, const std::string& name, Arena& arena) {
  using Float = std::conditional_t<sizeof(T) <= 2, float, double>;
  raster::Description& raster = heights.raster;
  const T* const cells = heights.grid<T>().data();
  const std::span<Float> floats = arena.take<Float>(raster.rows * raster.columns);
  for (std::size_t i = 0; i < floats.size(); ++i) {
    floats[i] = static_cast<Float>(cells[i]);
    const bool is_nodata = raster.has_nodata && cells[i] == nodata;
    if (is_nodata || (!heights.hidden.empty() && heights.hidden[i] != 0)) continue;
    if (gap<T>(cells[i], 0) > std::uint64_t{1} << 53) {
      throw failure("{}: row {}, column {}: a slope needs floats, which cannot hold {} exactly",
                    name, i / raster.columns + 1, i % raster.columns + 1, cells[i]);
    }
  }
  heights.cells = floats.data();
  raster.nodata = static_cast<Float>(nodata);
}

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
Summary run_verb_on(const Request& request, const Heights& heights, const raster::Mask& sinks) {
  const GridView<T> ground = heights.grid<T>();
  const TerrainOptions<T> options = rules_for<T>(request, heights.raster, heights.hidden, sinks);
  TerrainOptions<T> unlimited = options;
  unlimited.max_depth.reset();

  Summary summary;
  summary.cells = count_valid<T>(ground, options);
  const bool checking = request.verb == Verb::check;
  if (checking && options.max_depth)
    summary.undrained = terrain::count_undrained<T>(ground, unlimited);
  const Movement<T> movement =
      run_and_measure(request.verb == Verb::carve, ground, options, heights.raster.geometry);
  summary.raised = movement.raised.in_real_units(heights.raster);
  summary.lowered = movement.lowered.in_real_units(heights.raster);

  const bool limited = (options.max_depth || options.max_cells) && !options.fill_rest;
  if (checking && !limited) summary.undrained = summary.raised.cells;
  if (!checking && limited) summary.undrained = terrain::count_undrained<T>(ground, unlimited);
  summary.slope_cut_past_limit =
      options.max_depth && static_cast<double>(movement.lowered.tally.max) > *options.max_depth;
  return summary;
}

void describe(const Request& request, const raster::Description& raster, Summary& summary) {
  const std::string& unit = raster.geometry.unit;
  summary.height_unit = raster.height_unit.empty() && !request.z_factor ? unit : raster.height_unit;
  summary.volume_unit = unit.empty() ? "" : unit + "³";
  std::string heights = "heights in " + raster.height_unit;
  if (raster.height_unit.empty())
    heights = unit.empty() ? "no units" : "heights taken to be in " + unit;
  if (request.z_factor) heights = fmt::format("a z-factor of {}", to_string(*request.z_factor));
  summary.subject = fmt::format(
      "{}: {}{} × {} cells of {}, {}, open at the edge{}", request.input,
      raster.bands > 1 ? fmt::format("band 1 of {}, ", raster.bands) : "", raster.columns,
      raster.rows, raster.type_name, heights,
      request.sinks.empty() ? " and at missing cells" : ", at missing cells and at sinks");
}

}  // namespace

Summary run_on_raster(const Request& request) {
  const auto file = raster::open(request.input == "-" ? "/vsistdin/" : request.input);
  if (request.min_slope && file->description().geometry.sheared) {
    throw failure("{}: --min-slope needs rectangular cells; gdalwarp can make them", request.input);
  }
  const raster::Sinks sinks =
      request.sinks.empty() ? raster::Sinks() : file->read_sinks(request.sinks);
  std::vector<std::string> inputs = file->description().files;
  inputs.insert(inputs.end(), sinks.files.begin(), sinks.files.end());
  std::optional<files::Staging> output;
  if (!request.output.empty()) {
    file->require_format(request.output);
    output.emplace(request.output, inputs);
  }
  SideOutput json(request.json, inputs);

  Arena arena;
  Heights heights = read_heights(*file, arena);
  if (request.z_factor) heights.raster.geometry.z_factor = to_double(*request.z_factor);
  const auto make_room_for_slope = [&]<typename T>(T nodata) {
    if constexpr (std::is_integral_v<T>) convert_to_floats(heights, nodata, request.input, arena);
  };
  if (request.strict || request.min_slope.value_or(Decimal{}).digits > 0)
    std::visit(make_room_for_slope, heights.raster.nodata);

  Summary summary;
  try {
    summary =
        std::visit([&]<typename T>(T) { return run_verb_on<T>(request, heights, sinks.cells); },
                   heights.raster.nodata);
  } catch (const std::range_error& error) {
    throw failure("{}: {}; is its nodata value missing?", request.input, error.what());
  }
  describe(request, heights.raster, summary);

  if (output) {
    file->write_like(
        heights.cells, heights.raster.nodata,
        {request.output, output->path(), worker_count(request.threads, heights.raster.rows)});
  }
  if (json) json->write(to_json(summary));
  if (output) output->commit(file->side_files(request.output));
  json.commit();
  return summary;
}

}  // namespace spillpoint::cli
