// Where the sectors' sketches meet: the gates between their waypoints, the open patches that are
// one, and those that drain into the next sector. The cost follows the length of the rims.
#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "carve/sector_grid.hpp"
#include "carve/sketch.hpp"

namespace spillpoint::terrain {

/// The cheapest step across a seam from the cells of one waypoint to those of another.
struct Gate {
  std::uint32_t sector;  // The one that it leads to.
  std::uint16_t from;
  std::uint16_t to;
  SpotStep exit;
  Spot entry;
  float cost;
};

struct SectorSeams {
  /// They are sorted by the waypoint that they leave.
  std::vector<Gate> gates;
  /// Pairs of patches that are one, by their numbers in the terrain. Number 0 is ground that
  /// drains.
  std::vector<std::pair<std::size_t, std::size_t>> unions;
};

/// `patches_before` counts, for each sector, the open patches of the earlier ones.
template <typename Height>
SectorSeams find_seams(std::size_t index, const SectorGrid& grid,
                       std::span<const Sketch<Height>> sketches,
                       std::span<const std::size_t> patches_before, unsigned directions) {
  SectorSeams seams;
  const auto step_out = [&](std::size_t place, SpotStep step, SectorSpot beyond,
                            std::size_t opposite) {
    const auto& own = sketches[index].rim[place];
    const auto& facing = sketches[beyond.sector].rim[opposite];
    if (own.waypoint == no_waypoint || facing.waypoint == no_waypoint) return;
    if (own.patch != 0 && facing.height <= own.height) {
      const bool drains = facing.height < own.height || facing.patch == 0;
      const std::pair pair(patches_before[index] + own.patch,
                           drains ? 0 : patches_before[beyond.sector] + facing.patch);
      if (seams.unions.empty() || seams.unions.back() != pair) seams.unions.push_back(pair);
    }
    const Gate gate = {static_cast<std::uint32_t>(beyond.sector),
                       own.waypoint,
                       facing.waypoint,
                       step,
                       beyond.spot,
                       own.cost + facing.cost};
    // A gate between the same waypoints is most likely among the last few.
    for (std::size_t back = 1; back <= std::min<std::size_t>(seams.gates.size(), 4); ++back) {
      Gate& known = seams.gates[seams.gates.size() - back];
      if (known.from != gate.from || known.to != gate.to || known.sector != gate.sector) continue;
      if (gate.cost < known.cost) known = gate;
      return;
    }
    seams.gates.push_back(gate);
  };
  grid.each_step_out(index, (1U << directions) - 1, step_out);
  std::ranges::stable_sort(seams.gates, {}, [](const Gate& gate) {
    return std::tuple(gate.from, gate.sector, gate.to, gate.cost);
  });
  const auto have_same_ends = [](const Gate& one, const Gate& other) {
    return one.from == other.from && one.to == other.to && one.sector == other.sector;
  };
  seams.gates.erase(std::unique(seams.gates.begin(), seams.gates.end(), have_same_ends),
                    seams.gates.end());
  seams.gates.shrink_to_fit();
  return seams;
}

}  // namespace spillpoint::terrain
