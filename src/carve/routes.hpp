// A route is a way that has been followed cell by cell, but not yet cut. Each open patch has two:
// its planned way and its spillway. The sectors send the heights along both, so the choice between
// them rests on what they really cost.
#pragma once

#include <vector>

#include "carve/orders.hpp"

namespace spillpoint::terrain {

/// A sector's share of the routes of one kind. Routes that meet go on as one, so each cell is
/// listed once.
template <typename Height>
struct Routes {
  /// Where a route goes on from a cell.
  enum class Onward : std::uint8_t { next_in_list, joint, nowhere };
  /// A cell at which a route begins, enters the sector or meets another.
  struct Joint {
    std::uint32_t cell;  // As Spot::cell numbers it.
    std::uint32_t place;
  };

  void fields(auto& visit) { visit(heights, steps, onward, joints); }

  // These three are by place in the list.
  std::vector<Height> heights;
  std::vector<SpotStep> steps;
  std::vector<Onward> onward;
  std::vector<Joint> joints;  // In row order.
};

template <typename Height>
struct SectorRoutes {
  void fields(auto& visit) { visit(planned, spillways); }

  Routes<Height> planned;
  Routes<Height> spillways;
};

/// Gives each way the cheaper of its routes, and turns that into trenches. The routes that lose may
/// take `effort` steps for each cell of the terrain. After that every way takes its spillway
/// unmeasured, so the time is linear, but for looking up the joints.
template <typename Height>
void choose_routes(std::vector<SectorRoutes<Height>> routes, Extent terrain, bool wraps,
                   unsigned effort, Plan<Height>& plan);

}  // namespace spillpoint::terrain
