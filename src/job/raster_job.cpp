// fill, carve and check on a raster: open the files, plan the memory, run the verb, and tell of it.
#include <malloc.h>

#include <cstdlib>

#include "files/memory.hpp"
#include "files/scratch.hpp"
#include "job/block_loop.hpp"
#include "pools/layers.hpp"

namespace spillpoint::job {
namespace {

/// Beside the result by default, since /tmp is often in memory.
std::filesystem::path scratch_folder(const Paths& paths) {
  if (const char* named = std::getenv("TMPDIR"); named != nullptr && *named != '\0') return named;
  if (!paths.output.empty()) return std::filesystem::absolute(paths.output).parent_path();
  return std::filesystem::exists("/var/tmp") ? "/var/tmp" : "/tmp";
}

/// Says what the input is, and what is assumed about it.
report::Summary describe(const RasterJob& job, const raster::Description& raster) {
  report::Summary summary;
  const std::string& unit = raster.geometry.unit;
  summary.height_unit = raster.height_unit.empty() && !job.z_factor ? unit : raster.height_unit;
  summary.volume_unit = unit.empty() ? "" : unit + "³";
  std::string heights = (raster.is_depth ? "depths in " : "heights in ") + raster.height_unit;
  if (raster.height_unit.empty())
    heights = unit.empty() ? "no units"
                           : (raster.is_depth ? "depths" : "heights") + (" taken to be in " + unit);
  if (job.z_factor) heights = fmt::format("a z-factor of {}", to_string(*job.z_factor));
  const char* missing =
      job.options.holes == Holes::wall ? "missing cells that reach it" : "missing cells";
  const std::string outlets = job.options.only_sinks ? "only at sinks"
                              : job.paths.sinks.empty()
                                  ? fmt::format("at the edge and at {}", missing)
                                  : fmt::format("at the edge, at {} and at sinks", missing);
  summary.subject = fmt::format(
      "{}: {}{} × {} cells of {}, {}, open {}", job.paths.input_name(),
      raster.bands > 1 ? fmt::format("band {} of {}, ", job.reading.band.value_or(1), raster.bands)
                       : "",
      raster.columns, raster.rows, raster.type_name, heights, outlets);
  if (job.options.wrap) summary.subject += ", with its left and right edges joined";
  summary.cautions = raster.warnings;
  if (!raster.hint_of_depth.empty() && !raster.is_depth) {
    summary.cautions.push_back(
        raster.hint_of_depth +
        ", but its values are read as heights; if they are depths, give --depths");
  }
  if (!raster.height_unit.empty() && !terrain::in_metres(raster.height_unit) && !job.z_factor) {
    summary.cautions.push_back(
        fmt::format("the unit of the heights, {}, is unknown, so they are taken to be in that of "
                    "the distances; --z-factor converts them",
                    in_quotes(raster.height_unit)));
  }
  if (raster.geometry.circles_the_earth && !job.options.wrap)
    summary.cautions.emplace_back(
        "it goes all the way round the earth, but its left and right edges are outlets; --wrap "
        "joins them");
  return summary;
}

void check_before_opening(const RasterJob& job) {
  require_separate_outputs(job.paths, job.paths.output);
  require_sense(job.paths, job.action, job.options);
  // GDAL tells several vector formats by their names, which a copy would not have.
  for (const auto& [option, path] : {std::pair("--sinks", job.paths.sinks),
                                     {"--rain", job.paths.runoff},
                                     {"--channels", job.paths.channels},
                                     {"--barriers", job.paths.barriers}}) {
    if (files::is_stream(path))
      throw failure("{}: {} cannot read standard input or a pipe; save it to a file first", path,
                    option);
  }
}

std::string no_valid_sink(const Paths& paths) {
  return paths.sinks + ": no sink is on a valid cell of the terrain";
}

/// Returns the rain's depth, or what a raster of runoff is multiplied by, in the unit of the
/// heights.
double convert_rain(const RasterJob& job, const HeightReader& reader, report::Summary& summary) {
  const raster::Description& raster = reader.raster();
  std::optional<double> metres =
      job.z_factor ? std::nullopt : terrain::in_metres(raster.height_unit);
  if (const auto across = terrain::in_metres(raster.geometry.unit); across && !metres)
    metres = *across * raster.units.z_factor;
  if (!metres) metres = terrain::in_metres(raster.height_unit);
  if (job.rain) {
    const double depth = job.rain->in_unit(metres, summary.cautions);
    summary.rain_name = report::name_rain(*job.rain, summary.height_unit);
    return depth;
  }
  summary.rain_name = "the given runoff";
  const std::string& unit = reader.runoff_unit();
  const std::optional<terrain::RainDepth> one = terrain::RainDepth::read("1" + unit);
  if (!one)
    summary.cautions.push_back(
        fmt::format("the unit of the --rain raster, {}, is no depth, so its values are taken to be "
                    "in that of the heights",
                    in_quotes(unit)));
  return one ? one->in_unit(metres, summary.cautions) : 1;
}

report::Summary run_on_file(const RasterJob& job, raster::Raster& file,
                            report::Progress& progress) {
  const Paths& paths = job.paths;
  HeightReader reader(job, file, progress);
  const raster::Description& raster = reader.raster();
  report::Summary summary = describe(job, raster);
  terrain::Options options = job.options;
  if (options.rain) options.rain = convert_rain(job, reader, summary);
  RasterOutputs outputs(job, file, raster, summary, reader.input_files());
  options.query.wants_ids = outputs.needs_ids();
  options.units = raster.units;
  options.depths = raster.is_depth;
  options.watches_nodata = true;
  if (raster.nodata) options.nodata = {*raster.nodata};

  const bool lists_pools = job.action == Action::check && !job.is_quiet;
  using enum terrain::Detail;
  const terrain::Detail needed =
      outputs.needs_records() || options.query.has_limits ? records : totals;
  const terrain::Detail wanted = lists_pools ? records : needed;
  const MemoryPlan plan = plan_memory(job, *make_verb(job.action, options, wanted),
                                      *make_verb(job.action, options, needed), reader, outputs);
  options.threads = plan.threads_each;
  const terrain::Detail detail = plan.is_whole ? wanted : needed;
  const auto verb = make_verb(job.action, options, detail);

  std::optional<files::MemoryGuard> guard;
  if (job.memory) {
    guard.emplace(
        *job.memory,
        fmt::format("{}: this job needs more memory than was foreseen; raise --memory past {}",
                    paths.input_name(), files::format_size(*job.memory)));
  }
  const bool is_tight = job.memory || !plan.is_whole;
  if (is_tight) {
#ifdef M_MMAP_THRESHOLD
    // Left alone, malloc learns to keep large freed allocations. But it should keep the scratch
    // space of a carve's sectors and of a tree of pools, which the next block needs again at once.
    const bool reuses_scratch =
        !plan.is_whole && (job.action == Action::carve || verb->schedule().shares_hub);
    mallopt(M_MMAP_THRESHOLD, reuses_scratch ? 4 << 20 : 1 << 20);
    if (reuses_scratch) mallopt(M_TRIM_THRESHOLD, 12 << 20);
#endif
    file.limit_cache(plan.cache_bytes);
  }
  outputs.create_rasters(plan.encoders, progress);
  reader.prepare(plan.readers, !plan.is_whole, plan.copies_input, scratch_folder(paths));
  files::Scratch scratch(scratch_folder(paths), plan.shelf_bytes);
  Shelf shelf(std::bind_front(&files::Scratch::write, &scratch),
              std::bind_front(&files::Scratch::read, &scratch));
  if (!plan.is_whole) outputs.use_shelf(shelf);
  terrain::Account account;
  try {
    account = BlockLoop(*verb, options, plan, reader, shelf, progress)
                  .run(outputs, job.action == Action::carve ? "carving" : "filling");
  } catch (const terrain::HubTooLarge& need) {
    throw hub_too_large(job, plan, need);
  }
  report::add_account(account, options, raster.type, summary);
  if (lists_pools) summary.remarks = report::list_largest(account.records.pools, raster, summary);
  if (job.action == Action::check && detail != records && !plan.is_whole &&
      summary.raised.cells > 0)
    summary.remarks.emplace_back("It was read in blocks, so its pools are not listed.");
  if (job.action != Action::check && !plan.is_whole) {
    summary.remarks.push_back(fmt::format("It was read in {} blocks, to fit in memory.",
                                          Tiling(raster.extent(), plan.block).size()));
  }
  if (!paths.sinks.empty() && account.sinks == 0) summary.cautions.push_back(no_valid_sink(paths));

  progress.begin("writing", 1);
  outputs.write_records(summary, account.records);
  if (is_tight) file.limit_cache(plan.closing_cache_bytes);
  outputs.close();
  std::ranges::copy(file.later_warnings(), std::back_inserter(summary.cautions));
  guard.reset();  // It must not end the program between two renames.
  outputs.commit(summary);
  if (job.action != Action::check &&
      (paths.output + paths.change + paths.plot + paths.json).empty() && !outputs.needs_records())
    summary.remarks.emplace_back("Nothing was written; -o FILE keeps the result.");
  return summary;
}

}  // namespace

report::Summary run(const RasterJob& job) {
  check_before_opening(job);
  const std::string name = job.paths.input_name();
  report::Progress progress(!job.is_quiet, job.tells_progress);
  const files::Seekable input(Source(job.paths.input).path, scratch_folder(job.paths));
  const auto file = raster::gdal(name, "rasters").open(input.path(), name, job.reading);
  if (job.options.min_slope > 0 && file->description().geometry.sheared) {
    throw failure("{}: --min-slope needs rectangular cells; gdalwarp can make them", name);
  }
  try {
    check_width(job.options, file->description().columns,
                [&](const std::string& option) { return name + ": " + as_flag(option); });
    return run_on_file(job, *file, progress);
  } catch (const std::range_error& error) {
    throw failure("{}: {}; is its nodata value missing?", name, error.what());
  } catch (const terrain::BadRunoff& bad) {
    throw failure(
        "{}: row {}, column {}: the rain is negative, or 1e9 or more; a cell with no rain is 0 or "
        "nodata",
        job.paths.runoff, bad.row + 1, bad.column + 1);
  } catch (const terrain::NoOutlet&) {
    throw failure("{}, and --only-sinks leaves no other outlet", no_valid_sink(job.paths));
  } catch (const terrain::NoChannel&) {
    throw failure("{}: no line is on a valid cell of the terrain; is its CRS right?",
                  job.paths.channels);
  } catch (const terrain::GroundChanged&) {
    throw failure("{}: it changed while it was read", name);
  }
}

}  // namespace spillpoint::job
