// What the plan of a carve tells each sector, and what it keeps for itself between the rounds.
#pragma once

#include <vector>

#include "carve/cut_step.hpp"
#include "carve/spot.hpp"

namespace spillpoint::terrain {

template <typename Height>
struct SpotCut {
  Height height;
  Spot spot;
};

/// The routes that a sector is to follow and measure, without cutting them.
template <typename Height>
struct RouteOrders {
  /// A piece of a planned way leads from its first cell to its target. It may end sooner: at an
  /// outlet, at ground below `level`, or on a piece before it in the list.
  struct Piece {
    enum class Target : std::uint8_t { none, equal_ground, gate };

    Height level;
    std::uint32_t waypoints_end;
    Spot first;
    Target kind;
    /// At a gate, the way goes on in this step's direction.
    SpotStep target;
  };

  void fields(auto& visit) { visit(pieces, waypoints, overflows, inflows); }

  [[nodiscard]] bool empty() const { return pieces.empty() && inflows.empty(); }

  /// The ways are listed lowest first, and the pieces of each from its end backward.
  std::vector<Piece> pieces;
  /// The waypoints of each piece, from its end backward.
  std::vector<Spot> waypoints;
  /// The steps by which spillways leave their basins.
  std::vector<SpotStep> overflows;
  /// The cells at which spillways begin, or enter the sector.
  std::vector<Spot> inflows;
};

template <typename Height>
struct Orders {
  /// The cells of a way that are cut in one visit to the sector.
  struct Trench {
    Height level;
    std::uint32_t steps_end;
    Moment moment;
  };

  void fields(auto& visit) { visit(halo_cuts, routes, trenches, steps); }

  /// What the first pass of other sectors cut in this one.
  std::vector<SpotCut<Height>> halo_cuts;
  /// The orders for the routes are dropped once the cheaper routes have become trenches.
  RouteOrders<Height> routes;
  std::vector<Trench> trenches;
  /// The cells of each trench from its pit outward, each with the direction in which it is entered.
  std::vector<SpotStep> steps;
};

template <typename Height>
struct Plan {
  /// The way out of one open patch, which may lie in several sectors.
  struct Way {
    Height level;
    /// Its planned route begins here.
    SectorSpot first;
    /// Its spillway begins here. The spot is known only once the spillways are planned.
    SectorSpot pit;
    /// The patch's index among the open patches of the pit's sector.
    std::size_t patch;
  };

  void fields(auto& visit) { visit(orders, ways); }

  std::vector<Orders<Height>> orders;  // By sector, in row order.
  std::vector<Way> ways;               // Lowest first.
};

}  // namespace spillpoint::terrain
