// The fill from the tree of pools, which serves a finite rain and the records of a level fill. In
// blocks, a hub holds the tree. Each block is labelled anew in every round, so no cell is kept.
#include <mutex>

#include "pools/survey.hpp"
#include "terrain/verbs.hpp"

namespace spillpoint::terrain {
namespace {

/// What a hub holds at its fullest, as measured on noise and on nested pools.
double hub_bytes(double cells, double pits, double passes, bool with_records) {
  return (8 << 20) + cells / 3 + pits * (with_records ? 340 : 230) +
         std::max(passes - 2 * pits, 0.0) * (with_records ? 64 : 48);
}

void require_doubles(const Ground& ground) {
  if (!fits_doubles(ground))
    throw std::range_error("its pools need floats, which cannot hold its integers past 2^53");
}

/// A block's summary. Each stage uses some of its fields.
struct PoolSummary {
  void fields(auto& visit) { visit(walls, tiles, largest_runoff, cells, catchments); }

  Runs walls;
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
        bytes_(bytes) {
    if (has_hidden_walls()) stage_ = Stage::walls;
  }

  [[nodiscard]] bool needs_round() const override { return stage_ != Stage::done; }
  [[nodiscard]] std::size_t most_rounds() const override { return 3 + has_hidden_walls(); }

  [[nodiscard]] Packet summarise(const Block& block, const ClosedCells& closed) const {
    PoolSummary summary;
    const Window place = place_of(block);
    if (stage_ == Stage::walls) {
      // Other blocks can see only the walls near this one's rim.
      for (const Run& run : closed.walls) {
        if (std::min({run.row, run.begin, place.rows - 1 - run.row, place.columns - run.end}) <
            rain_halo)
          summary.walls.push_back(
              {place.top + run.row, place.left + run.begin, place.left + run.end});
      }
    } else if (stage_ == Stage::catchments) {
      require_doubles(block.ground);
      summary.largest_runoff = largest_runoff(block.ground.runoff, place);
      std::ignore = label(block, closed, &summary.tiles);
    } else if (stage_ != Stage::done) {
      std::mutex mutex;
      label(block, closed).each_tile(survey_.seams, [&](const LabelledTile& tile) {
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

  void add(const Packet& packet) override {
    PoolSummary summary;
    unpack(packet, summary);
    if (stage_ == Stage::walls)
      walls_.insert(walls_.end(), summary.walls.begin(), summary.walls.end());
    if (stage_ == Stage::catchments) add_tiles(summary);
    if (stage_ == Stage::levels) search_.add(summary.cells, survey_.weights);
    if (stage_ != Stage::layers) return;
    summary.cells.add_to(survey_.layers, survey_.weights);
    survey_.catchments.add(summary.catchments);
  }

  void end_round() override {
    switch (std::exchange(stage_, Stage::done)) {
      case Stage::walls:
        std::ranges::sort(walls_, {}, in_row_order);
        stage_ = Stage::catchments;
        return;
      case Stage::catchments:
        if (needed_bytes() > bytes_) throw HubTooLarge(pits_, needed_bytes());
        survey_.join(std::move(tiles_), terrain_, options_);
        if (largest_runoff_ >= 0) survey_.catchments.runoffs.resize(survey_.tree.size());
        stage_ = Stage::layers;
        return;
      case Stage::layers:
        pour();
        break;
      case Stage::levels:
        search_.end_round(survey_.tree, survey_.weights, water_, options_.threads);
        break;
      case Stage::done:
        return;
    }
    search_.is_done() ? conclude() : void(stage_ = Stage::levels);
  }

  void finish(const Block& block, const ClosedCells& closed, Cells result, Changes* raised,
              Records& records) const {
    const LabelledBlock labelled = label(block, closed);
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
    account.records.balance = water_.balance(survey_.units(options_).volume());
    account.undrained += survey_.count_undrained(water_, type_);
  }

  void fields(auto& visit) {
    visit(stage_, walls_, largest_runoff_, survey_, water_, search_, surfaces_, listing_);
  }
  [[nodiscard]] Packet save() const override { return pack(*this); }
  void load(const Packet& saved) override { unpack(saved, *this); }

 private:
  enum class Stage { walls, catchments, layers, levels, done };

  static std::pair<std::size_t, std::size_t> in_row_order(const Run& run) {
    return {run.row, run.begin};
  }
  static Window place_of(const Block& block) {
    return {block.top, block.left, block.ground.cells.rows, block.ground.cells.columns};
  }
  /// A block cannot tell by itself whether a missing cell in its halo is a wall.
  [[nodiscard]] bool has_hidden_walls() const {
    return options_.holes == Holes::wall && !options_.only_sinks;
  }
  [[nodiscard]] double needed_bytes() const {
    return hub_bytes(terrain_.cells(), pits_, passes_, with_records_) +
           2.0 * sizeof(Run) * walls_.size();
  }

  [[nodiscard]] LabelledBlock label(const Block& block, const ClosedCells& closed,
                                    std::vector<TileCatchments>* described = nullptr) const {
    const Window place = place_of(block);
    const Window near = widened(place, rain_halo, terrain_.rows, terrain_.columns);
    Runs walls(std::ranges::lower_bound(walls_, near.top, {}, &Run::row),
               std::ranges::lower_bound(walls_, near.top + near.rows, {}, &Run::row));
    for (const Run& run : closed.walls)
      walls.push_back({place.top + run.row, place.left + run.begin, place.left + run.end});
    std::ranges::sort(walls, {}, in_row_order);
    return {{block.with_halo.value(), static_cast<std::ptrdiff_t>(place.top - block.inside.top),
             static_cast<std::ptrdiff_t>(place.left - block.inside.left), terrain_, walls},
            place,
            described,
            with_records_};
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
    std::vector<double> caught =
        survey_.catchments.rain(depth, Gauge(std::max(largest_runoff_, 0.0)));
    survey_.end_measuring();
    water_ = options_.rain ? Water::after(survey_.tree, std::move(caught))
                           : Water::brimming(survey_.tree);
    // Lists may take a part of what the hub has to spare.
    const double spare = std::min((bytes_ - needed_bytes()) / 64, 0x1p60);
    search_ = LevelSearch(survey_.tree, survey_.beds, water_,
                          survey_.tree.size() + (1 << 17) + static_cast<std::uint64_t>(spare));
  }

  void conclude() {
    const Query& query = options_.query;
    search_ = {};
    if (with_records_) {
      listing_ = list_pools(survey_.tree, water_, std::bind_front(&Survey::when_full, &survey_),
                            survey_.units(options_), query.is_nested, query.limits);
    }
    if (with_records_ && query.wants_ids && query.is_nested)
      survey_.index = LayerIndex(survey_.tree);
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
  Runs walls_;
  double largest_runoff_ = -1;  // It is negative if the rain is uniform.
  Survey survey_;
  Water water_;
  LevelSearch search_;
  std::vector<double> surfaces_;
  Listing listing_;
};

class PoolFill final : public VerbWithAccount {
 public:
  using VerbWithAccount::VerbWithAccount;

  [[nodiscard]] const char* needs_whole() const override {
    const Query& query = options_.query;
    return options_.max_depth   ? "max_depth"
           : query.wants_curves ? "curves"
           : query.wants_wet_at ? "wet_at"
                                : nullptr;
  }
  [[nodiscard]] std::size_t halo() const override { return rain_halo; }
  [[nodiscard]] std::unique_ptr<Hub> make_hub(Extent terrain, CellType type,
                                              double bytes) const override {
    return std::make_unique<PoolHub>(options_, with_records(), terrain, type, bytes);
  }

 private:
  [[nodiscard]] bool with_records() const { return detail_ == Detail::records; }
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
        .certain = 2 + (options_.max_depth ? 1 + has_walls * cell : 0) + 8 * query.wants_wet_at,
        .allowance = 2 + for_pits(options_.has_diagonals() ? 0.12 : 0.21) + sorting,
        // The labels, the result and the ids; and a summary, which is held twice as it is packed.
        .in_blocks = 6 + cell + 2 * (with_records() ? 72 : 48) + (has_walls ? 96 : 0),
        .joining = has_walls ? 96.0 : 0,
        .each_thread = 0,
        .in_hub = for_pits(options_.has_diagonals() ? 0.3 : 0.55)};
  }

  [[nodiscard]] Packet summarise_within(const Block& block,
                                        const ClosedCells& closed) const override {
    return dynamic_cast<const PoolHub&>(*block.hub).summarise(block, closed);
  }

  void change(const Block& block, const ClosedCells& closed, Cells result, const TileWatcher&,
              Account& account) const override {
    Changes* const raised = detail_ == Detail::none ? nullptr : &account.raised;
    if (block.edges != all_sides)
      return dynamic_cast<const PoolHub&>(*block.hub)
          .finish(block, closed, result, raised, account.records);
    const Query& query = options_.query;
    const bool is_plain =
        !options_.rain && !query.is_nested && !query.wants_curves && !query.wants_wet_at;
    if (is_plain && !fits_doubles(block.ground))
      return change_exactly(block.ground, closed, result, account);
    require_doubles(block.ground);

    Arena arena;
    Ground ground = block.ground;
    ground.sinks = find_sinks(ground, closed, arena);
    const TerrainPools pools(ground, closed.walls, with_records());
    const Water water =
        options_.rain ? pools.rain(*options_.rain, ground.runoff) : Water::brimming(pools.tree());
    // The result may replace the ground, so it comes last.
    if (with_records()) account.records = pools.records(water, query);
    if (options_.rain) {
      account.records.balance = water.balance(pools.units().volume());
      account.undrained = pools.survey().count_undrained(water, ground.cells.type);
    }
    if (raised != nullptr || !result.empty()) pools.raise(water, result, raised);
  }

  /// The tree compares doubles, so the pools of larger integers are taken from the level fill.
  void change_exactly(const Ground& ground, const ClosedCells& closed, Cells result,
                      Account& account) const {
    Arena arena;
    const Cells filled = take_cells(arena, ground.cells.type, ground.cells.extent());
    account.raised = run_in_memory(Action::fill, ground, filled, Detail::verdict).raised;
    account.records = find_raised_patches(ground, filled, closed);
    if (!result.empty()) copy_cells(filled, result);
  }
};

}  // namespace

std::unique_ptr<Verb> make_pool_fill(Action action, const Options& options, Detail detail) {
  return std::make_unique<PoolFill>(action, options, detail);
}

}  // namespace spillpoint::terrain
