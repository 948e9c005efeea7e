// The carve. In blocks, a hub gathers the sectors' sketches and plans the ways. No cut is kept
// between the rounds: a block repeats its first pass whenever it is visited. If the carve has a
// slope, the blocks then exchange rims until no block's ring has changed since its last visit.
#include "carve/bound.hpp"
#include "carve/channels.hpp"
#include "carve/plan.hpp"
#include "slope/slope.hpp"
#include "terrain/rims.hpp"
#include "terrain/verbs.hpp"

namespace spillpoint::terrain {
namespace {

struct CarveBrief {
  void fields(auto& visit) { visit(terrain, orders, ring); }

  Extent terrain;
  std::vector<char> orders;  // It is empty before the ways are planned.
  std::vector<FlowNote> ring;
};

template <typename Height>
class CarveHub final : public Hub {
 public:
  CarveHub(const Options& options, Partition blocks, double bytes)
      : options_(options),
        blocks_(std::move(blocks)),
        bytes_(bytes),
        sectors_(blocks_.terrain(), {sector_side, sector_side}),
        sketches_(sectors_.size()),
        notes_(blocks_, options) {}

  [[nodiscard]] bool needs_round() const override {
    return orders_.empty() || (options_.wants_slope() && notes_.is_any_due());
  }
  [[nodiscard]] std::optional<std::size_t> most_rounds() const override {
    return options_.wants_slope() ? std::nullopt : std::optional(1);
  }
  [[nodiscard]] bool is_due(std::size_t block) const override { return notes_.is_due(block); }

  Packet brief(std::size_t block) override {
    CarveBrief brief = {blocks_.terrain(), {}, {}};
    if (orders_.empty()) return pack(brief);
    std::vector<Orders<Height>> own;
    each_sector(block, [&](std::size_t sector) { own.push_back(orders_[sector]); });
    const Packet orders = pack(own);
    brief.orders.assign(orders.begin(), orders.end());
    notes_.set_due(block, false);
    if (options_.wants_slope()) brief.ring = notes_.ring(block, FlowNote(), std::identity());
    return pack(brief);
  }

  void add(std::size_t block, const Packet& summary) override {
    orders_.empty() ? add_sketches(block, summary) : add_notes(block, summary);
  }

  void end_round() override {
    if (!orders_.empty()) return;
    if (needed_ > bytes_) throw HubTooLarge("the plan of its cuts needs", needed_);
    const double searchers =
        std::min<double>(1 + (bytes_ - needed_) / searcher_bytes_, most_searchers);
    orders_ = plan_ways(std::move(sketches_), blocks_.terrain(), options_, usual_effort,
                        static_cast<unsigned>(searchers));
  }

 private:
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
    std::vector<Sketch<Height>> own;
    unpack(summary, own);
    needed_ += static_cast<double>(summary.size());
    auto next = own.begin();
    each_sector(block, [&](std::size_t sector) {
      needed_ += planning_bytes(*next);
      searcher_bytes_ += searcher_bytes(*next);
      if (needed_ <= bytes_) sketches_[sector] = std::move(*next);
      ++next;
    });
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
  Partition blocks_;
  double bytes_;
  double needed_ = 4 << 20;
  double searcher_bytes_ = 1 << 20;
  Tiling sectors_;
  std::vector<Sketch<Height>> sketches_;
  std::vector<Orders<Height>> orders_;
  RimBoard<FlowNote> notes_;
};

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
    return brief_.orders.empty() ? sketch_block(*work_, block_.inside, brief_.terrain)
                                 : pack(carve(nullptr, false));
  }

  /// Returns the notes of its rim, if the carve has a slope.
  std::vector<FlowNote> carve(Movement* movement, bool is_last_visit) {
    carve_block(*work_, block_.inside, brief_.terrain, {brief_.orders.data(), brief_.orders.size()},
                movement);
    if (!options_.wants_slope()) return {};
    return slope_block_by_lowering(*work_, block_.inside, brief_.ring, is_last_visit);
  }

  void write(Cells result) {
    work_.reset();
    copy_cells(cells_.part(block_.inside), result);
  }

 private:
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
           : with_records()                ? "report"
                                           : nullptr;
  }

  [[nodiscard]] std::unique_ptr<Hub> make_hub(const Partition& blocks, CellType type,
                                              double bytes) const override {
    return with_working_type(working_type(type), [&]<typename T>(T) -> std::unique_ptr<Hub> {
      return std::make_unique<CarveHub<PlanHeight<T>>>(options_, blocks, bytes);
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
    const double bound = options_.wants_bound ? bound_cell_bytes + cell : 0;
    return {.certain = 1 + 2 * options_.has_barriers + copies * std::max(cell, 2.0) + bound,
            .allowance = (options_.wants_slope() ? 32 + 12 * options_.has_barriers : log) +
                         (with_records() ? 40 : 0),
            // The copy, the result and the marks. Every cell may be cut, and logged.
            .in_blocks = 2 * std::max(cell, 2.0) + 5 + (8 + 2 * std::max(cell, 4.0)) +
                         (options_.wants_slope() ? 17 : 0),
            .each_thread = (6 + 1.5 * cell) * (1 << 20),
            // That is for a sketch in which every parcel has all the waypoints that it can.
            .in_hub = 7,
            .often_in_hub = 0.4,
            .each_rim_cell = options_.wants_slope() ? 1.0 * sizeof(FlowNote) : 0};
  }

  [[nodiscard]] Packet summarise_for_hub(const Block& block, const ClosedCells&) const override {
    return CarvedBlock(block).summarise();
  }

  void change(const Block& block, const ClosedCells& closed, Cells result, const TileWatcher&,
              Account& account) const override {
    Movement* const movement = detail_ != Detail::none && measures_itself() ? &account : nullptr;
    if (block.edges == all_sides) return carve_whole(block, closed, result, movement, account);
    CarvedBlock carved(block);
    carved.carve(movement, true);
    carved.write(result);
  }

  void carve_whole(const Block& block, const ClosedCells& closed, Cells result, Movement* movement,
                   Account& account) const {
    const Tiling bands(result.extent(), {tile_rows, result.columns});
    run_jobs(worker_count(options_.threads, bands.size()), bands.size(),
             [&](unsigned, std::size_t i) {
               copy_cells(block.ground.cells.part(bands[i]), result.part(bands[i]));
             });
    std::vector<CutStep> steps;
    if (block.ground.channels != nullptr && with_records()) steps = block.ground.channels->steps();
    {
      Workspace work(block.ground, result, closed);
      carve(work, {movement, with_records() ? &steps : nullptr});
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
    Ground uncut = block.ground;
    if (!block.uncut.empty()) uncut.cells = block.uncut;
    account.records = find_cuts(uncut, result, steps);
  }
};

}  // namespace

std::unique_ptr<Verb> make_carve(const Options& options, Detail detail) {
  return std::make_unique<Carve>(Action::carve, options, detail);
}

}  // namespace spillpoint::terrain
