// Terrains: ground in two dimensions.
//
// Water moves between a cell and its eight neighbours. It leaves through the cells on the edge and
// the neighbours of missing cells. A cell is missing if it is NaN or if the options say so, and it
// keeps its bits. Infinities are ordinary heights.
#pragma once

#include <concepts>
#include <cstdint>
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

template <TerrainHeight T>
struct TerrainOptions {
  /// Values that mean missing.
  std::vector<T> nodata = {};
  /// Empty, or of the ground's shape and non-zero at further missing cells.
  GridView<const std::uint8_t> missing = {};
  /// The values are measured downward, so a larger one is lower.
  bool depths = false;
  /// 0 means all cores. No result depends on it.
  unsigned threads = 0;
};

/// Writes the lowest draining surface that is nowhere below `ground`. Every height in it is one of
/// the ground's, and a cell raised to zero gets +0.
/// `result` may be `ground` itself. Another overlap, or another shape, is std::invalid_argument.
template <TerrainHeight T>
void fill(std::type_identity_t<GridView<const T>> ground, GridView<T> result,
          const TerrainOptions<T>& options = {});

/// Whether every cell has a path to an outlet that never rises.
template <TerrainHeight T>
[[nodiscard]] bool drains(GridView<const T> ground, const TerrainOptions<T>& options = {});

template <TerrainHeight T>
[[nodiscard]] bool drains(GridView<T> ground, const TerrainOptions<T>& options = {}) {
  return spillpoint::drains(GridView<const T>(ground), options);
}

}  // namespace spillpoint
