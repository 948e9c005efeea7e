// Missing cells that let no water out, and the ground that they cut off from every outlet. Both
// stand at the greatest height while a verb runs, so that it needs no other notion of a wall.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "spillpoint/terrain.hpp"
#include "terrain/runs.hpp"

namespace spillpoint::terrain {

template <typename T>
bool may_have_walls(const TerrainOptions<T>& options) {
  return options.holes == Holes::wall || options.only_sinks;
}

/// The greatest height that is not nodata.
template <typename T>
T wall_height(const TerrainOptions<T>& options) {
  using Limits = std::numeric_limits<T>;
  T height = options.depths ? Limits::lowest() : Limits::max();
  if constexpr (Limits::has_infinity) height = std::copysign(Limits::infinity(), height);
  for (std::size_t tries = options.nodata.size(); tries > 0; --tries) {
    if (std::ranges::count(options.nodata, height) == 0) break;
    if constexpr (Limits::has_infinity) {
      height = std::nextafter(height, T{0});
    } else {
      height += options.depths ? 1 : -1;
    }
  }
  return height;
}

struct ClosedCells {
  Runs walls;
  Runs stranded;
};

/// With only_sinks, no sink on a valid cell is NoOutlet.
template <typename T>
ClosedCells find_closed_cells(GridView<const T> ground, const TerrainOptions<T>& options);

/// The valid cells that can reach no outlet.
template <typename T>
std::uint64_t count_stranded(GridView<const T> ground, const TerrainOptions<T>& options) {
  std::uint64_t count = 0;
  for (const Run& run : find_closed_cells(ground, options).stranded) count += run.end - run.begin;
  return count;
}

/// Raises the closed cells for as long as it lives.
template <typename T>
class Walls {
 public:
  Walls(GridView<T> heights, const TerrainOptions<T>& given);
  Walls(const Walls&) = delete;
  Walls& operator=(const Walls&) = delete;
  ~Walls();

  /// Those under which the closed cells are not missing.
  [[nodiscard]] const TerrainOptions<T>& options() const { return options_; }
  [[nodiscard]] const std::vector<Run>& cells() const { return cells_; }

 private:
  GridView<T> heights_;
  TerrainOptions<T> options_;
  std::vector<Run> cells_;
  std::vector<T> saved_;
  std::vector<std::uint8_t> missing_;
};

}  // namespace spillpoint::terrain
