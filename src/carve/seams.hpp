// Where the sectors' sketches meet: the gates between their waypoints, the open patches that are
// one, and those that drain into the next sector. The cost follows the length of the rims.
#pragma once

#include <algorithm>
#include <optional>
#include <tuple>
#include <vector>

#include "carve/sketch.hpp"

namespace spillpoint::terrain {

/// A cell of the terrain.
struct SectorSpot {
  std::size_t sector;
  Spot spot;
};

class SectorGrid : public Tiling {
 public:
  SectorGrid(Extent terrain, bool wraps)
      : Tiling(terrain, {sector_side, sector_side}), terrain_(terrain), wraps_(wraps) {}

  /// The row and column are counted from the first cell of `sector`. Returns nothing beyond the
  /// terrain's edge.
  [[nodiscard]] std::optional<SectorSpot> locate(const Window& sector, int row, int column) const {
    const std::size_t down = sector.top + row;
    std::size_t right = sector.left + column;
    if (wraps_) right = (right + round_up(sector_halo, terrain_.columns)) % terrain_.columns;
    if (down >= terrain_.rows || right >= terrain_.columns) return std::nullopt;
    return SectorSpot{down / sector_side * across() + right / sector_side,
                      {static_cast<std::uint16_t>(down % sector_side),
                       static_cast<std::uint16_t>(right % sector_side)}};
  }

 private:
  Extent terrain_;
  bool wraps_;
};

/// The cheapest step across a seam from the cells of one waypoint to those of another.
struct Gate {
  std::uint32_t sector;  // The one that it leads to.
  std::uint16_t from;
  std::uint16_t to;
  Spot exit;
  Spot entry;
  float cost;
  std::uint8_t direction;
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
  const Window sector = grid[index];
  auto own = sketches[index].rim.begin();
  const auto step_out = [&](Spot exit, std::uint8_t direction, SectorSpot beyond) {
    const auto [row, column] = beyond.spot;
    const auto& facing =
        sketches[beyond.sector].rim[rim_index(grid[beyond.sector].extent(), row, column)];
    if (facing.waypoint == no_waypoint) return;
    if (own->patch != 0 && facing.height <= own->height) {
      const bool drains = facing.height < own->height || facing.patch == 0;
      const std::pair pair(patches_before[index] + own->patch,
                           drains ? 0 : patches_before[beyond.sector] + facing.patch);
      if (seams.unions.empty() || seams.unions.back() != pair) seams.unions.push_back(pair);
    }
    const Gate gate = {static_cast<std::uint32_t>(beyond.sector),
                       own->waypoint,
                       facing.waypoint,
                       exit,
                       beyond.spot,
                       own->cost + facing.cost,
                       direction};
    // A gate between the same waypoints is most likely among the last few.
    for (std::size_t back = 1; back <= std::min<std::size_t>(seams.gates.size(), 4); ++back) {
      Gate& known = seams.gates[seams.gates.size() - back];
      if (known.from != gate.from || known.to != gate.to || known.sector != gate.sector) continue;
      if (gate.cost < known.cost) known = gate;
      return;
    }
    seams.gates.push_back(gate);
  };
  each_rim_cell(sector.extent(), [&](std::size_t row, std::size_t column) {
    for (unsigned direction = 0; own->waypoint != no_waypoint && direction < directions;
         ++direction) {
      if (row + rows_down[direction] < sector.rows &&
          column + columns_right[direction] < sector.columns)
        continue;
      if (const auto beyond = grid.locate(sector, static_cast<int>(row) + rows_down[direction],
                                          static_cast<int>(column) + columns_right[direction]))
        step_out({static_cast<std::uint16_t>(row), static_cast<std::uint16_t>(column)}, direction,
                 *beyond);
    }
    ++own;
  });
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
