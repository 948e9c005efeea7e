// Sizes are doubles, since a file can declare more bytes than 64 bits count. The verb says what it
// needs for each cell, and the plan adds what reading and writing need.
#include "job/raster_plan.hpp"

#include <algorithm>
#include <cmath>

#include "files/errors.hpp"
#include "files/memory.hpp"
#include "support/threads.hpp"
#include "terrain/rounds.hpp"

namespace spillpoint::job {
namespace {

constexpr double megabyte = 1 << 20;
constexpr double cache = 4 * megabyte;
/// For code that is yet to be loaded, and the guard's margin.
constexpr double reserve = 14 * megabyte;
/// Larger blocks gain nothing, and smaller ones repeat too much of their set-up.
constexpr std::size_t good_block = 1 << 22;
constexpr std::size_t small_block = 1 << 18;

static_assert(raster::Writer::alignment == terrain::tile_rows &&
              raster::Writer::alignment == terrain::tile_columns);

class Planner {
 public:
  Planner(const RasterJob& job, const terrain::Verb& verb, const HeightReader& reader,
          const RasterOutputs& outputs)
      : job_(job),
        raster_(reader.raster()),
        outputs_(outputs.needs()),
        verb_(verb.footprint(raster_.type, !outputs.needs_ground())),
        whole_only_(verb.needs_whole()),
        cells_(static_cast<double>(raster_.extent().cells())),
        key_(raster_.type.key_bytes()),
        sinks_(reader.sink_reading_bytes()),
        threads_(worker_count(job.options.threads, raster_.extent().cells() / 4096)) {
    if (whole_only_ == nullptr && !job.paths.report.empty()) whole_only_ = "report";
    const auto resident = static_cast<double>(files::resident_bytes());
    available_ = resident + 0.9 * static_cast<double>(files::available_bytes());
    cap_ = std::min(available_, static_cast<double>(job.memory.value_or(UINT64_MAX)));
    // GDAL lists the tiles of each GeoTIFF, and we list the blocks.
    fixed_ = resident + reserve + cache + outputs_.held_bytes + cells_ / 1024;
  }

  MemoryPlan plan() {
    if (const double needed = least_for_whole(); needed <= cap_ || is_worth_trying(needed))
      return whole(needed);
    if (whole_only_ != nullptr) {
      refuse(fmt::format("{} holds all {} × {} cells at once, and needs",
                         job_.action == Action::carve ? whole_only_ : as_flag(whole_only_),
                         raster_.columns, raster_.rows),
             least_for_whole());
    }
    require_plausible();
    const Extent tile = {terrain::tile_rows, terrain::tile_columns};
    const Extent grains = {round_up(raster_.storage.grain.rows, tile.rows),
                           round_up(raster_.storage.grain.columns, tile.columns)};
    const bool copies = least_for_blocks(grains, false) > cap_;
    const Extent least = copies ? tile : grains;
    const double needed = least_for_blocks(least, copies);
    if (needed > cap_) {
      refuse(fmt::format("even in blocks, {} × {} cells need", raster_.columns, raster_.rows),
             std::min({needed, least_for_blocks(grains, false), least_for_whole()}));
    }
    return blocks(least, copies, needed);
  }

 private:
  /// What a whole raster is sure to need for each cell: the cell, its masks, and the verb's share.
  [[nodiscard]] double certain_bytes() const {
    return raster_.type.bytes + raster_.has_mask + (sinks_ > 0) + verb_.certain;
  }
  [[nodiscard]] double reader_bytes() const {
    const bool in_place = raster_.storage.is_parallel && !job_.options.wants_slope();
    const Extent piece = raster_.piece(raster_.columns);
    return raster_.reading_bytes(in_place ? Extent{} : piece) + megabyte;
  }

  /// Three allowances cover any ground, so under a cap a job that could go in blocks must have room
  /// for three. A job that cannot needs room for one, and with no cap it is simply tried.
  [[nodiscard]] double least_for_whole() const {
    // A report's outlines need more than its records.
    const double allowance =
        std::max(verb_.allowance, job_.paths.report.empty() ? 0.0 : 36) + 3 * raster_.has_mask;
    const int under_cap = whole_only_ != nullptr ? 1 : 3;
    const int allowances = job_.memory ? under_cap : whole_only_ == nullptr;
    const double bands = job_.paths.change.empty() ? 0 : 8.0 * terrain::tile_rows * raster_.columns;
    return fixed_ + outputs_.closing_bytes + outputs_.encoder_bytes + verb_.each_thread +
           reader_bytes() + sinks_ + std::min(bands, 8 * cells_) +
           200.0 * (raster_.rows + raster_.columns) +
           cells_ * (certain_bytes() + allowances * allowance);
  }

  /// The allowance need only fit the cap, since most ground uses little of it.
  [[nodiscard]] bool is_worth_trying(double needed) const {
    return whole_only_ != nullptr && job_.memory && needed <= *job_.memory &&
           cells_ * certain_bytes() <= available_;
  }

  MemoryPlan whole(double needed) {
    share_spare_memory(needed);
    const bool reads_at_once = raster_.storage.is_parallel;
    plan_.is_whole = true;
    plan_.block = raster_.extent();
    plan_.threads_each = as_many_as_fit((cap_ - needed) / 2,
                                        verb_.each_thread + (reads_at_once ? reader_bytes() : 0));
    plan_.readers = reads_at_once ? plan_.threads_each : 1;
    return plan_;
  }

  [[nodiscard]] unsigned as_many_as_fit(double spare, double each) const {
    return static_cast<unsigned>(std::clamp<double>(1 + spare / each, 1, threads_));
  }

  [[nodiscard]] double worker_bytes(Extent block, bool copies) const {
    // The ground and its masks, and the verb's share.
    double each = raster_.type.bytes + 2 + (sinks_ > 0) + verb_.in_blocks;
    if (!job_.paths.change.empty()) each += key_;
    if (!copies && !raster_.storage.is_parallel) each += key_;  // A VRT's own copy.
    const double cells =
        std::min(block.rows, raster_.rows) * std::min(block.columns, raster_.columns);
    return each * cells + verb_.each_thread + (copies ? 0 : raster_.storage.decoding_bytes);
  }

  /// The blocks, the join, the copying and the closing take turns.
  [[nodiscard]] double least_for_blocks(Extent block, bool copies) const {
    const double copying = copies ? raster_.reading_bytes(raster_.piece()) : 0;
    return fixed_ + outputs_.encoder_bytes + raster_.storage.decoding_bytes +
           std::max({worker_bytes(block, copies), join_bytes(block), copying, sinks_,
                     static_cast<double>(outputs_.closing_bytes)});
  }

  [[nodiscard]] double join_bytes(Extent block) const {
    return 4 * megabyte + verb_.joining * terrain::Rounds::longest_joined_rims(
                                              raster_.extent(), block, job_.options.wrap);
  }

  MemoryPlan blocks(Extent block, bool copies, double needed) {
    share_spare_memory(needed);
    const double shelf = std::min({(cap_ - needed) / 8, cells_ * key_ / 16, 1024 * megabyte});
    const double room = cap_ - fixed_ - shelf - outputs_.encoder_bytes * plan_.encoders -
                        raster_.storage.decoding_bytes;
    const auto grow = [&](std::size_t wanted, unsigned workers) {
      while (block.cells() < wanted) {
        const bool widens = block.columns < raster_.columns &&
                            (block.columns <= block.rows || block.rows >= raster_.rows);
        const Extent next = {block.rows * (widens ? 1 : 2), block.columns * (widens ? 2 : 1)};
        if (std::max(workers * worker_bytes(next, copies), join_bytes(next)) > room) break;
        block = next;
      }
      return worker_bytes(block, copies);
    };
    const double each = grow(small_block, 1);
    plan_.workers = as_many_as_fit(room - each, each);
    const double spare = room / plan_.workers - grow(good_block, plan_.workers);
    plan_.block = block;
    plan_.threads_each =
        std::min(as_many_as_fit(spare, verb_.each_thread), threads_ / plan_.workers);
    plan_.copies_input = copies;
    plan_.shelf_bytes = static_cast<std::size_t>(shelf);
    return plan_;
  }

  /// Gives a quarter of the spare memory to threads that compress, and a quarter to closing the
  /// files.
  void share_spare_memory(double needed) {
    const double share = (cap_ - needed) / 4;
    plan_.encoders = as_many_as_fit(share, std::max<double>(outputs_.encoder_bytes, 1));
    plan_.cache_bytes = static_cast<std::size_t>(cache);
    plan_.closing_cache_bytes = static_cast<std::size_t>(cache + outputs_.closing_bytes / 4.0 +
                                                         std::clamp(share, 0.0, 256 * megabyte));
  }

  /// Even a VRT that repeats one tile has a byte for a million cells.
  void require_plausible() const {
    const std::optional<std::uint64_t> bytes = raster_.storage.file_bytes;
    if (!bytes || cells_ <= 0x1p33 || cells_ <= 0x1p22 * static_cast<double>(*bytes)) return;
    throw failure("{}: it declares {} × {} cells, which need {} of memory, and holds only {} bytes",
                  job_.paths.input_name(), raster_.columns, raster_.rows,
                  files::format_size(cells_ * raster_.type.bytes), *bytes);
  }

  /// The figure has a little to spare, since the program's own size varies from run to run.
  [[noreturn]] void refuse(const std::string& subject, double needed) const {
    const bool is_capped = job_.memory && needed > *job_.memory;
    const auto size = [](double bytes) { return files::format_size(bytes + 2 * megabyte); };
    throw failure(
        "{}: {} {} of memory, but {}{}", job_.paths.input_name(), subject,
        size(needed + cells_ * outputs_.ragged_cell_bytes),
        is_capped ? "--memory allows " + files::format_size(*job_.memory)
                  : files::format_size(available_) + " is available",
        outputs_.ragged_cell_bytes > 0
            ? "; " + size(needed) + " will do unless the outlines of its pools are very ragged"
            : "");
  }

  const RasterJob& job_;
  const raster::Description& raster_;
  OutputNeeds outputs_;
  terrain::Footprint verb_;
  const char* whole_only_;
  double cells_;
  double key_;
  double sinks_;
  unsigned threads_;
  MemoryPlan plan_;
  double available_;
  double cap_;
  double fixed_;
};

}  // namespace

MemoryPlan plan_memory(const RasterJob& job, const terrain::Verb& verb, const HeightReader& reader,
                       const RasterOutputs& outputs) {
  return Planner(job, verb, reader, outputs).plan();
}

}  // namespace spillpoint::job
