// The pools of the tree as records in real units, largest first, and their stage-storage curves.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "pools/pour.hpp"
#include "support/sums.hpp"

namespace spillpoint::terrain {

/// Converts a tree's measures to real units.
struct RealUnits {
  double height = 1;  // It is negative for depths.
  double offset = 0;
  double area = 1;
  double z_factor = 1;

  [[nodiscard]] double level(double upward) const { return upward * height + offset + 0.0; }
  [[nodiscard]] double depth() const { return std::abs(height); }
  [[nodiscard]] double volume() const { return depth() * area * z_factor; }
};

/// The pools or cuts that fall short of the limits.
struct LeftOut {
  void add(double amount) {
    ++count;
    sum += amount;
  }
  LeftOut& operator+=(const LeftOut& other) {
    count += other.count;
    sum += other.sum;
    return *this;
  }
  /// Water that lies inside a listed pool does not count.
  [[nodiscard]] double volume() const { return static_cast<double>(sum); }

  std::uint64_t count = 0;
  Total sum;
};

inline bool meets(const Limits& limits, double depth, double area, double volume) {
  // Converting to real units may have rounded an amount that equals its limit.
  constexpr double slack = 1 + 1e-15;
  return !(depth * slack < limits.min_depth || area * slack < limits.min_area ||
           volume * slack < limits.min_volume);
}

struct Listing {
  void fields(auto& visit) { visit(pools, nodes, ids, left_out); }

  std::vector<Pool> pools;
  /// The place of each in the tree.
  std::vector<Node> nodes;
  /// For each pool of the tree: the id of the smallest listed one that contains it.
  std::vector<std::uint32_t> ids;
  LeftOut left_out;
};

/// Lists the bodies of water, or if `is_nested`, every pool that has a layer.
Listing list_pools(const PoolTree& tree, const Water& water,
                   const std::function<WetGround(Node)>& when_full, const RealUnits& units,
                   bool is_nested, const Limits& limits);

/// A level at which a pool's area jumps, or begins to grow at another rate.
struct Widening {
  double level;
  double area;
  double rate;
};

/// Adds the widenings of the pools from `first` to `last`, in any order.
using AddWidenings = std::function<void(Node first, Node last, std::vector<Widening>&)>;

/// If `is_nested`, a merge's curve begins where its children meet, so that all the curves together
/// are no larger than the ground.
std::vector<CurvePoint> trace_curves(const PoolTree& tree, const Listing& listing,
                                     const AddWidenings& add, const RealUnits& units,
                                     bool is_nested);

}  // namespace spillpoint::terrain
