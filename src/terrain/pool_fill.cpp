// The fill from the whole tree of pools, which serves a finite rain, nested pools and curves. In
// blocks, a hub holds the tree. Each block is labelled anew in every round, so no cell is kept.
#include <mutex>

#include "terrain/block_labeller.hpp"
#include "terrain/verbs.hpp"

namespace spillpoint::terrain {
namespace {

/// What a hub holds at its fullest, as measured on noise and on nested pools.
double hub_bytes(double cells, double pits, double passes, bool with_records) {
  return (8 << 20) + cells / 3 + pits * (with_records ? 344 : 234) +
         std::max(passes - 2 * pits, 0.0) * (with_records ? 64 : 48);
}

/// A block's summary. Each stage uses some of its fields.
struct PoolSummary {
  void fields(auto& visit) { visit(tiles, largest_runoff, cells, catchments); }

  std::vector<TileCatchments> tiles;
  double largest_runoff = 0;
  Tally cells;
  Tally catchments;
};

class PoolHub final : public Hub {
 public:
  PoolHub(const Options& options, bool with_records, Extent terrain, CellType type, double bytes)
      : options_(options),
        with_records_(with_records),
        terrain_(terrain),
        type_(type),
        bytes_(bytes),
        labeller_(options, terrain, with_records) {
    if (labeller_.needs_round()) stage_ = Stage::rims;
  }

  [[nodiscard]] bool needs_round() const override { return stage_ != Stage::done; }
  [[nodiscard]] std::optional<std::size_t> most_rounds() const override {
    return 3 + labeller_.needs_round();
  }

  [[nodiscard]] Packet summarise(const Block& block, const ClosedCells& closed) const {
    if (stage_ == Stage::rims) return labeller_.summarise(block, closed);
    PoolSummary summary;
    Arena arena;
    if (stage_ == Stage::catchments) {
      require_doubles(block.ground);
      summary.largest_runoff = largest_runoff(block.ground.runoff, block.place());
      std::ignore = labeller_.label(block, closed, arena, &summary.tiles);
    } else if (stage_ != Stage::done) {
      std::mutex mutex;
      labeller_.label(block, closed, arena).each_tile(survey_.seams, [&](const LabelledTile& tile) {
        const bool measures = stage_ == Stage::layers;
        Tally cells = measures ? tally_layers(tile, survey_.tree, survey_.index)
                               : search_.tally(survey_.tree, tile);
        Tally catchments = measures ? tally_catchments(tile, survey_.weights,
                                                       Gauge(std::max(largest_runoff_, 0.0)))
                                    : Tally();
        const std::lock_guard lock(mutex);
        summary.cells.absorb(std::move(cells), survey_.weights);
        summary.catchments.absorb(std::move(catchments), survey_.weights);
      });
    }
    if (block.ground.runoff.empty()) summary.largest_runoff = -1;
    return pack(summary);
  }

  void add(std::size_t, const Packet& packet) override {
    if (stage_ == Stage::rims) return labeller_.add(packet);
    PoolSummary summary;
    unpack(packet, summary);
    if (stage_ == Stage::catchments) add_tiles(summary);
    if (stage_ == Stage::levels) search_.add(summary.cells, survey_.weights);
    if (stage_ != Stage::layers) return;
    summary.cells.add_to(survey_.layers, survey_.weights);
    survey_.catchments.add(summary.catchments);
  }

  void end_round() override {
    switch (std::exchange(stage_, Stage::done)) {
      case Stage::rims:
        labeller_.end_round();
        stage_ = Stage::catchments;
        return;
      case Stage::catchments:
        if (needed_bytes() > bytes_)
          throw HubTooLarge("its " + std::to_string(pits_) + " pits need", needed_bytes());
        survey_.join(std::move(tiles_), terrain_, options_);
        if (largest_runoff_ >= 0) survey_.catchments.runoffs.resize(survey_.tree.size());
        stage_ = Stage::layers;
        return;
      case Stage::layers:
        pour();
        break;
      case Stage::levels:
        search_.end_round(survey_.tree, survey_.beds, survey_.weights, water_, options_.threads);
        break;
      case Stage::done:
        return;
    }
    search_.is_done() ? conclude() : void(stage_ = Stage::levels);
  }

  void finish(const Block& block, const ClosedCells& closed, Cells result, Changes* raised,
              Records& records) const {
    Arena arena;
    const LabelledBlock labelled = labeller_.label(block, closed, arena);
    if (with_records_ && options_.query.wants_ids) {
      records.ids = survey_.ids(labelled, surfaces_, listing_,
                                options_.query.is_nested ? &survey_.index : nullptr);
    }
    labelled.raise(survey_.seams, surfaces_, result, raised);
  }

  void complete(Account& account) override {
    account.records.pools = std::move(listing_.pools);
    account.records.left_out = listing_.left_out;
    if (!options_.rain) return;
    account.records.balance = water_.balance(real_units(options_, survey_.weights).volume());
    if (!options_.max_depth) account.undrained += survey_.count_undrained(water_, type_);
  }

  void fields(auto& visit) {
    visit(stage_, labeller_, largest_runoff_, survey_, water_, search_, surfaces_, listing_);
  }
  [[nodiscard]] Packet save() const override { return pack(*this); }
  void load(const Packet& saved) override { unpack(saved, *this); }

 private:
  enum class Stage { rims, catchments, layers, levels, done };

  [[nodiscard]] double needed_bytes() const {
    return hub_bytes(terrain_.cells(), pits_, passes_, with_records_) + labeller_.bytes();
  }

  /// Past its memory, it only goes on counting, so that it can say how much it needs.
  void add_tiles(PoolSummary& summary) {
    largest_runoff_ = std::max(largest_runoff_, summary.largest_runoff);
    for (TileCatchments& tile : summary.tiles) {
      pits_ += tile.found.bottoms.size();
      passes_ += tile.found.passes.size() + tile.found.onward.size();
      tiles_.push_back(std::move(tile));
    }
    if (needed_bytes() > bytes_) tiles_.clear();
  }

  void pour() {
    const double depth = in_steps(options_.rain.value_or(0), options_.units.scale);
    LongVector<double> areas =
        survey_.catchments.areas_with_runoff(Gauge(std::max(largest_runoff_, 0.0)));
    survey_.end_measuring(options_.threads);
    water_ = options_.rain ? Water::after(survey_.tree, depth, std::move(areas), options_.threads)
                           : Water::brimming(survey_.tree);
    // Lists may take a part of what the hub has to spare.
    const double spare = std::min((bytes_ - needed_bytes()) / 64, 0x1p60);
    search_ = LevelSearch(survey_.tree, survey_.beds, water_,
                          survey_.tree.size() + (1 << 17) + static_cast<std::uint64_t>(spare),
                          options_.threads);
  }

  void conclude() {
    const Query& query = options_.query;
    search_ = {};
    if (with_records_) {
      listing_ = list_pools(survey_.tree, water_, std::bind_front(&Survey::when_full, &survey_),
                            real_units(options_, survey_.weights), query.is_nested, query.limits);
    }
    if (with_records_ && query.wants_ids && query.is_nested)
      survey_.index = LayerIndex(survey_.tree, options_.threads);
    surfaces_ = water_.surfaces(survey_.tree);
  }

  const Options& options_;
  bool with_records_;
  Extent terrain_;
  CellType type_;
  double bytes_;
  std::uint64_t pits_ = 0;
  std::uint64_t passes_ = 0;
  std::vector<TileCatchments> tiles_;

  Stage stage_ = Stage::catchments;
  BlockLabeller labeller_;
  double largest_runoff_ = -1;  // It is negative if the rain is uniform.
  Survey survey_;
  Water water_;
  LevelSearch search_;
  LongVector<double> surfaces_;
  Listing listing_;
};

class PoolFill final : public VerbWithAccount {
 public:
  using VerbWithAccount::VerbWithAccount;

  [[nodiscard]] const char* needs_whole() const override {
    const Query& query = options_.query;
    return query.wants_curves ? "curves" : query.wants_wet_at ? "wet_at" : nullptr;
  }
  [[nodiscard]] std::unique_ptr<Hub> make_hub(const Partition& blocks, CellType type, double bytes,
                                              Shelf&) const override {
    return std::make_unique<PoolHub>(options_, with_records(), blocks.terrain(), type, bytes);
  }

 private:
  [[nodiscard]] Schedule own_schedule() const override {
    return {.has_hub = true, .shares_hub = true, .halo = rain_halo};
  }
  [[nodiscard]] bool measures_itself() const override { return true; }
  [[nodiscard]] bool keeps_ground() const override { return false; }

  [[nodiscard]] Footprint own_footprint(double cell, double) const override {
    const Query& query = options_.query;
    const auto for_pits = [&](double share) {
      return hub_bytes(0x1p40, share * 0x1p40, 2.5 * share * 0x1p40, with_records()) / 0x1p40;
    };
    const double sorting = (query.wants_curves ? 72 : 0) + (query.wants_wet_at ? 28 : 0);
    const bool has_walls = options_.may_have_walls();
    // Noise has a pit in every ninth cell, or with four neighbours in every fifth.
    return {
        .certain = 2.0 + 8 * query.wants_wet_at,
        .allowance = 2 + for_pits(options_.has_diagonals() ? 0.12 : 0.21) + sorting,
        // The labels, the result and the ids; and a summary, which is held twice as it is packed.
        .in_blocks = 6 + cell + 2 * (with_records() ? 72 : 48) + (has_walls ? 96 : 0),
        .joining = has_walls ? 96.0 : 0,
        .in_hub = for_pits(options_.has_diagonals() ? 0.3 : 0.55),
        .often_in_hub = 1.0 / 3};
  }

  [[nodiscard]] Packet summarise_for_hub(const Block& block,
                                         const ClosedCells& closed) const override {
    return dynamic_cast<const PoolHub&>(*block.told.hub).summarise(block, closed);
  }

  void change(const Block& block, const ClosedCells& closed, Cells result, const TileWatcher&,
              Account& account) const override {
    Changes* const raised = detail_ == Detail::none ? nullptr : &account.raised;
    if (block.edges != all_sides)
      return dynamic_cast<const PoolHub&>(*block.told.hub)
          .finish(block, closed, result, raised, account.records);
    require_doubles(block.ground);

    const Ground& ground = block.ground;
    const TerrainPools pools(ground, closed.walls, with_records());
    const Water water =
        options_.rain ? pools.rain(*options_.rain, ground.runoff) : Water::brimming(pools.tree());
    // The result may replace the ground, so it comes last.
    if (with_records()) account.records = pools.records(water, options_.query);
    if (options_.rain && detail_ != Detail::none) {
      account.records.balance = water.balance(pools.units().volume());
      account.undrained = pools.survey().count_undrained(water, ground.cells.type);
    }
    if (raised != nullptr || !result.empty()) pools.raise(water, result, raised);
  }
};

}  // namespace

std::unique_ptr<Verb> make_pool_fill(Action action, const Options& options, Detail detail) {
  return std::make_unique<PoolFill>(action, options, detail);
}

}  // namespace spillpoint::terrain
