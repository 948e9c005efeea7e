// The fill from the tree of pools, which serves a finite rain and the records of a level fill. In
// blocks, a hub holds the tree. Each block is labelled anew in every round, so no cell is kept.
#include <mutex>

#include "pools/patches.hpp"
#include "pools/survey.hpp"
#include "terrain/verbs.hpp"

namespace spillpoint::terrain {
namespace {

/// What a hub holds at its fullest, as measured on noise and on nested pools.
double hub_bytes(double cells, double pits, double passes, bool with_records) {
  return (8 << 20) + cells / 3 + pits * (with_records ? 344 : 234) +
         std::max(passes - 2 * pits, 0.0) * (with_records ? 64 : 48);
}

void require_doubles(const Ground& ground) {
  if (!fits_doubles(ground))
    throw std::range_error("its pools need floats, which cannot hold its integers past 2^53");
}

/// A block's summary. Each stage uses some of its fields.
struct PoolSummary {
  void fields(auto& visit) { visit(walls, sinks, tiles, largest_runoff, cells, catchments); }

  Runs walls;
  std::vector<Cell> sinks;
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
    if (has_hidden_cells()) stage_ = Stage::rims;
  }

  [[nodiscard]] bool needs_round() const override { return stage_ != Stage::done; }
  [[nodiscard]] std::optional<std::size_t> most_rounds() const override {
    return 3 + has_hidden_cells();
  }

  [[nodiscard]] Packet summarise(const Block& block, const ClosedCells& closed) const {
    PoolSummary summary;
    Arena arena;
    const Window place = block.place();
    if (stage_ == Stage::rims) {
      // Other blocks can see only the cells near this one's rim.
      for (const Run& run : closed.walls) {
        if (std::min({run.row, run.begin, place.rows - 1 - run.row, place.columns - run.end}) <
            rain_halo)
          summary.walls.push_back(
              {place.top + run.row, place.left + run.begin, place.left + run.end});
      }
      if (options_.max_depth) summary.sinks = sinks_near_rim(block);
    } else if (stage_ == Stage::catchments) {
      require_doubles(block.ground);
      summary.largest_runoff = largest_runoff(block.ground.runoff, place);
      std::ignore = label(block, closed, arena, &summary.tiles);
    } else if (stage_ != Stage::done) {
      std::mutex mutex;
      label(block, closed, arena).each_tile(survey_.seams, [&](const LabelledTile& tile) {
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
    PoolSummary summary;
    unpack(packet, summary);
    if (stage_ == Stage::rims) {
      walls_.insert(walls_.end(), summary.walls.begin(), summary.walls.end());
      sinks_.insert(sinks_.end(), summary.sinks.begin(), summary.sinks.end());
    }
    if (stage_ == Stage::catchments) add_tiles(summary);
    if (stage_ == Stage::levels) search_.add(summary.cells, survey_.weights);
    if (stage_ != Stage::layers) return;
    summary.cells.add_to(survey_.layers, survey_.weights);
    survey_.catchments.add(summary.catchments);
  }

  void end_round() override {
    switch (std::exchange(stage_, Stage::done)) {
      case Stage::rims:
        std::ranges::sort(sinks_);
        std::ranges::sort(walls_, {}, in_row_order);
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
    const LabelledBlock labelled = label(block, closed, arena);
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
    if (!options_.max_depth) account.undrained += survey_.count_undrained(water_, type_);
  }

  void fields(auto& visit) {
    visit(stage_, walls_, sinks_, largest_runoff_, survey_, water_, search_, surfaces_, listing_);
  }
  [[nodiscard]] Packet save() const override { return pack(*this); }
  void load(const Packet& saved) override { unpack(saved, *this); }

 private:
  enum class Stage { rims, catchments, layers, levels, done };

  static std::pair<std::size_t, std::size_t> in_row_order(const Run& run) {
    return {run.row, run.begin};
  }
  /// A block cannot tell by itself whether a cell in its halo is a wall, or a deep pit.
  [[nodiscard]] bool has_hidden_cells() const {
    return (options_.holes == Holes::wall && !options_.only_sinks) || options_.max_depth;
  }

  [[nodiscard]] std::vector<Cell> sinks_near_rim(const Block& block) const {
    const Window place = block.place();
    std::vector<Cell> cells;
    for (std::size_t row = 0; row < place.rows; ++row) {
      each_flag(block.ground.sinks.row(row), [&](std::size_t column) {
        if (std::min({row, column, place.rows - 1 - row, place.columns - 1 - column}) < rain_halo)
          cells.push_back((place.top + row) * terrain_.columns + place.left + column);
      });
    }
    return cells;
  }

  /// Returns the sinks of a block and its halo, with all the deep pits there.
  [[nodiscard]] Mask with_deep_pits(const Block& block, Arena& arena) const {
    const Ground& wide = block.with_halo.value();
    const auto sinks =
        take_cells(arena, CellType::of<std::uint8_t>(), wide.cells.extent()).as<std::uint8_t>();
    wide.sinks.empty() ? set_cells(sinks, 0) : copy_cells(wide.sinks, sinks);
    copy_cells(block.ground.sinks, crop(sinks, block.inside));
    const std::size_t columns = terrain_.columns;
    const std::size_t top = block.top - block.inside.top;
    // If the terrain wraps round, the halo may begin at the far side of the seam.
    const std::size_t shift = block.inside.left + columns - block.left;
    for (auto cell = std::ranges::lower_bound(sinks_, top * columns);
         cell != sinks_.end() && *cell / columns < top + sinks.rows(); ++cell) {
      for (std::size_t i = (*cell + shift) % columns; i < sinks.columns(); i += columns)
        sinks(*cell / columns - top, i) = 1;
    }
    return sinks;
  }

  [[nodiscard]] double needed_bytes() const {
    return hub_bytes(terrain_.cells(), pits_, passes_, with_records_) +
           2.0 * sizeof(Run) * walls_.size() + 2.0 * sizeof(Cell) * sinks_.size();
  }

  [[nodiscard]] LabelledBlock label(const Block& block, const ClosedCells& closed, Arena& arena,
                                    std::vector<TileCatchments>* described = nullptr) const {
    const Window place = block.place();
    const Window near = widened(place, rain_halo, terrain_.rows, terrain_.columns);
    Runs walls(std::ranges::lower_bound(walls_, near.top, {}, &Run::row),
               std::ranges::lower_bound(walls_, near.top + near.rows, {}, &Run::row));
    for (const Run& run : closed.walls)
      walls.push_back({place.top + run.row, place.left + run.begin, place.left + run.end});
    std::ranges::sort(walls, {}, in_row_order);
    Ground wide = block.with_halo.value();
    if (options_.max_depth) wide.sinks = with_deep_pits(block, arena);
    return {{wide, static_cast<std::ptrdiff_t>(place.top - block.inside.top),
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
                            survey_.units(options_), query.is_nested, query.limits);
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
  Runs walls_;
  std::vector<Cell> sinks_;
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
  [[nodiscard]] std::unique_ptr<Hub> make_hub(const Partition& blocks, CellType type,
                                              double bytes) const override {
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
    const Query& query = options_.query;
    const bool is_plain =
        !options_.rain && !query.is_nested && !query.wants_curves && !query.wants_wet_at;
    if (is_plain && !fits_doubles(block.ground))
      return change_exactly(block.ground, closed, result, account);
    require_doubles(block.ground);

    const Ground& ground = block.ground;
    const TerrainPools pools(ground, closed.walls, with_records());
    const Water water =
        options_.rain ? pools.rain(*options_.rain, ground.runoff) : Water::brimming(pools.tree());
    // The result may replace the ground, so it comes last.
    if (with_records()) account.records = pools.records(water, query);
    if (options_.rain && detail_ != Detail::none) {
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
