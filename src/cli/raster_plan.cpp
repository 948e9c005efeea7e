// Sizes are doubles, since a file can declare more bytes than 64 bits count. What the blocks need
// is a bound for any ground. What a whole raster needs is partly an allowance, measured on noise,
// flats and spirals.
#include "cli/raster_plan.hpp"

#include <algorithm>
#include <cmath>

#include "cli/block_levels.hpp"
#include "files/errors.hpp"
#include "files/memory.hpp"
#include "support/parallel.hpp"
#include "terrain/tile.hpp"

namespace spillpoint::cli {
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

/// The option that keeps a job from going in blocks.
const char* needs_whole(const Request& request) {
  if (request.verb == Verb::carve) return "carve";
  if (request.wants_slope()) return request.strict ? "--strict" : "--min-slope";
  if (request.max_depth) return "--max-depth";
  return request.report.empty() ? nullptr : "--report";
}

/// Bytes for each cell.
struct WholeNeed {
  double certain;
  double allowance;
};

WholeNeed need_of_whole(const Request& request, const raster::Description& raster) {
  const auto cell = static_cast<double>(raster.cell_bytes());
  const double key = std::max(cell, 4.0);
  const bool carving = request.verb == Verb::carve;
  const bool searches = carving || request.wants_slope();
  const bool limited = request.max_depth || request.max_cells;
  const bool features = !request.report.empty() || (request.verb == Verb::check && !request.quiet);
  // The result; the ground for side outputs; for the tally; with a ring of walls; and for limits.
  const int copies = 1 + (features || !request.change.empty() || !request.plot.empty()) +
                     (request.wants_slope() ||
                      (carving && (request.fill_rest || request.fill_pits || request.only_sinks))) +
                     (searches && request.only_sinks) +
                     (request.max_depth && (carving || request.may_have_walls()));
  const int flags = raster.has_mask + !request.sinks.empty() + (searches || features || limited);

  double allowance = 0.75 * key;
  if (request.max_depth) allowance = std::max(allowance, 1.5 * key);
  if (carving) allowance = limited ? 20 : 16;
  if (request.wants_slope()) allowance = carving ? 32 : 44;
  if (features) allowance = std::max(allowance, request.report.empty() ? 24.0 : 36.0);
  if (request.may_have_walls()) allowance += 16;
  return {copies * cell + flags, allowance + 3 * raster.has_mask};
}

class Planner {
 public:
  Planner(const Request& request, const raster::Description& raster,
          const std::optional<raster::Sinks>& sinks, const OutputNeeds& outputs)
      : request_(request),
        raster_(raster),
        outputs_(outputs),
        cells_(static_cast<double>(raster.extent().cells())),
        key_(std::max<double>(raster.cell_bytes(), 4)),
        sinks_(sinks ? sinks->reading_bytes : 0),
        threads_(worker_count(request.threads, raster.extent().cells() / 4096)) {
    const auto resident = static_cast<double>(files::resident_bytes());
    available_ = resident + 0.9 * static_cast<double>(files::available_bytes());
    cap_ = std::min(available_, static_cast<double>(request.memory.value_or(UINT64_MAX)));
    // GDAL lists the tiles of each GeoTIFF, and we list the blocks.
    fixed_ = resident + reserve + cache + outputs.held_bytes + cells_ / 1024;
  }

  MemoryPlan plan() {
    if (const double needed = least_for_whole(); needed <= cap_ || is_worth_trying(needed))
      return finish(needed, [&] { return whole(needed); });
    if (whole_only_ != nullptr) {
      refuse(fmt::format("{} holds all {} × {} cells at once, and needs", whole_only_,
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
    return finish(needed, [&] { return blocks(least, copies, needed); });
  }

 private:
  /// The scratch space of one thread's tile, in whole huge pages.
  [[nodiscard]] double thread_bytes() const { return (4 + 1.5 * key_) * megabyte; }
  [[nodiscard]] double reader_bytes() const {
    const bool in_place = raster_.storage.is_parallel && !request_.wants_slope();
    const Extent piece = raster_.piece(raster_.columns);
    return raster_.reading_bytes(in_place ? Extent{} : piece) + megabyte;
  }

  /// Three allowances cover any ground: under a cap, a job that could go in blocks is not left to
  /// chance. With no cap, a job that cannot is given its chance.
  [[nodiscard]] double least_for_whole() const {
    const auto [certain, allowance] = need_of_whole(request_, raster_);
    const int under_cap = whole_only_ != nullptr ? 1 : 3;
    const int allowances = request_.memory ? under_cap : whole_only_ == nullptr;
    const double bands = request_.change.empty() ? 0 : 8.0 * terrain::tile_rows * raster_.columns;
    return fixed_ + outputs_.closing_bytes + outputs_.encoder_bytes + thread_bytes() +
           reader_bytes() + sinks_ + std::min(bands, 8 * cells_) +
           200.0 * (raster_.rows + raster_.columns) + cells_ * (certain + allowances * allowance);
  }

  /// The allowance need only fit the cap, since most ground uses little of it.
  [[nodiscard]] bool is_worth_trying(double needed) const {
    return whole_only_ != nullptr && request_.memory && needed <= *request_.memory &&
           cells_ * need_of_whole(request_, raster_).certain <= available_;
  }

  [[nodiscard]] WholePlan whole(double needed) const {
    const bool reads_at_once = raster_.storage.is_parallel;
    const unsigned threads =
        as_many_as_fit((cap_ - needed) / 2, thread_bytes() + (reads_at_once ? reader_bytes() : 0));
    return {threads, reads_at_once ? threads : 1};
  }

  [[nodiscard]] unsigned as_many_as_fit(double spare, double each) const {
    return static_cast<unsigned>(std::clamp<double>(1 + spare / each, 1, threads_));
  }

  [[nodiscard]] double worker_bytes(Extent block, bool copies) const {
    const double cell = raster_.cell_bytes();
    // The ground and the result, the masks, and the routes.
    double each = 2 * cell + 2 + (sinks_ > 0) + 4.5 + key_;
    if (request_.may_have_walls()) each += cell + 4;
    if (!request_.change.empty()) each += key_;
    if (!copies && !raster_.storage.is_parallel) each += key_;  // A VRT's own copy.
    const double cells =
        std::min(block.rows, raster_.rows) * std::min(block.columns, raster_.columns);
    return each * cells + thread_bytes() + (copies ? 0 : raster_.storage.decoding_bytes);
  }

  /// The blocks, the join, the copying and the closing take turns.
  [[nodiscard]] double least_for_blocks(Extent block, bool copies) const {
    const double copying = copies ? raster_.reading_bytes(raster_.piece()) : 0;
    return fixed_ + outputs_.encoder_bytes + raster_.storage.decoding_bytes +
           std::max({worker_bytes(block, copies), join_bytes(block), copying, sinks_,
                     static_cast<double>(outputs_.closing_bytes)});
  }

  [[nodiscard]] double join_bytes(Extent block) const {
    return 4 * megabyte + 24 * key_ * longest_joined_rims(raster_.extent(), block);
  }

  [[nodiscard]] BlockPlan blocks(Extent block, bool copies, double needed) const {
    const double shelf = std::min({(cap_ - needed) / 8, cells_ * key_ / 16, 1024 * megabyte});
    const double room =
        cap_ - fixed_ - shelf - outputs_.encoder_bytes * encoders_ - raster_.storage.decoding_bytes;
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
    const unsigned workers = as_many_as_fit(room - each, each);
    const double spare = room / workers - grow(good_block, workers);
    const unsigned threads_each =
        std::min(as_many_as_fit(spare, thread_bytes()), threads_ / workers);
    return {block, workers, threads_each, copies, static_cast<std::size_t>(shelf)};
  }

  template <typename Choose>
  MemoryPlan finish(double needed, Choose choose) {
    encoders_ = as_many_as_fit((cap_ - needed) / 4, std::max<double>(outputs_.encoder_bytes, 1));
    const double closing =
        cache + outputs_.closing_bytes / 4.0 + std::clamp((cap_ - needed) / 4, 0.0, 256 * megabyte);
    return {choose(), encoders_, static_cast<std::size_t>(cache),
            static_cast<std::size_t>(closing)};
  }

  /// Even a VRT that repeats one tile has a byte for a million cells.
  void require_plausible() const {
    const std::optional<std::uint64_t> bytes = raster_.storage.file_bytes;
    if (!bytes || cells_ <= 0x1p33 || cells_ <= 0x1p22 * static_cast<double>(*bytes)) return;
    throw failure("{}: it declares {} × {} cells, which need {} of memory, and holds only {} bytes",
                  input_name(request_), raster_.columns, raster_.rows,
                  files::format_size(cells_ * raster_.cell_bytes()), *bytes);
  }

  /// The figure has a little to spare, since the program's own size varies from run to run.
  [[noreturn]] void refuse(const std::string& subject, double needed) const {
    const bool is_capped = request_.memory && needed > *request_.memory;
    throw failure("{}: {} {} of memory, but {}", input_name(request_), subject,
                  files::format_size(needed + 2 * megabyte),
                  is_capped ? "--memory allows " + files::format_size(*request_.memory)
                            : files::format_size(available_) + " is available");
  }

  const Request& request_;
  const raster::Description& raster_;
  const OutputNeeds& outputs_;
  const char* whole_only_ = needs_whole(request_);
  double cells_;
  double key_;
  double sinks_;
  unsigned threads_;
  unsigned encoders_ = 1;
  double available_;
  double cap_;
  double fixed_;
};

}  // namespace

MemoryPlan plan_memory(const Request& request, const raster::Description& raster,
                       const std::optional<raster::Sinks>& sinks, const OutputNeeds& outputs) {
  return Planner(request, raster, sinks, outputs).plan();
}

}  // namespace spillpoint::cli
