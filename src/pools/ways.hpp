// Which way a drop of rain leaves each cell of a tile, in vectors and in linear time.
//
// A cell with a lower neighbour, or an outlet, has 0 steps. Any other has the number of steps over
// level ground to the nearest such cell, but at most 32. Cells are ordered by height, then by
// steps, then by row order, and a cell's ways lead to its earlier neighbours. The steps make flats
// drain to their nearest edge. Their limit makes the rule local, so a tile needs only a halo around
// it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ground/ground.hpp"

namespace spillpoint::terrain {

constexpr std::uint8_t most_steps = 32;
constexpr std::size_t rain_halo = most_steps + 1;

/// A cell's neighbours are the bits of a byte, in row order.
constexpr std::array<int, 8> way_rows = {-1, -1, -1, 0, 0, 1, 1, 1};
constexpr std::array<int, 8> way_columns = {-1, 0, 1, -1, 1, -1, 0, 1};
constexpr std::uint8_t way_west = 8, way_east = 16, ways_north = 7;
constexpr std::uint8_t ways_across = 0x18, ways_along = 0x42, ways_aslant = 0xA5;

/// A tile with its halo. All the arrays have one layout, in which the tile begins at
/// (rain_halo, rain_halo).
struct Neighbourhood {
  static constexpr std::size_t stride = round_up(tile_columns + 2 * rain_halo, 32);
  static constexpr std::ptrdiff_t offset(std::size_t way) {
    return way_rows[way] * static_cast<std::ptrdiff_t>(stride) + way_columns[way];
  }

  /// For tiles of up to `rows` rows.
  explicit Neighbourhood(std::size_t rows)
      : heights((rows + 2 * rain_halo + 1) * stride), reciprocals(rows) {
    for (auto* flags : {&is_open, &is_outlet, &lower, &level, &steps, &earlier, &first_way})
      flags->resize(heights.size());
  }

  // The caller sets these.

  Window tile{};
  /// The part that holds cells. It reaches at least one cell beyond the tile.
  Window loaded{};
  std::uint8_t allowed_ways = 0xFF;
  std::vector<double> heights;          // They count upward, and are NaN where missing.
  std::vector<std::uint8_t> is_open;    // A missing cell that lets water out.
  std::vector<std::uint8_t> is_outlet;  // The caller marks the sinks.
  /// For each row of the tile, 1 over the distance to each neighbour.
  std::vector<std::array<double, 8>> reciprocals;
  /// For each column of the tile, the neighbours that come earlier in row order.
  std::array<std::uint8_t, tile_columns> before{};

  // find_ways sets these. The last two are only for the tile.

  std::vector<std::uint8_t> lower;
  std::vector<std::uint8_t> level;
  std::vector<std::uint8_t> steps;
  std::vector<std::uint8_t> earlier;  // Even those to which there is no way.
  /// The steepest lower neighbour, or else the level one with the steepest fall in steps. Equals go
  /// in row order. It is 0 at an outlet, a bottom or a missing cell.
  std::vector<std::uint8_t> first_way;
};

void find_ways(Target target, Neighbourhood& around);

}  // namespace spillpoint::terrain
