// The plan's safeguard. The sketches of spillways are joined into one tree of passes for the whole
// terrain, and each way's pit gets the route along that tree as a second choice.
#pragma once

#include <stdexcept>
#include <vector>

#include "carve/orders.hpp"
#include "carve/sector_grid.hpp"
#include "carve/spill_sketch.hpp"
#include "support/packing.hpp"

namespace spillpoint::terrain {

/// About what the tree needs for a sector, besides the sketch.
template <typename Key>
double spillway_bytes(const SpillSketch<Key>& sketch) {
  return 40.0 * sizeof(Key) * sketch.basins + sizeof(SpotStep) * sketch.steps.size();
}

/// The basins of all sketches, joined by their links and by the passes across the seams.
template <typename Key>
class SpillTree {
 public:
  SpillTree(std::vector<SpillSketch<Key>> sketches, Extent terrain, const Options& options)
      : grid_(terrain, options.wrap), sketches_(std::move(sketches)), seams_(sketches_.size()) {
    for (const SpillSketch<Key>& sketch : sketches_)
      basins_before_.push_back(basins_before_.back() + sketch.basins - 1);
    const unsigned workers = worker_count(options.threads, grid_.size());
    run_jobs(workers, grid_.size(),
             [&](unsigned, std::size_t i) { add_seam_passes(i, options.connectivity); });
    for (std::size_t i = 0; i < grid_.size(); ++i)
      passes_before_.push_back(passes_before_.back() + sketches_[i].links.size() +
                               seams_[i].size());
    if (passes_before_.back() >= UINT32_MAX)
      throw std::length_error("the terrain has more passes than a carve can number");
    passes_.resize(passes_before_.back());
    run_jobs(workers, grid_.size(), [&](unsigned, std::size_t i) { list_passes(i); });
  }

  /// Chooses the lowest passes, in O(n log n) time on one thread. It needs nothing of the planned
  /// ways, so it may run while they are searched.
  void grow() {
    tree_.grow(passes_, basins_before_.back() + 1, outside);
    is_ordered_.resize(basins_before_.back() + 1);
    is_ordered_[outside] = true;
  }

  /// Adds the spillway of every way to the orders. If there are ways, the tree must have grown.
  template <typename Height>
  void add_to(Plan<Height>& plan) {
    for (auto& way : plan.ways) order(way, plan.orders);
  }

 private:
  using Node = typename PassTree<Key>::Node;

  struct SeamPass : Pass<Key, Node> {
    Key lower_side;
    SpotStep step;
  };

  /// Orders a spillway as far as a pass that is below its level, where its cut is sure to have
  /// ended. The ways must come lowest first: then one that meets an earlier way ends within that.
  template <typename Height>
  void order(typename Plan<Height>::Way& way, std::vector<Orders<Height>>& orders) {
    const auto [spot, first] = sketches_[way.pit.sector].pits[way.patch];
    way.pit.spot = spot;
    orders[way.pit.sector].routes.inflows.push_back(spot);
    const Key level = basin_key(way.level);
    for (Node basin = basin_of(way.pit.sector, first); !is_ordered_[basin];) {
      is_ordered_[basin] = true;
      const auto [parent, pass] = tree_.outflow(basin);
      if (order_pass(pass, passes_[pass].one == basin, orders) < level) break;
      basin = parent;
    }
  }

  [[nodiscard]] Node basin_of(std::size_t sector, Node own) const {
    return own == outside ? outside : static_cast<Node>(basins_before_[sector] + own);
  }

  /// Keeps the lowest of the steps that follow each other between the same two basins.
  void add_seam_passes(std::size_t sector, unsigned directions) {
    const SpillSketch<Key>& own = sketches_[sector];
    std::vector<SeamPass>& passes = seams_[sector];
    const auto add = [&](std::size_t place, SpotStep step, SectorSpot end, std::size_t facing) {
      const SpillSketch<Key>& next = sketches_[end.sector];
      const auto [low, high] = std::minmax(own.rim_heights[place], next.rim_heights[facing]);
      const SeamPass pass = {{high, basin_of(sector, own.rim_basins[place]),
                              basin_of(end.sector, next.rim_basins[facing])},
                             low,
                             step};
      for (std::size_t back = 1; back <= std::min<std::size_t>(passes.size(), 2); ++back) {
        SeamPass& known = passes[passes.size() - back];
        if (known.one != pass.one || known.other != pass.other) continue;
        if (std::pair(high, low) < std::pair(known.height, known.lower_side)) known = pass;
        return;
      }
      passes.push_back(pass);
    };
    // The odd directions are the steps back, which the other sector takes.
    grid_.each_step_out(sector, ((1U << directions) - 1) & 0x55, add);
    passes.shrink_to_fit();
  }

  void list_passes(std::size_t sector) {
    SpillSketch<Key>& sketch = sketches_[sector];
    auto next = passes_.begin() + passes_before_[sector];
    for (const auto& link : sketch.links)
      *next++ = {link.highest_pass, basin_of(sector, link.from), basin_of(sector, link.to)};
    std::ranges::copy(seams_[sector], next);
    release(sketch.rim_heights);
    release(sketch.rim_basins);
  }

  /// Takes a link or the pass across a seam. Returns the height of the lowest pass in it.
  template <typename Height>
  Key order_pass(std::size_t pass, bool is_forward, std::vector<Orders<Height>>& orders) const {
    const std::size_t sector =
        std::ranges::upper_bound(passes_before_, pass) - passes_before_.begin() - 1;
    const SpillSketch<Key>& sketch = sketches_[sector];
    const std::size_t own = pass - passes_before_[sector];
    if (own < sketch.links.size()) {
      const std::size_t begin = own == 0 ? 0 : sketch.links[own - 1].steps_end;
      for (const SpotStep step :
           std::span(sketch.steps).first(sketch.links[own].steps_end).subspan(begin))
        orders[sector].routes.overflows.push_back(is_forward ? step : step.reversed());
      return sketch.links[own].lowest_pass;
    }
    const SpotStep step = seams_[sector][own - sketch.links.size()].step;
    SectorSpot from = {sector, step.spot()};
    SectorSpot to = grid_.beyond(grid_[sector], step).value();
    if (!is_forward) std::swap(from, to);
    orders[from.sector].routes.overflows.emplace_back(from.spot, step.direction() ^ !is_forward);
    orders[to.sector].routes.inflows.push_back(to.spot);
    return passes_[pass].height;
  }

  SectorGrid grid_;
  // These four are by sector.
  std::vector<SpillSketch<Key>> sketches_;
  std::vector<std::vector<SeamPass>> seams_;
  std::vector<std::size_t> basins_before_ = {0};
  std::vector<std::size_t> passes_before_ = {0};

  /// Each sector's links, and then its passes across the seams.
  std::vector<Pass<Key, Node>> passes_;
  PassTree<Key> tree_;
  std::vector<bool> is_ordered_;  // By basin.
};

/// Builds the tree and adds its spillways to a finished plan. That is slower than growing it during
/// the searches, but needs less memory.
template <typename Height>
void plan_spillways(std::vector<SpillSketch<KeyOf<Height>>> sketches, Extent terrain,
                    const Options& options, Plan<Height>& plan) {
  if (plan.ways.empty()) return;
  SpillTree<KeyOf<Height>> tree(std::move(sketches), terrain, options);
  tree.grow();
  tree.add_to(plan);
}

}  // namespace spillpoint::terrain
