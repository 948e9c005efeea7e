// A level fill or check that holds a few blocks of the raster at a time. It reads them all once for
// each round of summaries, and once more to finish them.
#include <mutex>

#include "cli/block_levels.hpp"
#include "cli/raster_changes.hpp"
#include "cli/raster_job.hpp"
#include "cli/raster_rules.hpp"
#include "files/spool.hpp"
#include "support/relay.hpp"
#include "terrain/blocks.hpp"

namespace spillpoint::cli {
namespace {

/// What one worker holds.
struct Slot {
  std::size_t index = 0;
  Heights heights = {};
  void* result = nullptr;
  std::vector<terrain::Packet> levels;
  terrain::Packet summary;
};

class Stream {
 public:
  Stream(RasterJob& job, const BlockPlan& plan)
      : job_(job),
        plan_(plan),
        raster_(job.reader.raster()),
        blocks_(raster_.extent(), plan.block),
        levels_({blocks_.down(), blocks_.across()}, folder_, plan.shelf_bytes),
        cells_(folder_, raster_.columns, raster_.cell_bytes()),
        hidden_(folder_, raster_.columns, 1),
        sinks_(folder_, raster_.columns, 1) {}

  void run() {
    const std::size_t rounds = terrain::count_rounds(job_.request.holes, job_.request.only_sinks);
    if (job_.sinks) copy_sinks();
    if (plan_.copies_input) copy_input();
    for (std::size_t round = 1; round <= rounds; ++round) {
      job_.progress.begin("summarising", 0.1 + 0.8 * round / (rounds + 1));
      const auto summarise = [&](Slot& slot) {
        std::visit([&]<typename T>(T) { slot.summary = summarise_block(block_in<T>(slot)); },
                   raster_.nodata);
      };
      pass(summarise, [&](Slot& slot) { levels_.add_summary(slot.summary); });
      levels_.join();
    }
    job_.progress.begin("filling", 0.95);
    std::visit([&]<typename T>(T) { finish<T>(); }, raster_.nodata);
  }

 private:
  using Work = std::function<void(Slot&)>;

  void copy_sinks() {
    const Tiling pieces(raster_.extent(), job_.sinks->piece);
    for (std::size_t i = 0; i < pieces.size(); ++i)
      sinks_.write(pieces[i], job_.sinks->read(pieces[i]).data());
  }

  /// Down each column of pieces, so that a VRT needs few of its files at a time.
  void copy_input() {
    job_.progress.begin("reading", 0.1);
    const Tiling pieces(raster_.extent(), raster_.piece());
    Arena arena;
    void* const cells = arena.take<char>(pieces[0].cells() * raster_.cell_bytes()).data();
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const Window piece = pieces[i % pieces.down() * pieces.across() + i / pieces.down()];
      const raster::Mask hidden = job_.reader.read(piece, cells);
      cells_.write(piece, cells);
      if (!hidden.empty()) hidden_.write(piece, hidden.data());
      job_.progress.set(static_cast<double>(i) / pieces.size());
    }
  }

  void read(Slot& slot) const {
    Heights& heights = slot.heights;
    if (plan_.copies_input) cells_.read(heights.window, heights.cells);
    heights.hidden = plan_.copies_input ? hidden_.read_mask(heights.window)
                                        : job_.reader.read(heights.window, heights.cells);
    heights.sinks = sinks_.read_mask(heights.window);
    slot.levels = levels_.of_block(slot.index);
  }

  /// Reads every block, and gives it to `work` in any order and then to `keep` in order.
  void pass(const Work& work, const Work& keep) {
    Arena arena;
    const std::size_t bytes = blocks_[0].cells() * raster_.cell_bytes();
    std::vector<Slot> slots(worker_count(plan_.workers, blocks_.size()));
    for (Slot& slot : slots) {
      slot.heights.cells = arena.take<char>(bytes).data();
      slot.result = arena.take<char>(bytes).data();
    }
    std::size_t next = 0;
    const auto take = [&](unsigned worker) {
      if (next == blocks_.size()) return false;
      job_.progress.set(static_cast<double>(next) / blocks_.size());
      slots[worker].heights = {blocks_[next], slots[worker].heights.cells};
      slots[worker].index = next++;
      return true;
    };
    const bool reads_in_order = !plan_.copies_input && !raster_.storage.is_parallel;
    run_relay(slots.size(), take,
              std::array{Stage{reads_in_order, [&](unsigned worker) { read(slots[worker]); }},
                         Stage{false, [&](unsigned worker) { work(slots[worker]); }},
                         Stage{true, [&](unsigned worker) { keep(slots[worker]); }}});
  }

  template <typename T>
  [[nodiscard]] terrain::Block<T> block_in(const Slot& slot) const {
    TerrainOptions<T> options = rules_for<T>(job_.request, raster_, slot.heights);
    options.threads = plan_.threads_each;
    return {slot.heights.grid<T>(), options,
            terrain::whole_edge(options).of_part(slot.heights.window, raster_.extent()),
            slot.levels};
  }

  template <typename T>
  void finish() {
    Changes<T> raised;
    std::mutex mutex;
    const auto result_in = [](const Slot& slot) {
      return Heights{slot.heights.window, slot.result}.grid<T>();
    };
    const auto fill = [&](Slot& slot) {
      const terrain::Block<T> block = block_in<T>(slot);
      const std::uint64_t stranded = finish_block(block, result_in(slot));
      count_cells(block.ground, block.options, job_.counts);
      Changes<T> own;
      own.add(block.ground, result_in(slot),
              raster_.geometry.cells(slot.heights.window.top, slot.heights.window.rows));
      const std::lock_guard lock(mutex);
      raised += own;
      job_.summary.stranded += stranded;
    };
    pass(fill, [&](Slot& slot) {
      const terrain::Block<T> block = block_in<T>(slot);
      job_.outputs.write_changes(
          slot.heights.window,
          read_changes<T>(block.ground, result_in(slot), block.options, raster_.scale));
      job_.outputs.write_result(slot.heights.window, slot.result, slot.heights.hidden);
    });
    Summary& summary = job_.summary;
    summary.raised = raised.in_real_units(raster_);
    summary.undrained = summary.stranded + (job_.request.verb == Verb::check ? raised.cells : 0);
  }

  RasterJob& job_;
  const BlockPlan& plan_;
  const raster::Description& raster_;
  std::filesystem::path folder_ = scratch_folder(job_.request);
  Tiling blocks_;
  BlockLevels levels_;
  files::Spool cells_;
  files::Spool hidden_;
  files::Spool sinks_;
};

}  // namespace

void run_in_blocks(RasterJob& job, const BlockPlan& plan) {
  Stream(job, plan).run();
  if (job.request.verb == Verb::check && job.summary.raised.cells > 0)
    job.summary.remarks.emplace_back("It was read in blocks, so its pools are not listed.");
}

}  // namespace spillpoint::cli
