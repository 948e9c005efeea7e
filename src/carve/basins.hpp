// The basins of a sector's uncut ground, and the passes between them, in linear time.
//
// Water runs from each cell to its lowest neighbour in the sector, if that is lower. Of two equal
// cells, the first in row order counts as the lower. A basin is the ground that drains to one cell
// in this way, and basin 0 is that of all the outlets.
#pragma once

#include <vector>

#include "carve/spot.hpp"
#include "fill/pass_graph.hpp"

namespace spillpoint::terrain {

/// The key by which the basins order a height. The greatest key is never given, because it stands
/// for the cells outside the sector.
template <typename T, typename Key = KeyOf<PlanHeight<T>>>
Key basin_key(T height) {
  return std::min<Key>(to_key(static_cast<PlanHeight<T>>(height)),
                       std::numeric_limits<Key>::max() - 1);
}

/// The directions to a cell's neighbours, in row order.
constexpr std::array<std::uint8_t, 8> directions_in_row_order = {5, 3, 7, 1, 0, 6, 2, 4};

/// One thread's scratch space, which holds the basins of the last sector surveyed.
template <typename Key>
struct SectorBasins {
  /// What a cell has for its direction if its basin is noted in `labels`.
  static constexpr std::uint8_t is_labelled = 8;

  static constexpr std::array<std::int32_t, 9> offsets = [] {
    std::array<std::int32_t, 9> all{};
    for (std::size_t i = 0; i < 8; ++i) all[i] = rows_down[i] * int{sector_side} + columns_right[i];
    return all;
  }();

  std::uint32_t basin_at(Spot spot) { return basin_at(spot.cell()); }

  /// Labels the cells on the way down, so that no long descent is followed twice.
  std::uint32_t basin_at(std::uint32_t cell) {
    std::uint32_t end = cell;
    while (descents[end] != is_labelled) end += offsets[descents[end]];
    for (; cell != end; cell += offsets[std::exchange(descents[cell], is_labelled)])
      labels[cell] = labels[end];
    return labels[end];
  }

  std::uint32_t count = 0;
  /// The passes between the basins, in row order. Some that can never be the lowest are left out.
  std::vector<Pass<Key, std::uint32_t>> passes;
  /// By pass: its saddle, which lies in the basin `one`, and the step from there into `other`.
  std::vector<SpotStep> steps;
  // These two are by Spot::cell.
  std::vector<std::uint8_t> descents;
  std::vector<std::uint32_t> labels;
};

template <typename T>
void survey_basins(Target target, const Surface<T>& whole, const Window& sector,
                   SectorBasins<KeyOf<PlanHeight<T>>>& basins);

}  // namespace spillpoint::terrain
