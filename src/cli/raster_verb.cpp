// fill, carve and check on a raster: open the files, plan the memory, and run.
#include <malloc.h>

#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/raster_job.hpp"
#include "files/errors.hpp"
#include "files/memory.hpp"
#include "files/seekable.hpp"
#include "terrain/packets.hpp"

namespace spillpoint::cli {
namespace {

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
      "{}: {}{} × {} cells of {}, {}, open {}", input_name(request),
      raster.bands > 1 ? fmt::format("band {} of {}, ", request.band, raster.bands) : "",
      raster.columns, raster.rows, raster.type_name, heights, describe_outlets(request));
  return summary;
}

std::string no_valid_sink(const Request& request) {
  return request.sinks + ": no sink is on a valid cell of the terrain";
}

void run(RasterJob& job, const MemoryPlan& plan) {
  const Request& request = job.request;
  try {
    const auto* blocks = std::get_if<BlockPlan>(&plan.way);
    blocks != nullptr ? run_in_blocks(job, *blocks)
                      : run_on_whole(job, std::get<WholePlan>(plan.way));
  } catch (const std::range_error& error) {
    throw failure("{}: {}; is its nodata value missing?", input_name(request), error.what());
  } catch (const terrain::NoOutlet&) {
    throw failure("{}, and --only-sinks leaves no other outlet", no_valid_sink(request));
  } catch (const terrain::GroundChanged&) {
    throw failure("{}: it changed while it was read", input_name(request));
  }
  job.summary.cells = job.counts.valid;
  if (job.sinks && job.counts.sinks == 0) job.summary.cautions.push_back(no_valid_sink(request));
}

/// By default malloc learns to keep large freed blocks, which stay resident.
void return_freed_memory() {
#ifdef M_MMAP_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
}

}  // namespace

std::filesystem::path scratch_folder(const Request& request) {
  if (const char* named = std::getenv("TMPDIR"); named != nullptr && *named != '\0') return named;
  if (!request.output.empty()) return std::filesystem::absolute(request.output).parent_path();
  return std::filesystem::exists("/var/tmp") ? "/var/tmp" : "/tmp";
}

Summary run_on_raster(const Request& request) {
  if (request.only_sinks && request.sinks.empty()) {
    throw failure("{}: --only-sinks needs --sinks FILE, or there is no outlet",
                  input_name(request));
  }
  // GDAL tells several vector formats by their names, which a copy would not have.
  if (files::is_stream(request.sinks)) {
    throw failure("{}: --sinks cannot read standard input or a pipe; save it to a file first",
                  request.sinks);
  }
  Progress progress(!request.quiet);
  const files::Seekable input(request.input, scratch_folder(request));
  const auto file = raster::open(input.path(), input_name(request), request.band);
  if (request.min_slope && file->description().geometry.sheared) {
    throw failure("{}: --min-slope needs rectangular cells; gdalwarp can make them",
                  input_name(request));
  }
  std::optional<raster::Sinks> sinks;
  std::vector<std::string> inputs = file->description().files;
  if (request.input == "-") inputs.push_back(input_file(request));
  if (!request.sinks.empty()) {
    sinks = file->open_sinks(request.sinks);
    inputs.insert(inputs.end(), sinks->files.begin(), sinks->files.end());
  }
  const HeightReader reader(request, *file);
  Summary summary = describe(request, reader.raster());
  RasterOutputs outputs(request, *file, reader.raster(), summary, inputs);

  const MemoryPlan plan = plan_memory(request, reader.raster(), sinks, outputs.needs());
  std::optional<files::MemoryGuard> guard;
  if (request.memory) {
    guard.emplace(
        *request.memory,
        fmt::format("{}: this job needs more memory than was foreseen; raise --memory past {}",
                    input_name(request), files::format_size(*request.memory)));
  }
  const bool is_tight = request.memory || std::holds_alternative<BlockPlan>(plan.way);
  if (is_tight) {
    return_freed_memory();
    file->limit_cache(plan.cache_bytes);
  }
  outputs.create_rasters(plan.encoders, progress);
  RasterJob job = {request, reader, sinks, outputs, progress, summary};
  run(job, plan);
  progress.begin("writing", 1);
  if (is_tight) file->limit_cache(plan.closing_cache_bytes);
  outputs.close();
  guard.reset();  // It must not end the program between two renames.
  outputs.commit(summary);
  if (request.verb != Verb::check && request.output.empty() && request.change.empty() &&
      request.report.empty() && request.plot.empty() && request.json.empty()) {
    summary.remarks.emplace_back("Nothing was written; -o FILE keeps the result.");
  }
  return summary;
}

}  // namespace spillpoint::cli
