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

/// Formats the memory that a refusal asks for, with enough added that the next run fits in it. The
/// program's own size varies by some megabytes, with how much of its libraries the system caches.
std::string with_spare(double bytes) {
  return files::format_size(bytes + 6 * megabyte);
}

std::string name_cap(const RasterJob& job, double needed, double available) {
  return job.memory && needed > *job.memory ? "--memory allows " + files::format_size(*job.memory)
                                            : files::format_size(available) + " is available";
}

class Planner {
 public:
  Planner(const RasterJob& job, const terrain::Verb& for_whole, const terrain::Verb& for_blocks,
          const HeightReader& reader, const RasterOutputs& outputs)
      : job_(job),
        raster_(reader.raster()),
        outputs_(outputs.needs()),
        verb_(for_whole.footprint(raster_.type, !outputs.needs_ground())),
        in_blocks_(for_blocks.footprint(raster_.type, !outputs.needs_ground())),
        schedule_(for_blocks.schedule()),
        whole_only_(for_blocks.needs_whole()),
        cells_(static_cast<double>(raster_.extent().cells())),
        key_(raster_.type.key_bytes()),
        overlays_(reader.overlay_cell_bytes()),
        overlay_reading_(reader.overlay_reading_bytes()),
        threads_(worker_count(job.options.threads, raster_.extent().cells() / 4096)) {
    const auto resident = static_cast<double>(files::resident_bytes());
    available_ = resident + 0.9 * static_cast<double>(files::available_bytes());
    cap_ = std::min(available_, static_cast<double>(job.memory.value_or(UINT64_MAX)));
    // GDAL lists the tiles of each GeoTIFF, and we list the blocks.
    fixed_ = resident + reserve + cache + outputs_.held_bytes + cells_ / 1024;
    if (reader.channels() != nullptr)
      fixed_ += 1.0 * terrain::Channels::working_bytes * reader.channels()->cells().size();
  }

  MemoryPlan plan() {
    if (const double needed = least_for_whole(); needed <= cap_ || is_worth_trying(needed))
      return whole(needed);
    if (whole_only_ != nullptr) {
      const bool carves = job_.action == Action::carve;
      refuse(fmt::format("{} holds all {} × {} cells at once{}, and needs",
                         carves ? "carve" : name_whole_only(), raster_.columns, raster_.rows,
                         carves ? " for " + name_whole_only() : ""),
             least_for_whole(), HUGE_VAL);
    }
    require_plausible();
    const std::size_t side = std::max(terrain::tile_rows, schedule_.grain);
    const Extent grains = leanest(
        {round_up(raster_.storage.grain.rows, side), round_up(raster_.storage.grain.columns, side)},
        false);
    // Blocks with a halo overlap, and are read several times, so the input is decoded once to a
    // copy.
    const double uncopied = schedule_.halo > 0 ? HUGE_VAL : least_for_blocks(grains, false);
    const bool copies = with_least_hub(uncopied) > cap_;
    const Extent least = copies ? leanest({side, side}, true) : grains;
    const double needed = least_for_blocks(least, copies);
    if (with_least_hub(needed) <= cap_) return blocks(least, copies, needed);
    // A hub takes much even for a small raster, which may then fit whole after all.
    const double bare = schedule_.has_hub ? least_for_whole(1) : HUGE_VAL;
    if (bare <= cap_) return whole(bare);
    const double often = std::min({with_least_hub(needed), with_least_hub(uncopied), bare});
    refuse(fmt::format("even in blocks, {} × {} cells need", raster_.columns, raster_.rows),
           std::min(with_least_hub(std::min(needed, uncopied)) +
                        cells_ * in_blocks_.in_hub / in_blocks_.hub_share,
                    least_for_whole()),
           often);
  }

 private:
  [[nodiscard]] std::string name_whole_only() const {
    const std::string name = whole_only_;
    return name == "holes" ? "--holes wall" : as_flag(name);
  }

  /// What a whole raster is sure to need for each cell: the cell, its masks, and the verb's share.
  [[nodiscard]] double certain_bytes() const {
    return raster_.type.bytes + raster_.has_mask + overlays_ + verb_.certain;
  }
  [[nodiscard]] double reader_bytes() const {
    const bool in_place = raster_.storage.is_parallel && !job_.options.needs_floats();
    const Extent piece = raster_.piece(raster_.columns);
    return raster_.reading_bytes(in_place ? Extent{} : piece) + megabyte;
  }

  /// Three allowances cover any ground, so under a cap a job that could go in blocks must have room
  /// for three. A job that cannot needs room for one, and with no cap it is simply tried.
  [[nodiscard]] double least_for_whole() const {
    const int under_cap = whole_only_ != nullptr ? 1 : 3;
    return least_for_whole(job_.memory ? under_cap : whole_only_ == nullptr);
  }

  [[nodiscard]] double least_for_whole(int allowances) const {
    const double allowance = verb_.allowance + 3 * raster_.has_mask;
    const double bands = job_.paths.change.empty() ? 0 : 8.0 * terrain::tile_rows * raster_.columns;
    return fixed_ + outputs_.closing_bytes + outputs_.encoder_bytes + verb_.each_thread +
           reader_bytes() + overlay_reading_ + std::min(bands, 8 * cells_) +
           (200 + verb_.each_row) * raster_.rows + (200 + verb_.each_column) * raster_.columns +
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
    double each = raster_.type.bytes + 2 + overlays_ + in_blocks_.in_blocks;
    if (!job_.paths.change.empty()) each += key_;
    if (!copies && !raster_.storage.is_parallel) each += key_;  // A VRT's own copy.
    const double cells = (std::min(block.rows, raster_.rows) + 2 * schedule_.halo) *
                         (std::min(block.columns, raster_.columns) + 2 * schedule_.halo);
    return each * cells + verb_.each_thread + (copies ? 0 : raster_.storage.decoding_bytes);
  }

  /// The blocks, the join, the copying and the closing take turns.
  [[nodiscard]] double least_for_blocks(Extent block, bool copies) const {
    const double copying = copies ? raster_.reading_bytes(raster_.piece()) : 0;
    return fixed_ + outputs_.encoder_bytes + raster_.storage.decoding_bytes + rim_bytes(block) +
           std::max({worker_bytes(block, copies), join_bytes(block), copying, overlay_reading_,
                     static_cast<double>(outputs_.closing_bytes)});
  }

  [[nodiscard]] double join_bytes(Extent block) const {
    return 4 * megabyte + in_blocks_.joining * terrain::Rounds::longest_joined_rims(
                                                   raster_.extent(), block, job_.options.wrap);
  }

  [[nodiscard]] double rim_bytes(Extent block) const {
    const Tiling blocks(raster_.extent(), block);
    return in_blocks_.rims.in_all(raster_.extent(), blocks.down(), blocks.across());
  }

  [[nodiscard]] Extent doubled(Extent block) const {
    const bool widens = block.columns < raster_.columns &&
                        (block.columns <= block.rows || block.rows >= raster_.rows);
    return {block.rows * (widens ? 1 : 2), block.columns * (widens ? 2 : 1)};
  }

  /// Larger blocks have fewer rims, so the smallest need not take the least memory.
  [[nodiscard]] Extent leanest(Extent block, bool copies) const {
    while (least_for_blocks(doubled(block), copies) < least_for_blocks(block, copies))
      block = doubled(block);
    return block;
  }

  [[nodiscard]] double with_least_hub(double needed) const {
    if (in_blocks_.in_hub == 0) return needed;
    return needed + (12 * megabyte + cells_ * in_blocks_.often_in_hub) / in_blocks_.hub_share;
  }

  MemoryPlan blocks(Extent block, bool copies, double needed) {
    plan_.least_bytes = needed;
    plan_.hub_share = in_blocks_.hub_share;
    if (in_blocks_.in_hub > 0) {
      plan_.hub_bytes = plan_.hub_share * (cap_ - needed);
      cap_ -= plan_.hub_bytes;
    }
    share_spare_memory(needed);
    const double shelf = std::min({(cap_ - needed) / 8, cells_ * key_ / 16, 1024 * megabyte});
    const double room = cap_ - fixed_ - shelf - outputs_.encoder_bytes * plan_.encoders -
                        raster_.storage.decoding_bytes - rim_bytes(block);
    const auto grow = [&](std::size_t wanted, unsigned workers) {
      while (block.cells() < wanted) {
        const Extent next = doubled(block);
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

  /// `needed` is enough for any ground, and `often` for most.
  [[noreturn]] void refuse(const std::string& subject, double needed, double often) const {
    const double enough = needed + cells_ * outputs_.ragged_cell_bytes;
    often = std::min(often, needed);
    std::string exception = often < needed ? "it has many pits, which such a run would count" : "";
    if (needed < enough)
      exception += (often < needed ? ", or " : "") +
                   std::string("the outlines of its pools are very ragged");
    throw failure(
        "{}: {} {} of memory, but {}{}", job_.paths.input_name(), subject, with_spare(enough),
        name_cap(job_, needed, available_),
        often < enough ? fmt::format("; {} will do unless {}", with_spare(often), exception) : "");
  }

  const RasterJob& job_;
  const raster::Description& raster_;
  OutputNeeds outputs_;
  terrain::Footprint verb_;
  terrain::Footprint in_blocks_;
  terrain::Schedule schedule_;
  const char* whole_only_;
  double cells_;
  double key_;
  double overlays_;
  double overlay_reading_;
  unsigned threads_;
  MemoryPlan plan_;
  double available_;
  double cap_;
  double fixed_;
};

}  // namespace

MemoryPlan plan_memory(const RasterJob& job, const terrain::Verb& for_whole,
                       const terrain::Verb& for_blocks, const HeightReader& reader,
                       const RasterOutputs& outputs) {
  return Planner(job, for_whole, for_blocks, reader, outputs).plan();
}

std::runtime_error hub_too_large(const RasterJob& job, const MemoryPlan& plan,
                                 const terrain::HubTooLarge& need) {
  const double needed = plan.least_bytes + need.bytes / plan.hub_share;
  return failure("{}: {} {} of memory, but {}", job.paths.input_name(), need.what(),
                 with_spare(needed),
                 name_cap(job, needed, plan.least_bytes + plan.hub_bytes / plan.hub_share));
}

}  // namespace spillpoint::job
