// The carve. In blocks, a hub gathers the sectors' sketches and plans the ways. In a second round
// it gathers the routes, and chooses among them. No cut is kept between the rounds: a block repeats
// its first pass whenever it is visited. If the carve has a slope, the blocks then exchange rims
// until no block's ring has changed since its last visit. One more round lists the cuts, if they
// are wanted.
#include "carve/bound.hpp"
#include "carve/channels.hpp"
#include "carve/plan.hpp"
#include "carve/routes.hpp"
#include "carve/spillways.hpp"
#include "terrain/cut_list.hpp"
#include "terrain/rims.hpp"
#include "terrain/verbs.hpp"

namespace spillpoint::terrain {
namespace {

enum class CarveStage { sketches, routes, slopes, cuts, done };

struct CarveBrief {
  void fields(auto& visit) { visit(stage, terrain, orders, ring, ids); }

  CarveStage stage = CarveStage::sketches;
  Extent terrain;
  std::vector<char> orders;
  std::vector<FlowNote> ring;
  std::vector<std::uint32_t> ids;
};

template <typename Height>
class CarveHub final : public Hub {
 public:
  CarveHub(const Options& options, bool with_records, Partition blocks, double bytes, Shelf& shelf)
      : options_(options),
        with_records_(with_records),
        blocks_(std::move(blocks)),
        bytes_(bytes),
        shelf_(shelf),
        sectors_(blocks_.terrain(), {sector_side, sector_side}),
        sketches_(sectors_.size()),
        notes_(blocks_, options),
        cuts_(options, blocks_) {}

  [[nodiscard]] bool needs_round() const override { return stage_ != CarveStage::done; }
  [[nodiscard]] std::optional<std::size_t> most_rounds() const override {
    return options_.wants_slope() ? std::nullopt : std::optional(2 + with_records_);
  }
  [[nodiscard]] bool is_due(std::size_t block) const override {
    if (stage_ != CarveStage::routes) return stage_ != CarveStage::slopes || notes_.is_due(block);
    bool has_routes = false;
    each_sector(block, [&](std::size_t i) { has_routes |= !plan_.orders[i].routes.empty(); });
    return has_routes;
  }

  Packet brief(std::size_t block) override {
    CarveBrief brief = {stage_, blocks_.terrain(), {}, {}, cuts_.ids_for(block)};
    if (stage_ == CarveStage::sketches) return pack(brief);
    std::vector<Orders<Height>> own;
    each_sector(block, [&](std::size_t sector) { own.push_back(plan_.orders[sector]); });
    const Packet orders = pack(own);
    brief.orders.assign(orders.begin(), orders.end());
    if (stage_ == CarveStage::routes) return pack(brief);
    notes_.set_due(block, false);
    if (options_.wants_slope()) brief.ring = notes_.ring(block, FlowNote(), std::identity());
    return pack(brief);
  }

  void add(std::size_t block, const Packet& summary) override {
    if (stage_ == CarveStage::sketches) add_sketches(block, summary);
    if (stage_ == CarveStage::routes) add_routes(block, summary);
    if (stage_ == CarveStage::slopes) add_notes(block, summary);
    if (stage_ == CarveStage::cuts) cuts_.add(summary, bytes_ - needed_);
  }

  void end_round() override {
    if (stage_ == CarveStage::cuts) {
      if (const double needed = needed_ + cuts_.needed_bytes(); needed > bytes_)
        throw HubTooLarge("the list of its cuts needs", needed);
      cuts_.rank();
      stage_ = CarveStage::done;
      return;
    }
    if (stage_ == CarveStage::sketches) return plan();
    if (stage_ == CarveStage::routes) choose();
    stage_ = options_.wants_slope() && notes_.is_any_due() ? CarveStage::slopes
             : with_records_                               ? CarveStage::cuts
                                                           : CarveStage::done;
  }

  void complete(Account& account) override { cuts_.move_to(account.records); }

  void fields(auto& visit) { visit(stage_, plan_); }
  [[nodiscard]] Packet save() const override { return pack(*this); }
  void load(const Packet& saved) override { unpack(saved, *this); }

 private:
  using SpillSketches = std::vector<SpillSketch<KeyOf<Height>>>;

  /// The sketches of the ways, those of the spillways and the routes are in memory one after the
  /// other, so the largest of them counts.
  void require_memory() {
    needed_ = std::max({sketch_bytes_, spill_bytes_, route_bytes_}) + order_bytes_;
    if (needed_ <= bytes_) return;
    throw HubTooLarge(with_records_ ? "before its cuts can be counted, their plan needs"
                                    : "the plan of its cuts needs",
                      needed_);
  }

  void plan() {
    require_memory();
    const double searchers =
        std::min<double>(1 + (bytes_ - needed_) / searcher_bytes_, most_searchers);
    plan_ = plan_ways(std::move(sketches_), blocks_.terrain(), options_, usual_effort,
                      static_cast<unsigned>(searchers));
    return_freed_memory();
    SpillSketches all(sectors_.size());
    for (const auto& [block, place] : shelved_) {
      SpillSketches own;
      unpack(shelf_.get(place), own);
      auto next = own.begin();
      each_sector(block, [&](std::size_t sector) { all[sector] = std::move(*next++); });
    }
    plan_spillways(std::move(all), blocks_.terrain(), options_, plan_);
    return_freed_memory();
    stage_ = CarveStage::routes;
  }

  void choose() {
    require_memory();
    routes_.resize(sectors_.size());
    choose_routes(std::move(routes_), blocks_.terrain(), options_.wrap, usual_effort, plan_);
    return_freed_memory();
  }

  template <typename Visit>
  void each_sector(std::size_t block, Visit visit) const {
    const Window place = blocks_[block];
    for (std::size_t row = place.top; row < place.top + place.rows; row += sector_side) {
      for (std::size_t i = place.left; i < place.left + place.columns; i += sector_side)
        visit(row / sector_side * sectors_.across() + i / sector_side);
    }
  }

  /// Past its memory, it only goes on counting, so that it can say how much it needs.
  void add_sketches(std::size_t block, const Packet& summary) {
    Sketches<Height> own;
    unpack(summary, own);
    const Shelf::Place place = shelf_.put(pack(own.spillways));
    shelved_.emplace_back(block, place);
    sketch_bytes_ += static_cast<double>(summary.size() - place.size);
    spill_bytes_ += static_cast<double>(place.size);
    for (const auto& sketch : own.spillways) spill_bytes_ += spillway_bytes(sketch);
    auto next = own.ways.begin();
    each_sector(block, [&](std::size_t sector) {
      sketch_bytes_ += search_bytes(*next);
      order_bytes_ += order_bytes(*next);
      searcher_bytes_ += searcher_bytes(*next);
      if (sketch_bytes_ + order_bytes_ <= bytes_) sketches_[sector] = std::move(*next);
      ++next;
    });
  }

  void add_routes(std::size_t block, const Packet& summary) {
    // The trenches that are made of the routes take less than half as much again.
    route_bytes_ += 1.5 * static_cast<double>(summary.size());
    if (route_bytes_ + order_bytes_ > bytes_) return;
    std::vector<SectorRoutes<Height>> own;
    unpack(summary, own);
    routes_.resize(sectors_.size());
    auto next = own.begin();
    each_sector(block, [&](std::size_t sector) { routes_[sector] = std::move(*next++); });
  }

  void add_notes(std::size_t block, const Packet& summary) {
    const std::vector<FlowNote> before = std::exchange(notes_.rim(block), {});
    unpack(summary, notes_.rim(block));
    const std::vector<FlowNote>& rim = notes_.rim(block);
    if (before.empty()) return notes_.set_neighbours_due(block);
    notes_.each_facing(
        block, [&](std::size_t i) { return before[i] != rim[i]; },
        [&](std::size_t i, auto place, const FlowNote& facing) {
          if (before[i].demand != rim[i].demand || before[i].direction != rim[i].direction ||
              (facing.height == rim[i].height && rim[i].steps < facing.steps))
            notes_.set_due(place.block, true);
        });
  }

  const Options& options_;
  bool with_records_;
  Partition blocks_;
  double bytes_;
  Shelf& shelf_;
  CarveStage stage_ = CarveStage::sketches;
  double sketch_bytes_ = 0;
  double spill_bytes_ = 0;
  double route_bytes_ = 0;
  double order_bytes_ = 4 << 20;
  double searcher_bytes_ = 1 << 20;
  double needed_ = 0;
  Tiling sectors_;
  std::vector<Sketch<Height>> sketches_;
  /// Where each block's sketches of spillways wait.
  std::vector<std::pair<std::size_t, Shelf::Place>> shelved_;
  Plan<Height> plan_;
  std::vector<SectorRoutes<Height>> routes_;
  RimBoard<FlowNote> notes_;
  CutList cuts_;
};

/// Gives a block's trail its lowered cells. They are measured from before the channels were cut.
void add_lowered_cells(const Block& block, ConstCells result, std::size_t columns,
                       CutTrail& trail) {
  Ground uncut = block.ground;
  if (!block.uncut.empty()) uncut.cells = block.uncut;
  trail.lowered = find_lowered_cells(uncut, result, block.place(), columns);
}

/// The trail begins with the steps of the channels.
CutTrail begin_trail(const Block& block) {
  if (block.ground.channels == nullptr) return {};
  return {{}, block.ground.channels->steps_in(block.place())};
}

/// A block and its halo, copied and made ready for searches.
class CarvedBlock {
 public:
  explicit CarvedBlock(const Block& block)
      : block_(block), options_(block.ground.options), wide_(block.with_halo.value()) {
    // A block that is narrower than its terrain has the cells beyond the seam in its halo.
    options_.wrap &= block.edges[side::left] && block.edges[side::right];
    options_.units.cell = [&units = block.ground.options.units, top = block.top - block.inside.top](
                              std::size_t row) { return units.cell(top + row); };
    unpack(block.told.brief, brief_);
    cells_ = copy_of(wide_.cells, arena_);
    work_.emplace(Ground{wide_.cells, wide_.missing, wide_.sinks, options_}, cells_, no_walls_);
  }

  Packet summarise() {
    if (brief_.stage == CarveStage::sketches) return sketch_block(*work_, place());
    if (brief_.stage == CarveStage::routes) return route_block(*work_, place(), orders());
    if (brief_.stage == CarveStage::slopes) return pack(carve({}));
    return carve_and_list(nullptr).summary();
  }

  void finish(Cells result, Movement* movement, Records* records) {
    if (records != nullptr && options_.query.wants_ids) {
      records->ids = carve_and_list(movement).ids(brief_.ids);
    } else {
      carve({movement});
    }
    copy_cells(carved_cells(), result);
  }

 private:
  [[nodiscard]] CarvedPlace place() const {
    return {block_.inside, block_.place(), brief_.terrain};
  }

  [[nodiscard]] std::string_view orders() const {
    return {brief_.orders.data(), brief_.orders.size()};
  }

  /// Returns the notes of its rim, if the carve has a slope.
  std::vector<FlowNote> carve(const CarveOutputs& outputs) {
    return carve_block(*work_, place(), orders(), brief_.ring, brief_.stage != CarveStage::slopes,
                       outputs);
  }

  BlockCuts carve_and_list(Movement* movement) {
    CutTrail trail = begin_trail(block_);
    std::vector<Cell> cut_from_outside;
    carve({movement, &trail.steps, &cut_from_outside});
    add_lowered_cells(block_, carved_cells(), brief_.terrain.columns, trail);
    return {std::move(trail), cut_from_outside, block_.place(), brief_.terrain,
            block_.ground.options};
  }

  ConstCells carved_cells() {
    work_.reset();  // Ending the workspace turns its heights back into stored values.
    return cells_.part(block_.inside);
  }

  const Block& block_;
  CarveBrief brief_;
  Options options_;
  Ground wide_;
  ClosedCells no_walls_;
  Arena arena_;
  Cells cells_;
  std::optional<Workspace> work_;
};

class Carve final : public VerbWithAccount {
 public:
  using VerbWithAccount::VerbWithAccount;

  [[nodiscard]] const char* needs_whole() const override {
    return options_.max_depth              ? "max_depth"
           : options_.max_cells            ? "max_cells"
           : options_.has_barriers         ? "barriers"
           : options_.only_sinks           ? "only_sinks"
           : options_.holes == Holes::wall ? "holes"
           : options_.wants_bound          ? "bound"
                                           : nullptr;
  }

  [[nodiscard]] std::unique_ptr<Hub> make_hub(const Partition& blocks, CellType type, double bytes,
                                              Shelf& shelf) const override {
    return with_working_type(working_type(type), [&]<typename T>(T) -> std::unique_ptr<Hub> {
      return std::make_unique<CarveHub<PlanHeight<T>>>(options_, with_records(), blocks, bytes,
                                                       shelf);
    });
  }

 private:
  /// The outermost cells of the halo only show which of the others are outlets.
  [[nodiscard]] Schedule own_schedule() const override {
    return {.has_hub = true, .halo = sector_halo + 1, .grain = sector_side};
  }
  [[nodiscard]] bool measures_itself() const override {
    return !options_.fill_rest && !options_.fill_pits && !options_.wants_slope();
  }
  [[nodiscard]] bool keeps_ground() const override {
    return options_.wants_bound || VerbWithAccount::keeps_ground();
  }

  [[nodiscard]] Footprint own_footprint(double cell, double) const override {
    // The marks, a copy that is wider or has a margin, and a copy from which depths are measured.
    const int copies = (options_.only_sinks || cell == 1) + options_.max_depth.has_value() +
                       2 * options_.has_barriers;
    const double log = options_.max_depth || options_.max_cells ? 20 : 16;
    // Listing the cuts takes these bytes a cell, for the steps and the records. A slope adds steps.
    const double listing = !with_records() ? 0 : options_.wants_slope() ? 80 : 50;
    const double bound = options_.wants_bound ? bound_cell_bytes + cell : 0;
    return {.certain = 1 + 2 * options_.has_barriers + copies * std::max(cell, 2.0) + bound,
            .allowance = (options_.wants_slope() ? 32 + 12 * options_.has_barriers : log) + listing,
            // The copy, the result and the marks. Every cell may be cut, and logged.
            .in_blocks = 2 * std::max(cell, 2.0) + 5 + (8 + 2 * std::max(cell, 4.0)) +
                         (options_.wants_slope() ? 17 : 0) + 3 * listing,
            .each_thread = (6 + 1.5 * cell) * (1 << 20),
            // That is for a maze, in which both kinds of route pass through most of the cells.
            .in_hub = 24 + 6 * listing,
            .often_in_hub = 0.4,
            .rims = {options_.wants_slope() ? 1.0 * sizeof(FlowNote) : 0}};
  }

  [[nodiscard]] Packet summarise_for_hub(const Block& block, const ClosedCells&) const override {
    return CarvedBlock(block).summarise();
  }

  void change(const Block& block, const ClosedCells& closed, Cells result, const TileWatcher&,
              Account& account) const override {
    Movement* const movement = detail_ != Detail::none && measures_itself() ? &account : nullptr;
    if (block.edges == all_sides) return carve_whole(block, closed, result, movement, account);
    CarvedBlock(block).finish(result, movement, with_records() ? &account.records : nullptr);
  }

  void carve_whole(const Block& block, const ClosedCells& closed, Cells result, Movement* movement,
                   Account& account) const {
    const Tiling bands(result.extent(), {tile_rows, result.columns});
    run_jobs(worker_count(options_.threads, bands.size()), bands.size(),
             [&](unsigned, std::size_t i) {
               copy_cells(block.ground.cells.part(bands[i]), result.part(bands[i]));
             });
    CutTrail trail = with_records() ? begin_trail(block) : CutTrail();
    {
      Workspace work(block.ground, result, closed);
      carve(work, {movement, with_records() ? &trail.steps : nullptr});
    }
    if (options_.fill_rest && options_.wants_slope() && !block.ground.barriers.empty()) {
      // Where a barrier could not be given its fall, the ground above it is raised.
      fill_sloping(
          Workspace({result, block.ground.missing, block.ground.sinks, options_}, result, closed));
    }
    if (options_.wants_bound) {
      Arena arena;
      const Workspace uncut(block.ground, copy_of(block.ground.cells, arena), closed);
      account.least_cut = bound_least_cut(uncut, account.lowered);
    }
    if (!with_records()) return;
    add_lowered_cells(block, result, result.columns, trail);
    Records& records = account.records = gather_cuts(trail, options_, result.extent());
    rank_records(records, options_.query.limits);
    const std::vector<std::uint32_t> ids = std::exchange(records.ids, {});
    if (!options_.query.wants_ids) return;
    records.ids.resize(result.extent().cells());
    spread_ids(trail.lowered, ids, block.place(), result.columns, records.ids);
  }
};

}  // namespace

std::unique_ptr<Verb> make_carve(const Options& options, Detail detail) {
  return std::make_unique<Carve>(Action::carve, options, detail);
}

}  // namespace spillpoint::terrain
