// Finding the levels of a terrain's partly full pools, in rounds over its tiles.
//
// Most often one round lists the cells of their layers. Newton's method then takes the level as if
// all were wet, drops the cells above it, and repeats until none drops. Where the lists would be
// too long, a round first sums the cells in bins of height, and only one bin goes on to the next
// round. Both ways solve one equation in integers, so they give the same bits.
#pragma once

#include <span>

#include "pools/layers.hpp"

namespace spillpoint::terrain {

class LevelSearch {
 public:
  LevelSearch() = default;
  /// A round keeps about `budget` cells at most.
  LevelSearch(const PoolTree& tree, std::span<const Bed> beds, Water& water, std::uint64_t budget,
              unsigned threads);

  [[nodiscard]] bool is_done() const { return open_.empty(); }

  /// Any thread may call it, even while tallies are added.
  [[nodiscard]] Tally tally(const PoolTree& tree, const LabelledTile& tile) const;
  void add(const Tally& tally, const Weights& weights);
  /// Gives `water` the levels that are now known.
  void end_round(const PoolTree& tree, std::span<const Bed> beds, const Weights& weights,
                 Water& water, unsigned threads);

  void fields(auto& visit) { visit(budget_, open_, open_over_, next_, bins_, listed_, passed_); }

 private:
  /// A pool whose level lies somewhere among the 2^width heights from `low`.
  struct Open {
    std::int64_t low;
    std::uint64_t cells;  // No more than these have such a height.
    Node pool;
    std::uint32_t number;      // Among the partly full pools.
    std::uint64_t start : 48;  // Of its bins, or of its listed cells.
    std::uint64_t width : 8;
    std::uint64_t bin_bits : 8;  // It has 2^bin_bits bins. With 0, its cells are listed.
  };

  void plan_round(const PoolTree& tree, const Water& water, unsigned threads);
  /// Returns whether the bin that holds the level has no cell above its lowest height.
  bool narrow(Open& open, ExactSum volume, Sums& below, Sums& inside);
  static void settle(const PoolTree& tree, const Open& open, const Sums& below,
                     const Sums& level_cells, std::span<LayerCell> cells, const Weights& weights,
                     Water& water);

  std::uint64_t budget_ = 0;
  LongVector<Open> open_;
  /// For each pool of the tree, 1 more than the index of the open pool around it, or 0.
  LongVector<std::uint32_t> open_over_;
  LongVector<std::uint64_t> next_;  // Where each open pool's next listed cell goes.
  LongVector<Sums> bins_;
  LongVector<LayerCell> listed_;
  /// For each partly full pool, the cells of its layer that are known to lie below its level. It is
  /// empty until a round has bins.
  LongVector<Sums> passed_;
};

}  // namespace spillpoint::terrain
