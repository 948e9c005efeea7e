// The outermost pools, which are all that a fill with no rain lists.
//
// Their tree needs no inner pools. The level fill tells which passes lie under water, and the
// catchments on both sides of such a drowned pass are united before the tree is built. Each leaf is
// then a whole pool. The fill also tells which ground drains below a pass. For that pass, such
// ground is as good as the outside, so most pools depend on nothing beyond their own shore.
//
// A block can therefore list most of its pools itself. It passes on only the catchments that cross
// its rim, and those that link them. The time is close to linear, as it is for the whole tree.
#pragma once

#include <mutex>
#include <vector>

#include "pools/survey.hpp"

namespace spillpoint::terrain {

/// The water of the level fill over a catchment. Its area counts in the terrain's weights.
struct CatchmentWater {
  /// Adds a cell that lies under the water.
  void add(double height, double surface, std::uint64_t weight) {
    ++cells;
    area += weight;
    volume += (surface - height) * static_cast<double>(weight);
    level = surface;
  }
  CatchmentWater& operator+=(const CatchmentWater& other);

  std::uint64_t cells = 0;
  std::uint64_t area = 0;
  FineSum volume;
  double level = -HUGE_VAL;
};

/// What a block leaves undecided. It is described like a tile, so that blocks join as tiles do.
struct CrossingCatchments {
  void fields(auto& visit) { visit(described, water); }

  TileCatchments described;
  std::vector<CatchmentWater> water;  // For each bottom.
};

/// The outermost pools of a block, or of a whole terrain. Its methods are to be called in order.
class OutermostPools {
 public:
  /// Takes the described tiles of `place`, or the described blocks of a whole terrain. Keeps
  /// references to the last two arguments.
  OutermostPools(std::vector<TileCatchments> parts, const Window& place, Extent terrain,
                 const Options& options, const Weights& weights);

  [[nodiscard]] const Seams& seams() const { return seams_; }

  /// Measures the water on a tile, given its level fill. Several threads may call it at once.
  /// Unless `wet` is empty, each of its cells gets its catchment, or 0 if it is dry.
  void add_water(const LabelledTile& tile, const Ground& ground, ConstCells filled,
                 GridView<std::uint32_t> wet);
  /// Takes the water that a block has measured instead.
  void add_water(const Window& block, std::span<const CatchmentWater> water);

  /// A block of several must call it, and then lists only the pools that remain.
  CrossingCatchments take_crossing();
  Listing list();

  /// The id of the pool over a catchment, or 0. Past the listed pools, ids go on through the
  /// bottoms of the crossing catchments.
  [[nodiscard]] std::uint32_t id_of(Node catchment) const { return numbers_[catchment]; }

 private:
  void unite_drowned();
  [[nodiscard]] std::vector<bool> find_crossing(std::vector<bool>& is_crossing_pass) const;

  Window place_;
  Extent terrain_;
  const Options& options_;
  const Weights& weights_;
  Seams seams_;
  std::vector<Node> rim_;
  Catchments found_;
  std::mutex mutex_;
  LongVector<CatchmentWater> water_;
  /// For each catchment: first the one that it is united with, and in the end its id.
  LongVector<Node> numbers_;
  /// For each catchment of a block: its place among the crossing ones, from 1, or else 0.
  std::vector<Node> crossing_;
};

}  // namespace spillpoint::terrain
