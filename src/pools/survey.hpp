// The pools of a terrain, from its tiles. The tiles are labelled and joined into the tree. A second
// pass measures the layers, and for each rain a third finds the levels of the partly full pools.
// The cells are never sorted, and the tiles of a pass may be taken in any order, on any thread or
// machine.
#pragma once

#include <functional>
#include <vector>

#include "ground/changes.hpp"
#include "pools/levels.hpp"
#include "pools/measured.hpp"
#include "pools/seams.hpp"

namespace spillpoint::terrain {

/// A block of a terrain, or all of it, with the label of each cell.
class LabelledBlock {
 public:
  /// `place` is in the terrain. Unless `described` is null, it gets the catchments of each tile.
  LabelledBlock(const Surroundings& surroundings, const Window& place,
                std::vector<TileCatchments>* described = nullptr, bool with_feet = false);

  /// `window` is a tile of the block.
  [[nodiscard]] LabelledTile tile(const Seams& seams, const Window& window) const {
    const Window place = in_terrain(window);
    return {place, ground_.part(window), &labels_[first_label(window)], seams.leaves_of(place)};
  }
  /// Calls `visit` from several threads at once. With `runoff`, the tiles have that instead of
  /// their own.
  void each_tile(const Seams& seams, const std::function<void(const LabelledTile&)>& visit,
                 GridView<const double> runoff = {}) const;

  /// `surfaces` is by pool. `result` may be the ground, or empty. `raised` may be null.
  void raise(const Seams& seams, std::span<const double> surfaces, Cells result,
             Changes* raised) const;

  [[nodiscard]] const Window& place() const { return place_; }
  /// Where a tile lies in the block.
  [[nodiscard]] Window within(const Window& tile) const {
    return {tile.top - place_.top, tile.left - place_.left, tile.rows, tile.columns};
  }

 private:
  [[nodiscard]] Window in_terrain(const Window& tile) const {
    return {place_.top + tile.top, place_.left + tile.left, tile.rows, tile.columns};
  }
  [[nodiscard]] std::size_t first_label(const Window& tile) const {
    return tile.top * place_.columns + tile.left * tile.rows;
  }

  Ground ground_;
  Window place_;
  Arena arena_;
  std::span<Label> labels_;  // Tile after tile.
};

RealUnits real_units(const Options& options, const Weights& weights);

/// The area of each leaf's catchment, and the runoff on it.
struct CatchmentSums {
  void add(const Tally& tally);
  /// The area of each times its runoff, as Water::after takes it.
  [[nodiscard]] LongVector<double> areas_with_runoff(Gauge gauge) const;

  void fields(auto& visit) { visit(areas, runoffs); }

  LongVector<std::uint64_t> areas;
  std::vector<ExactSum> runoffs;  // Empty for a uniform rain.
};

/// All that is kept of a terrain besides its cells. Its size follows the number of pits.
struct Survey {
  /// Builds the tree, and prepares for the tallies of its layers and catchments.
  void join(std::vector<TileCatchments> tiles, Extent terrain, const Options& options);
  /// Call it once all those tallies are in.
  void end_measuring(unsigned threads);

  [[nodiscard]] WetGround when_full(Node pool) const {
    return {beds[pool].cells, static_cast<double>(beds[pool].area)};
  }
  /// The cells that the full fill would still raise, once the levels are rounded to `type`.
  [[nodiscard]] std::uint64_t count_undrained(const Water& water, CellType type) const;
  /// `layers` is needed only for the ids of a tree, and is otherwise null.
  [[nodiscard]] std::vector<std::uint32_t> ids(const LabelledBlock& block,
                                               std::span<const double> surfaces,
                                               const Listing& listing,
                                               const LayerIndex* layers) const;

  void fields(auto& visit) { visit(weights, seams, tree, beds, index, layers, catchments); }

  Weights weights;
  Seams seams;
  PoolTree tree;
  LongVector<Bed> beds;

  // These are held only while the ground is measured.

  LayerIndex index;
  LongVector<Sums> layers;
  CatchmentSums catchments;
};

/// A terrain in memory.
class TerrainPools final : public MeasuredPools {
 public:
  /// Refers to the ground's cells and options, which must outlive it. It can give records only
  /// `with_records`.
  TerrainPools(const Ground& ground, const Runs& walls, bool with_records);

  [[nodiscard]] const PoolTree& tree() const override { return survey_.tree; }
  [[nodiscard]] RealUnits units() const override {
    return real_units(ground_.options, survey_.weights);
  }
  [[nodiscard]] Water rain(double depth, GridView<const double> runoff) const override;
  void raise(const Water& water, Cells result) const override { raise(water, result, nullptr); }
  void raise(const Water& water, Cells result, Changes* raised) const;
  [[nodiscard]] std::vector<double> wet_at() const override;
  [[nodiscard]] const Survey& survey() const { return survey_; }

 private:
  struct SortedLayers;

  [[nodiscard]] Water brimming_outermost() const override;
  [[nodiscard]] WetGround when_full(Node pool) const override { return survey_.when_full(pool); }
  [[nodiscard]] std::vector<std::uint32_t> ids(const Water& water, const Listing& listing,
                                               bool is_nested) const override;
  [[nodiscard]] AddWidenings widenings(bool is_nested) const override;
  [[nodiscard]] SortedLayers sort_layers() const;

  Ground ground_;
  std::vector<TileCatchments> tiles_;  // Only until they are joined.
  LabelledBlock block_;
  Survey survey_;
};

}  // namespace spillpoint::terrain
