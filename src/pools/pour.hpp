// Rain on the tree of pools: each fills, spills into the catchment across its pass, and merges with
// its sibling once both are full. A union-find says where water that reaches a pool now goes, so
// one rain takes close to linear time. Barnes, Callaghan and Wickert 2021.
//
// The pools are always taken in the tree's order, so the rounding depends on the ground alone.
#pragma once

#include <optional>
#include <vector>

#include "pools/tree.hpp"
#include "spillpoint/records.hpp"

namespace spillpoint::terrain {

/// What lies under a pool's water, with the pools inside it.
struct WetGround {
  std::uint64_t cells = 0;
  double area = 0;
};

/// The state of every pool.
struct Water {
  /// After an endless rain.
  static Water brimming(const PoolTree& tree);
  /// `depth` falls on the tree's catchments, or on `areas` in their place. The levels of the pools
  /// that are partly full depend on the shape of the ground, and are left for the caller to set.
  static Water after(const PoolTree& tree, double depth, LongVector<double> areas,
                     unsigned threads);

  /// The rain on a leaf's catchment, or on the outside's.
  [[nodiscard]] double caught(const PoolTree& tree, Node leaf) const {
    return depth * (areas.empty() ? tree.catchment : areas)[leaf];
  }
  [[nodiscard]] bool has_own_water(const PoolTree& tree, Node pool) const {
    return tree.has_layer(pool) && (!is_from_rain || held[pool] > 0);
  }
  /// The level of the water over each pool's ground, which may be that of a pool around it.
  [[nodiscard]] LongVector<double> surfaces(const PoolTree& tree) const;
  /// `volume_unit` converts the tree's volumes.
  [[nodiscard]] Balance balance(double volume_unit) const;

  void fields(auto& visit) {
    visit(is_from_rain, depth, areas, fallen, held, level, partly_full, wet);
  }

  bool is_from_rain = false;
  double depth = 0;
  /// For each leaf, the area of its catchment times the runoff on it. Empty for a uniform rain.
  LongVector<double> areas;
  double fallen = 0;
  /// In each pool's own layer.
  LongVector<double> held;
  /// It is minus infinity where a pool has no water of its own.
  LongVector<double> level;
  /// In order, and for each of them, what is wet.
  LongVector<Node> partly_full;
  LongVector<WetGround> wet;
};

/// From some uniform rain on, a pool's layer holds `area` times the rain, less `taken`.
struct Inflow {
  Node pool;
  double area;
  double taken;
};

/// Returns the least uniform rain that fills each pool, in O(n log n). It takes the pools in the
/// order in which they fill, and adds each change of an inflow to `inflows`, unless that is null.
/// Arge, Revsbæk and Zeh 2010.
LongVector<double> find_filling_rains(const PoolTree& tree, std::vector<Inflow>* inflows);

}  // namespace spillpoint::terrain
