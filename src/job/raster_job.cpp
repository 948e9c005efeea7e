// fill, carve and check on a raster: open the files, plan the memory, and take the blocks through
// the verb's rounds. Every block is read once for each round, and once more to be finished. A
// raster that fits in memory is a single block.
#include <malloc.h>

#include <cstdlib>

#include "files/memory.hpp"
#include "files/scratch.hpp"
#include "job/raster_heights.hpp"
#include "job/raster_outputs.hpp"
#include "job/raster_plan.hpp"
#include "support/threads.hpp"
#include "terrain/rounds.hpp"

namespace spillpoint::job {
namespace {

/// Beside the result by default, since /tmp is often in memory.
std::filesystem::path scratch_folder(const Paths& paths) {
  if (const char* named = std::getenv("TMPDIR"); named != nullptr && *named != '\0') return named;
  if (!paths.output.empty()) return std::filesystem::absolute(paths.output).parent_path();
  return std::filesystem::exists("/var/tmp") ? "/var/tmp" : "/tmp";
}

/// Takes a raster's blocks through a verb. Keeps references to its arguments.
class BlockLoop {
 public:
  BlockLoop(const terrain::Verb& verb, const terrain::Options& options, const MemoryPlan& plan,
            HeightReader& reader, const std::filesystem::path& folder, report::Progress& progress)
      : verb_(verb),
        options_(options),
        plan_(plan),
        reader_(reader),
        progress_(progress),
        blocks_(reader.raster().extent(), plan.block),
        shelf_(folder, plan.shelf_bytes),
        rounds_(verb, {blocks_.down(), blocks_.across()},
                {std::bind_front(&files::Scratch::write, &shelf_),
                 std::bind_front(&files::Scratch::read, &shelf_)}) {}

  terrain::Account run(RasterOutputs& outputs, const char* activity) {
    for (int round = 1; rounds_.needs_another(); ++round) {
      progress_.begin("summarising", 0.9 - 0.8 / (round + 1));
      each_block([&](Slot& slot) { slot.summary = verb_.summarise(block_in(slot)); },
                 [&](Slot& slot) { rounds_.add_summary(slot.summary); });
      rounds_.end_round();
    }
    const bool is_whole = blocks_.size() == 1;
    progress_.begin(is_whole ? "reading" : activity, is_whole ? 0.3 : 0.95);
    const auto finish = [&](Slot& slot) {
      if (is_whole) progress_.begin(activity, 0.7);
      slot.result = slot.heights.cells;
      if (outputs.needs_ground()) slot.result.data = slot.room_for_result;
      slot.account = verb_.finish(block_in(slot), slot.result);
    };
    terrain::Account total;
    const auto write = [&](Slot& slot) {
      if (is_whole) progress_.begin("writing", 0.95);
      outputs.write_block(blocks_[slot.index], block_in(slot).ground, slot.result,
                          slot.heights.hidden);
      is_whole ? total = std::move(slot.account) : total += slot.account;
    };
    each_block(finish, write, outputs.needs_ground());
    return total;
  }

 private:
  /// What one worker holds.
  struct Slot {
    std::size_t index = 0;
    Heights heights;
    std::vector<terrain::Packet> answers;
    terrain::Packet summary;
    std::byte* room_for_result = nullptr;
    terrain::Cells result;
    terrain::Account account;
  };
  using Work = std::function<void(Slot&)>;

  [[nodiscard]] terrain::Block block_in(const Slot& slot) const {
    const Window window = blocks_[slot.index];
    return {slot.heights.ground(options_), sides_of(window, reader_.raster().extent()), window.top,
            slot.answers};
  }

  /// Reads every block, and gives it to `work` in any order and then to `keep` in order.
  void each_block(const Work& work, const Work& keep, bool needs_room = false) {
    Arena arena;
    const terrain::CellType type = reader_.raster().type;
    const std::size_t bytes = blocks_[0].cells() * type.bytes;
    std::vector<Slot> slots(worker_count(plan_.workers, blocks_.size()));
    for (Slot& slot : slots) {
      slot.heights.cells.data = arena.take<std::byte>(bytes).data();
      if (needs_room) slot.room_for_result = arena.take<std::byte>(bytes).data();
    }
    std::size_t next = 0;
    const auto take = [&](unsigned worker) {
      if (next == blocks_.size()) return false;
      progress_.set(static_cast<double>(next) / blocks_.size());
      slots[worker].index = next++;
      return true;
    };
    const auto read = [&](unsigned worker) {
      Slot& slot = slots[worker];
      slot.heights = reader_.read_block(blocks_[slot.index], slot.heights.cells.data);
      slot.answers = rounds_.answers(slot.index);
    };
    run_pipeline(slots.size(), take,
                 std::array{Stage{reader_.must_read_in_order(), read},
                            Stage{false, [&](unsigned worker) { work(slots[worker]); }},
                            Stage{true, [&](unsigned worker) { keep(slots[worker]); }}});
  }

  const terrain::Verb& verb_;
  const terrain::Options& options_;
  const MemoryPlan& plan_;
  HeightReader& reader_;
  report::Progress& progress_;
  Tiling blocks_;
  files::Scratch shelf_;
  terrain::Rounds rounds_;
};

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
  try {
    check_options(job.action, job.options, !job.paths.sinks.empty(), as_flag);
  } catch (const std::invalid_argument& error) {
    throw failure("{}: {}", job.paths.input_name(), error.what());
  }
  // GDAL tells several vector formats by their names, which a copy would not have.
  if (files::is_stream(job.paths.sinks)) {
    throw failure("{}: --sinks cannot read standard input or a pipe; save it to a file first",
                  job.paths.sinks);
  }
}

std::string no_valid_sink(const Paths& paths) {
  return paths.sinks + ": no sink is on a valid cell of the terrain";
}

report::Summary run_on_file(const RasterJob& job, raster::Raster& file,
                            report::Progress& progress) {
  const Paths& paths = job.paths;
  HeightReader reader(job, file, progress);
  const raster::Description& raster = reader.raster();
  report::Summary summary = describe(job, raster);
  RasterOutputs outputs(job, file, raster, summary, reader.input_files());
  terrain::Options options = job.options;
  options.units = raster.units;
  options.depths = raster.is_depth;
  options.watches_nodata = true;
  if (raster.nodata) options.nodata = {*raster.nodata};

  const bool lists_pools = job.action == Action::check && !job.is_quiet;
  using enum terrain::Detail;
  const terrain::Detail wanted = lists_pools || !paths.report.empty() ? records : totals;
  const MemoryPlan plan =
      plan_memory(job, *make_verb(job.action, options, wanted), reader, outputs);
  options.threads = plan.threads_each;
  const auto verb = make_verb(job.action, options, plan.is_whole ? wanted : totals);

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
    mallopt(M_MMAP_THRESHOLD, 1 << 20);  // Otherwise malloc learns to keep large freed allocations.
#endif
    file.limit_cache(plan.cache_bytes);
  }
  outputs.create_rasters(plan.encoders, progress);
  reader.prepare(plan.readers, !plan.is_whole, plan.copies_input, scratch_folder(paths));
  const terrain::Account account =
      BlockLoop(*verb, options, plan, reader, scratch_folder(paths), progress)
          .run(outputs, job.action == Action::carve ? "carving" : "filling");
  report::add_account(account, options, raster.type, summary);
  if (lists_pools) summary.remarks = report::list_largest(account.pools, raster, summary);
  if (job.action == Action::check && !plan.is_whole && summary.raised.cells > 0)
    summary.remarks.emplace_back("It was read in blocks, so its pools are not listed.");
  if (job.action != Action::check && !plan.is_whole) {
    summary.remarks.push_back(fmt::format("It was read in {} blocks, to fit in memory.",
                                          Tiling(raster.extent(), plan.block).size()));
  }
  if (!paths.sinks.empty() && account.sinks == 0) summary.cautions.push_back(no_valid_sink(paths));

  progress.begin("writing", 1);
  if (!paths.report.empty()) outputs.write_report(summary, account);
  if (is_tight) file.limit_cache(plan.closing_cache_bytes);
  outputs.close();
  guard.reset();  // It must not end the program between two renames.
  outputs.commit(summary);
  if (job.action != Action::check &&
      (paths.output + paths.change + paths.report + paths.plot + paths.json).empty())
    summary.remarks.emplace_back("Nothing was written; -o FILE keeps the result.");
  return summary;
}

}  // namespace

report::Summary run(const RasterJob& job) {
  check_before_opening(job);
  const std::string name = job.paths.input_name();
  report::Progress progress(!job.is_quiet);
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
  } catch (const terrain::NoOutlet&) {
    throw failure("{}, and --only-sinks leaves no other outlet", no_valid_sink(job.paths));
  } catch (const terrain::GroundChanged&) {
    throw failure("{}: it changed while it was read", name);
  }
}

}  // namespace spillpoint::job
