// Terrains: ground in two dimensions.
//
// Water leaves through the outlets: the cells on the edge, the neighbours of missing cells, and any
// sinks. Ground that can reach no outlet stays as it is. A cell is missing if it is NaN or if the
// options say so, and it keeps its bits. A cell moved to zero gets +0. Infinities are ordinary
// heights.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include "spillpoint/grid.hpp"

namespace spillpoint {

template <typename T>
concept TerrainHeight = std::same_as<T, std::int8_t> || std::same_as<T, std::uint8_t> ||
    std::same_as<T, std::int16_t> || std::same_as<T, std::uint16_t> ||
    std::same_as<T, std::int32_t> || std::same_as<T, std::uint32_t> ||
    std::same_as<T, std::int64_t> || std::same_as<T, std::uint64_t> || std::same_as<T, float> ||
    std::same_as<T, double>;

/// In the unit of the heights.
struct CellSize {
  double width = 1;
  double height = 1;
};

/// A place on a grid. Whole numbers are the centres of cells. It may lie outside.
struct GridPoint {
  double row;
  double column;
};

/// Straight from each point to the next.
using GridLine = std::vector<GridPoint>;

/// What missing cells are to water, where they are not connected to the edge.
enum class Holes { outlet, wall };

template <TerrainHeight T>
struct TerrainOptions {
  /// Values that mean missing.
  std::vector<T> nodata = {};
  /// Empty, or of the ground's shape and non-zero at further missing cells.
  GridView<const std::uint8_t> missing = {};
  /// The values are measured downward, so a larger one is lower.
  bool depths = false;
  /// Water moves between a cell and 8 neighbours, or 4.
  unsigned connectivity = 8;
  /// Empty, or of the ground's shape and non-zero at further outlets.
  GridView<const std::uint8_t> sinks = {};
  /// Nothing else is an outlet. At least one sink must be on a valid cell.
  bool only_sinks = false;
  Holes holes = Holes::outlet;

  /// Pits deeper than this are real: they become outlets and stay. No cut is deeper, except as a
  /// slope needs.
  std::optional<double> max_depth = {};
  /// Floats only: every cell has a path to an outlet that falls at each step, by at least this much
  /// for a unit of distance.
  double min_slope = 0;
  /// Floats only: the same, with the least fall that the type can hold.
  bool strict = false;
  /// One size for all cells, or one for each row.
  std::vector<CellSize> cell_sizes = {CellSize{}};

  /// carve only: one cut lowers at most this many cells, and a pit that needs more stays.
  std::optional<std::uint64_t> max_cells = {};
  /// carve only: where a limit forbids the cut, raise the ground too, so that everything drains.
  bool fill_rest = false;
  /// carve only: first raise one-cell pits to their lowest neighbour.
  bool fill_pits = false;

  /// 0 means all cores. No result depends on it.
  unsigned threads = 0;

  /// The left and right edges are neighbours, as on a map of the world, and so are not outlets.
  /// It needs at least three columns.
  bool wrap = false;

  /// Lines along which water is known to pass, such as culverts and streams. Those that share a
  /// cell form a network. Before anything else, its cells are lowered as little as possible so that
  /// each drains to its lowest end. At least one must be on a valid cell.
  std::vector<GridLine> channels = {};
  /// Empty, or of the ground's shape and non-zero at further cells of channels.
  GridView<const std::uint8_t> channel_mask = {};
  /// carve only: lines whose cells are never lowered, but by a channel. What they dam stays.
  std::vector<GridLine> barriers = {};
  /// Empty, or of the ground's shape and non-zero at further cells of barriers.
  GridView<const std::uint8_t> barrier_mask = {};
};

/// Writes the lowest draining surface that is nowhere below `ground`.
/// `result` may be `ground` itself. Another overlap, another shape, or an option that makes no
/// sense is std::invalid_argument. A slope that the type cannot hold is std::range_error.
template <TerrainHeight T>
void fill(std::type_identity_t<GridView<const T>> ground, GridView<T> result,
          const TerrainOptions<T>& options = {});

/// Writes a draining surface that is nowhere above `ground`, unless an option raises it. What it
/// removes is close to the least possible, and the same on every run. `result` is as for fill.
template <TerrainHeight T>
void carve(std::type_identity_t<GridView<const T>> ground, GridView<T> result,
           const TerrainOptions<T>& options = {});

/// Whether every cell can reach an outlet, and fill would change nothing.
template <TerrainHeight T>
[[nodiscard]] bool drains(GridView<const T> ground, const TerrainOptions<T>& options = {});

template <TerrainHeight T>
[[nodiscard]] bool drains(GridView<T> ground, const TerrainOptions<T>& options = {}) {
  return spillpoint::drains(GridView<const T>(ground), options);
}

}  // namespace spillpoint
