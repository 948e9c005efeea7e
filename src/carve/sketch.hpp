// What a sector tells the plan. Its sketch is a graph with a few waypoints in each parcel. Each
// edge costs what a real way between its two waypoints does, so the plan never takes a wall for a
// gap. The graph is the abstract one of Botea, Müller and Schaeffer 2004, with costs.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <vector>

#include "carve/orders.hpp"
#include "carve/parcels.hpp"
#include "carve/sector.hpp"
#include "carve/spill_sketch.hpp"
#include "support/packing.hpp"

namespace spillpoint::terrain {

/// A cost in the upper half of its bits, which is precise enough for a plan.
class RoughCost {
 public:
  RoughCost() = default;
  RoughCost(float cost) : bits_((std::bit_cast<std::uint32_t>(cost) + 0x8000) >> 16) {}
  operator float() const { return std::bit_cast<float>(std::uint32_t{bits_} << 16); }

 private:
  std::uint16_t bits_ = 0;
};

constexpr std::uint16_t no_waypoint = UINT16_MAX;

/// Costs are counted from the lowest height of each parcel on the way. Open patches are numbered
/// from 1.
template <typename Height>
struct Sketch {
  struct Waypoint {
    Height height;
    Spot spot;
    std::uint32_t patch;
    std::uint32_t edges_end;
    RoughCost above_lowest;
    RoughCost to_outlet;  // It is infinite if the waypoint owns none.
  };
  struct Edge {
    std::uint16_t to;
    RoughCost cost;
  };
  struct RimCell {
    Height height;
    std::uint16_t waypoint;  // A missing cell has none.
    std::uint16_t patch;
    RoughCost cost;
  };
  /// The cell of an open patch from which one waypoint is the cheapest to reach.
  struct Source {
    Spot spot;
    std::uint16_t waypoint;
    RoughCost cost;
  };
  struct Patch {
    Height height;
    std::size_t sources_end;
  };
  /// Its row and column are counted from the sector's first cell.
  struct HaloCut {
    Height height;
    std::int16_t row;
    std::int16_t column;
  };

  void fields(auto& visit) { visit(waypoints, edges, rim, patches, sources, halo_cuts); }

  std::vector<Waypoint> waypoints;
  std::vector<Edge> edges;
  std::vector<RimCell> rim;  // In the order of each_rim_cell.
  std::vector<Patch> patches;
  std::vector<Source> sources;
  std::vector<HaloCut> halo_cuts;
};

/// What the first pass tells the plan. All three are by sector, in row order.
template <typename Height>
struct Sketches {
  void fields(auto& visit) { visit(ways, spillways, cuts); }

  std::vector<Sketch<Height>> ways;
  std::vector<SpillSketch<KeyOf<Height>>> spillways;
  /// A block may add the cuts of its first pass, to be reminded of them later.
  std::vector<std::vector<SpotCut<Height>>> cuts;
};

/// One thread's scratch space for sketches.
class Sketcher {
 public:
  /// The sector's pits must have been opened. The halo cuts are left to the caller. `pits` gets a
  /// cell of each open patch, and if it can, one that is as low in the `uncut` sector.
  template <typename T>
  Sketch<PlanHeight<T>> sketch(SectorCopy<T>& sector, GridView<T> uncut, std::vector<Spot>& pits,
                               Target target);

 private:
  /// A cell's cheapest waypoint, and the cost of the way to it.
  struct Access {
    std::uint16_t waypoint;
    float cost;
  };
  struct ParcelSide {
    std::array<Access, parcel_side> cells;
    bool has_one_owner;
  };

  static constexpr std::size_t parcels_across = sector_side / parcel_side;

  template <typename T>
  void add_waypoints(GridView<const T> heights, std::size_t top, std::size_t left,
                     Sketch<PlanHeight<T>>& sketch);
  template <typename T>
  void add_patches(SectorCopy<T>& sector, GridView<T> uncut, std::vector<Spot>& pits,
                   Sketch<PlanHeight<T>>& sketch) const;
  template <typename Height>
  void add_edges(Sketch<Height>& sketch) const;
  void connect_parcels(Extent size, bool has_diagonals);
  /// `step` leads from the place of the side's first cell to that of its second.
  [[nodiscard]] ParcelSide side_from(std::size_t row, std::size_t column, std::size_t step) const;
  void connect_sides(const ParcelSide& one, const ParcelSide& other, bool has_diagonals);
  void connect(std::uint16_t one, std::uint16_t other, float cost);

  static std::size_t parcel_at(std::size_t row, std::size_t column) {
    return row / parcel_side * parcels_across + column / parcel_side;
  }
  static std::size_t batch_at(std::size_t row, std::size_t column) {
    return row / parcel_side * (sector_side / ParcelBatch::columns) + column / ParcelBatch::columns;
  }
  [[nodiscard]] Access access(std::size_t row, std::size_t column) const {
    const ParcelBatch& batch = batches_[batch_at(row, column)];
    const std::size_t place = ParcelBatch::place_of(row % parcel_side, column % parcel_side);
    const std::size_t lane = column / parcel_side % ParcelBatch::lanes;
    return {static_cast<std::uint16_t>(first_waypoints_[parcel_at(row, column)] +
                                       batch.owners[place][lane]),
            batch.costs[place][lane]};
  }

  alignas(32) ParcelBatch::Plane<float> tolls_;
  std::vector<ParcelBatch> batches_;
  /// By parcel. One that is wholly missing has no_waypoint.
  std::array<std::uint16_t, parcels_across * parcels_across> first_waypoints_;
  std::vector<std::vector<Access>> later_neighbours_;  // By waypoint.
};

}  // namespace spillpoint::terrain
