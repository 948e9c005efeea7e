// The hub of a carve in blocks. It gathers the sectors' sketches and plans the ways. In a second
// round it gathers the routes, and chooses among them. If the carve has a slope, the blocks then
// exchange rims until no block's ring has changed since its last visit. One more round lists the
// cuts, if they are wanted.
//
// The cuts of the first pass wait on the shelf, if that has room. Otherwise a block repeats its
// first pass whenever it is visited.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "carve/carve.hpp"
#include "carve/plan.hpp"
#include "carve/routes.hpp"
#include "carve/spillways.hpp"
#include "slope/slope.hpp"
#include "support/arena.hpp"
#include "support/shelf.hpp"
#include "terrain/cut_list.hpp"
#include "terrain/rims.hpp"
#include "terrain/verb.hpp"

namespace spillpoint::terrain {

enum class CarveStage { sketches, routes, slopes, cuts, done };

struct CarveBrief {
  void fields(auto& visit) { visit(stage, terrain, keeps_cuts, orders, first_cuts, ring, ids); }

  CarveStage stage = CarveStage::sketches;
  Extent terrain;
  bool keeps_cuts = false;
  std::vector<char> orders;
  std::vector<char> first_cuts;
  std::vector<FlowNote> ring;
  std::vector<std::uint32_t> ids;
};

/// Keeps references to the options and the shelf.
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
        shelved_(blocks_.size()),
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
    CarveBrief brief = {stage_, blocks_.terrain(),   shelf_.is_roomy(), {}, {},
                        {},     cuts_.ids_for(block)};
    if (stage_ == CarveStage::sketches) return pack(brief);
    std::vector<Orders<Height>> own;
    each_sector(block, [&](std::size_t sector) { own.push_back(plan_.orders[sector]); });
    const Packet orders = pack(own);
    brief.orders.assign(orders.begin(), orders.end());
    if (brief.keeps_cuts) {
      const Packet cuts = shelf_.get(shelved_[block].first_cuts);
      brief.first_cuts.assign(cuts.begin(), cuts.end());
    }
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

  struct Shelved {
    Shelf::Place spillways;
    Shelf::Place first_cuts;
  };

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
    for (std::size_t block = 0; block < blocks_.size(); ++block)
      unpack_by_sector(block, shelf_.get(shelved_[block].spillways), all);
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

  /// Moves the items of a block's packet to their sectors' places in the list for the whole
  /// terrain.
  template <typename Item>
  void unpack_by_sector(std::size_t block, const Packet& packet, std::vector<Item>& all) const {
    std::vector<Item> own;
    unpack(packet, own);
    auto next = own.begin();
    each_sector(block, [&](std::size_t sector) { all[sector] = std::move(*next++); });
  }

  /// Once the hub is past its memory, it only goes on counting, so that it can say how much it
  /// needs.
  void add_sketches(std::size_t block, const Packet& summary) {
    Sketches<Height> own;
    unpack(summary, own);
    const auto [spillways, cuts] =
        shelved_[block] = {shelf_.put(pack(own.spillways)), shelf_.put(pack(own.cuts))};
    sketch_bytes_ += static_cast<double>(summary.size() - spillways.size - cuts.size);
    spill_bytes_ += static_cast<double>(spillways.size);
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
    routes_.resize(sectors_.size());
    unpack_by_sector(block, summary, routes_);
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
  std::vector<Shelved> shelved_;  // By block.
  Plan<Height> plan_;
  std::vector<SectorRoutes<Height>> routes_;
  RimBoard<FlowNote> notes_;
  CutList cuts_;
};

}  // namespace spillpoint::terrain
