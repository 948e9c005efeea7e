// Takes a raster's blocks through a verb's rounds. A block is read once for each round in which
// it is due, and once more to be finished. A raster that fits in memory is a single block.
#pragma once

#include "job/raster_plan.hpp"
#include "support/threads.hpp"
#include "terrain/rounds.hpp"

namespace spillpoint::job {

/// Keeps references to its arguments, which must outlive it.
class BlockLoop {
 public:
  BlockLoop(const terrain::Verb& verb, const terrain::Options& options, const MemoryPlan& plan,
            HeightReader& reader, Shelf& shelf, report::Progress& progress)
      : verb_(verb),
        options_(options),
        plan_(plan),
        reader_(reader),
        progress_(progress),
        blocks_(reader.raster().extent(), plan.block),
        halo_(plan.is_whole ? 0 : verb.schedule().halo),
        rounds_(verb, blocks_, reader.raster().type, plan.hub_bytes, shelf) {}

  terrain::Account run(RasterOutputs& outputs, const char* activity) {
    if (terrain::Channels* channels = reader_.channels();
        channels != nullptr && blocks_.size() > 1) {
      progress_.begin("reading", 0.3);
      each_block([](Slot&) {},
                 [&](Slot& slot) {
                   const terrain::Block block = block_in(slot);
                   channels->read(block.ground, block.top, block.left);
                 });
      channels->carve(options_);
    }
    for (int round = 1; rounds_.needs_another(); ++round) {
      progress_.begin("summarising", 0.9 - 0.8 / (round + 1));
      each_block(
          [&](Slot& slot) { slot.summary = verb_.summarise(block_in(slot)); },
          [&](Slot& slot) { rounds_.add_summary(slot.index, std::exchange(slot.summary, {})); });
      rounds_.end_round();
    }
    const bool is_whole = blocks_.size() == 1;
    progress_.begin(is_whole ? "reading" : activity, is_whole ? 0.3 : 0.95);
    const bool needs_room = outputs.needs_ground() || halo_ > 0;
    const auto finish = [&](Slot& slot) {
      if (is_whole) progress_.begin(activity, 0.7);
      const Extent size = blocks_[slot.index].extent();
      slot.result = {slot.heights.cells.type,
                     needs_room ? slot.room_for_result : slot.heights.cells.data, size,
                     size.columns};
      slot.account = verb_.finish(block_in(slot), slot.result);
    };
    terrain::Account total;
    const auto write = [&](Slot& slot) {
      if (is_whole) progress_.begin("writing", 0.95);
      outputs.write_block(blocks_[slot.index], block_in(slot).ground, slot.result,
                          slot.account.records);
      release(slot.account.records.ids);
      is_whole ? total = std::move(slot.account) : total += slot.account;
    };
    each_block(finish, write, needs_room);
    rounds_.complete(total);
    return total;
  }

 private:
  /// What one worker holds.
  struct Slot {
    std::size_t index = 0;
    Heights heights;
    terrain::Told told;
    Packet summary;
    std::byte* room_for_result = nullptr;
    terrain::Cells result;
    terrain::Account account;
  };
  using Work = std::function<void(Slot&)>;

  [[nodiscard]] terrain::Block block_in(const Slot& slot) const {
    const Window window = blocks_[slot.index];
    const terrain::Ground with_halo = slot.heights.with_halo(options_);
    return {with_halo.part(slot.heights.inside),
            sides_of(window, reader_.raster().extent()),
            window.top,
            window.left,
            with_halo,
            slot.heights.inside,
            slot.told};
  }

  /// Reads every block that is due, and gives it to `work` in any order and then to `keep` in
  /// order.
  void each_block(const Work& work, const Work& keep, bool needs_room = false) {
    Arena arena;
    const terrain::CellType type = reader_.raster().type;
    const std::size_t bytes =
        (blocks_[0].rows + 2 * halo_) * (blocks_[0].columns + 2 * halo_) * type.bytes;
    std::vector<Slot> slots(worker_count(plan_.workers, blocks_.size()));
    for (Slot& slot : slots) {
      slot.heights.cells.data = arena.take<std::byte>(bytes).data();
      if (needs_room) slot.room_for_result = arena.take<std::byte>(bytes).data();
    }
    std::size_t next = 0;
    const auto take = [&](unsigned worker) {
      while (next < blocks_.size() && !rounds_.is_due(next)) ++next;
      if (next == blocks_.size()) return false;
      progress_.set(static_cast<double>(next) / blocks_.size());
      slots[worker].index = next++;
      return true;
    };
    const auto read = [&](unsigned worker) {
      Slot& slot = slots[worker];
      slot.heights = reader_.read_block(blocks_[slot.index], halo_, slot.heights.cells.data);
      slot.told = rounds_.tell(slot.index);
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
  terrain::Partition blocks_;
  std::size_t halo_;
  terrain::Rounds rounds_;
};

}  // namespace spillpoint::job
