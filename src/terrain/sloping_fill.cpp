// The sloping fill. In blocks, every rim starts at a guess a little above the level fill. A block
// is then filled against its ring, and posts its rim, for as long as a neighbour may let it down.
// If every rim has left its guess by then, the surface is the one that slope/raising.cpp describes.
// Otherwise the guesses were too low, and it all starts again with higher ones.
#include "pools/patches.hpp"
#include "slope/ringed.hpp"
#include "slope/slope.hpp"
#include "support/steps.hpp"
#include "support/union_find.hpp"
#include "terrain/rims.hpp"
#include "terrain/verbs.hpp"

namespace spillpoint::terrain {
namespace {

/// What a patch needs at the time when it is listed.
constexpr double patch_bytes = 2 * sizeof(RaisedPatch) + 2 * sizeof(Pool) + 40;

enum class SlopeStage { guesses, levels, patches, done };

struct SlopeBrief {
  void fields(auto& visit) { visit(stage, steps, columns, ring, ids); }

  SlopeStage stage = SlopeStage::guesses;
  double steps = 0;
  std::size_t columns = 0;  // Of the terrain.
  std::vector<double> ring;
  /// The final ids of the block's own list of patches, and then of its crossing ones.
  std::vector<std::uint32_t> ids;
};

/// A block lists the patches within it, and passes on those that touch its rim.
struct PatchSummary {
  void fields(auto& visit) { visit(own, crossing, rim); }

  PoolList own;
  std::vector<RaisedPatch> crossing;
  std::vector<RaisedPatches::RimCell> rim;  // Their patches are numbered among the crossing ones.
};

/// `ids` gets the id of each patch in the block's own list, or 0. Past that list, the ids go on
/// through the crossing patches.
PatchSummary summarise_patches(const RaisedPatches& found, const Options& options,
                               std::vector<std::uint32_t>& ids) {
  std::vector<RaisedPatch> patches = found.measure();
  PatchSummary summary = {{}, {}, found.rim()};
  std::vector<std::uint32_t> crossing_numbers(patches.size());
  for (RaisedPatches::RimCell& cell : summary.rim) {
    if (cell.patch == 0) continue;
    std::uint32_t& number = crossing_numbers[cell.patch - 1];
    if (number == 0) {
      summary.crossing.push_back(std::exchange(patches[cell.patch - 1], {}));
      number = summary.crossing.size();
    }
    cell.patch = number;
  }
  summary.own = rank_patches(patches, options, ids);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (crossing_numbers[i] != 0) ids[i] = summary.own.pools.size() + crossing_numbers[i];
  }
  return summary;
}

class SlopeHub final : public Hub {
 public:
  SlopeHub(const Options& options, bool with_records, Partition blocks, double bytes, Shelf& shelf)
      : options_(options),
        with_records_(with_records),
        blocks_(std::move(blocks)),
        bytes_(bytes),
        steps_(first_guess_steps(blocks_.terrain())),
        levels_(blocks_, options),
        patch_rims_(blocks_, options),
        is_guess_(blocks_.size()),
        patches_before_(blocks_.size() + 1),
        merge_(shelf, options.query.wants_ids) {}

  [[nodiscard]] bool needs_round() const override { return stage_ != SlopeStage::done; }
  [[nodiscard]] bool is_due(std::size_t block) const override {
    return stage_ != SlopeStage::levels || levels_.is_due(block);
  }

  Packet brief(std::size_t block) override {
    SlopeBrief brief = {stage_, steps_, blocks_.terrain().columns, {}, {}};
    if (stage_ == SlopeStage::guesses) return pack(brief);
    levels_.set_due(block, false);
    brief.ring =
        levels_.ring(block, level_beyond(options_), [](RimLevel cell) { return cell.level; });
    if (stage_ != SlopeStage::done || !with_records_ || !options_.query.wants_ids)
      return pack(brief);
    brief.ids = merge_.ids(block);
    for (std::size_t i = patches_before_[block]; i < patches_before_[block + 1]; ++i)
      brief.ids.push_back(merge_.id(blocks_.size(), whole_ids_[whole_patches_[i]]));
    return pack(brief);
  }

  void add(std::size_t block, const Packet& summary) override {
    if (stage_ == SlopeStage::patches) return add_patches(block, summary);
    std::vector<RimLevel> posted;
    unpack(summary, posted);
    stage_ == SlopeStage::guesses ? add_guesses(block, std::move(posted)) : let_down(block, posted);
  }

  void end_round() override {
    if (stage_ == SlopeStage::guesses) {
      stage_ = SlopeStage::levels;
      levels_.set_all_due();
    } else if (stage_ == SlopeStage::patches) {
      join_patches();
      stage_ = SlopeStage::done;
    } else if (levels_.is_any_due()) {
      return;
    } else if (std::ranges::any_of(is_guess_, [](const std::vector<bool>& flags) {
                 return std::find(flags.begin(), flags.end(), true) != flags.end();
               })) {
      // No way is longer than the terrain has cells, so past that the guess may as well be
      // infinite.
      steps_ = steps_ < static_cast<double>(blocks_.terrain().cells()) ? 16 * steps_ : 0;
      stage_ = SlopeStage::guesses;
    } else {
      stage_ = with_records_ ? SlopeStage::patches : SlopeStage::done;
    }
  }

  void complete(Account& account) override { merge_.give_to(account.records); }

 private:
  void add_guesses(std::size_t block, std::vector<RimLevel> guesses) {
    is_guess_[block].clear();
    for (const auto [level, trigger] : guesses)
      is_guess_[block].push_back(level < HUGE_VAL && trigger > -HUGE_VAL);
    levels_.rim(block) = std::move(guesses);
  }

  void let_down(std::size_t block, const std::vector<RimLevel>& posted) {
    std::vector<RimLevel>& rim = levels_.rim(block);
    std::vector<bool> has_fallen(rim.size());
    for (std::size_t i = 0; i < rim.size(); ++i) {
      if (!(posted[i].level < rim[i].level)) continue;
      rim[i] = posted[i];
      has_fallen[i] = true;
      is_guess_[block][i] = false;
    }
    levels_.each_facing(
        block, [&](std::size_t i) -> bool { return has_fallen[i]; },
        [&](std::size_t i, auto place, RimLevel facing) {
          if (rim[i].level < facing.trigger) levels_.set_due(place.block, true);
        });
  }

  [[nodiscard]] double needed_bytes(std::size_t blocks) const {
    return patch_bytes * patches_before_[blocks] + merge_.needed_bytes();
  }

  /// Past its memory, it only goes on counting, so that it can say how much it needs.
  void add_patches(std::size_t block, const Packet& packet) {
    PatchSummary summary;
    unpack(packet, summary);
    merge_.add(summary.own);
    patches_before_[block + 1] = patches_before_[block] + summary.crossing.size();
    if (needed_bytes(block + 1) > bytes_) return release(patches_);
    patches_.insert(patches_.end(), summary.crossing.begin(), summary.crossing.end());
    patch_rims_.rim(block) = std::move(summary.rim);
  }

  void join_patches() {
    if (const double needed = needed_bytes(blocks_.size()); needed > bytes_)
      throw HubTooLarge("the pools between its blocks need", needed);
    UnionFind touching(patches_.size());
    for (std::size_t block = 0; block < blocks_.size(); ++block) {
      const auto& rim = patch_rims_.rim(block);
      patch_rims_.each_facing(
          block, [&](std::size_t i) { return rim[i].patch != 0; },
          [&](std::size_t i, auto place, const RaisedPatches::RimCell& facing) {
            const std::size_t own = patches_before_[block] + rim[i].patch - 1;
            if (facing.patch != 0)
              touching.unite(own, patches_before_[place.block] + facing.patch - 1);
            patches_[own].spill = std::min(patches_[own].spill, facing.spill);
          });
    }
    std::size_t count = 0;
    whole_patches_ = std::move(touching).number_sets(count);
    std::vector<RaisedPatch> whole(count);
    for (std::size_t i = 0; i < patches_.size(); ++i) whole[whole_patches_[i]].absorb(patches_[i]);
    release(patches_);
    merge_.add(rank_patches(whole, options_, whole_ids_));
    merge_.merge();
  }

  const Options& options_;
  bool with_records_;
  Partition blocks_;
  double bytes_;
  SlopeStage stage_ = SlopeStage::guesses;
  double steps_;
  RimBoard<RimLevel> levels_;
  RimBoard<RaisedPatches::RimCell> patch_rims_;
  std::vector<std::vector<bool>> is_guess_;  // By block and rim cell.

  // These are of the patches that cross between blocks.

  std::vector<std::size_t> patches_before_;  // By block.
  std::vector<RaisedPatch> patches_;         // Block after block.
  std::vector<std::size_t> whole_patches_;   // The one of which each is a part.
  std::vector<std::uint32_t> whole_ids_;     // In the hub's own list.
  PoolMerge merge_;
};

class SlopingFill final : public VerbWithAccount {
 public:
  using VerbWithAccount::VerbWithAccount;

  [[nodiscard]] std::unique_ptr<Hub> make_hub(const Partition& blocks, CellType, double bytes,
                                              Shelf& shelf) const override {
    return std::make_unique<SlopeHub>(options_, with_records(), blocks, bytes, shelf);
  }

 private:
  [[nodiscard]] Schedule own_schedule() const override { return {.joins = 1, .has_hub = true}; }
  [[nodiscard]] bool measures_itself() const override { return false; }

  [[nodiscard]] Footprint own_footprint(double cell, double key) const override {
    // The marks, the floor and the sheet, a copy with a margin, and a copy for counting what stays
    // undrained.
    const int copies = 2 + options_.only_sinks + (options_.max_depth && options_.may_have_walls());
    // With four neighbours, every second cell can be a patch.
    const double patches = !with_records() ? 0 : options_.has_diagonals() ? 0.25 : 0.5;
    const Footprint level = level_footprint(cell, key);
    return {
        .certain = 2 + copies * cell,
        .allowance = 1.5 * cell + patches / 4 * patch_bytes,
        // The floor and the sheet have up to 64 more columns and 18 more rows.
        .each_row = 2 * 64 * cell,
        .each_column = 2 * 18 * cell,
        // The ringed copy before and after, its sinks and marks, the floor and the sheet.
        .in_blocks = level.in_blocks + 4 * cell + 2 + patches * patch_bytes,
        .joining = level.joining,
        // Every second cell of the rim of the smallest block can begin a patch, and each has an id.
        .in_hub = with_records() * (2.0 / tile_rows * patch_bytes + 3),
        .rims = {1.0 + sizeof(RimLevel) + with_records() * sizeof(RaisedPatches::RimCell)},
        .hub_share = 0.5};
  }

  [[nodiscard]] static RaisedPatches patches_of(const RingedBlock& ringed, const Block& block,
                                                const SlopeBrief& brief) {
    return {ringed.ground(), ringed.filled(), {}, 1, block.place(), brief.columns};
  }

  [[nodiscard]] Packet summarise_for_hub(const Block& block,
                                         const ClosedCells& closed) const override {
    SlopeBrief brief;
    unpack(block.told.brief, brief);
    RingedBlock ringed(block.ground, block.edges, block.top, closed, brief.ring);
    if (brief.stage == SlopeStage::guesses) {
      Arena arena;
      const Cells floor = copy_of(block.ground.cells, arena);
      Ground ground = block.ground;
      ground.cells = floor;
      fill_level(Walls(ground, floor, closed).ground(), block.edges, levels_of(block), floor);
      return pack(ringed.guess_rim(floor, brief.steps));
    }
    // A ring that is still too high may overflow, so only the last visit tells.
    ringed.fill();
    if (brief.stage == SlopeStage::levels) return pack(ringed.rim());
    std::vector<std::uint32_t> unused;
    return pack(summarise_patches(patches_of(ringed, block, brief), options_, unused));
  }

  void change(const Block& block, const ClosedCells& closed, Cells result, const TileWatcher&,
              Account& account) const override {
    if (block.edges == all_sides) {
      copy_cells(block.ground.cells, result);
      fill_sloping(Workspace(block.ground, result, closed));
      if (with_records()) account.records = find_raised_patches(block.ground, result, closed);
      return;
    }
    SlopeBrief brief;
    unpack(block.told.brief, brief);
    RingedBlock ringed(block.ground, block.edges, block.top, closed, brief.ring);
    if (!ringed.fill()) throw SlopeOutOfRange();
    ringed.write(result);
    if (!with_records() || !options_.query.wants_ids) return;
    const RaisedPatches patches = patches_of(ringed, block, brief);
    std::vector<std::uint32_t> ids;
    const PatchSummary summary = summarise_patches(patches, options_, ids);
    if (brief.ids.size() != summary.own.pools.size() + summary.crossing.size())
      throw GroundChanged();
    for (std::uint32_t& id : ids) id = id == 0 ? 0 : brief.ids[id - 1];
    account.records.ids = patches.ids(ids);
  }
};

}  // namespace

std::unique_ptr<Verb> make_sloping_fill(Action action, const Options& options, Detail detail) {
  return std::make_unique<SlopingFill>(action, options, detail);
}

}  // namespace spillpoint::terrain
