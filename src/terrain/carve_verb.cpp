// The carve as a verb: what it does with a whole terrain, and with each block of a larger one.
// carve_hub.hpp describes the rounds.
#include "carve/bound.hpp"
#include "carve/carve.hpp"
#include "carve/channels.hpp"
#include "terrain/carve_hub.hpp"
#include "terrain/verbs.hpp"

namespace spillpoint::terrain {
namespace {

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
    if (brief_.stage == CarveStage::sketches)
      return sketch_block(*work_, place(), brief_.keeps_cuts);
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

  [[nodiscard]] BlockOrders orders() const {
    return {{brief_.orders.data(), brief_.orders.size()},
            {brief_.first_cuts.data(), brief_.first_cuts.size()}};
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
