// The pools of a fill and the cuts of a carve, from the ground and the result. The two grids must
// have no gaps between their rows, and are turned over while a call lasts.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "support/earth.hpp"
#include "terrain/runs.hpp"
#include "terrain/surface.hpp"

namespace spillpoint::terrain {

/// Heights are in the cells' own values, and a volume is those times an area.
struct Feature {
  std::size_t number = 0;  // Of its shape.
  std::uint64_t cells = 0;
  /// Of the water at a pool's lowest point, or of a cut's pit.
  double level = 0;
  double max_depth = 0;
  /// A pool's area, or a cut's length.
  double extent = 0;
  double volume = 0;
  /// A pool's lowest point, or a cut's pit.
  Cell origin = 0;
  /// A pool's spill point, or the last cell that a cut lowers.
  Cell end = 0;
};

struct Pools {
  std::vector<Feature> list;  // Largest first.
  Runs runs;
  std::vector<std::size_t> number_of_run;
};

struct Cuts {
  std::vector<Feature> list;  // Largest first.
  /// By number: the cells from the pit to the end.
  std::vector<std::vector<Cell>> lines;
};

/// `shapes` holds that of a cell in each row, in the unit of length.
template <typename T>
Pools find_pools(GridView<const T> ground, GridView<T> result, const TerrainOptions<T>& options,
                 std::span<const CellShape> shapes);

/// Where the carve raised `ground`, so does this.
template <typename T>
Cuts find_cuts(GridView<T> ground, GridView<const T> result, const TerrainOptions<T>& options,
               std::span<const CellShape> shapes);

inline void sort_largest_first(std::vector<Feature>& features) {
  std::ranges::stable_sort(features, std::greater(), &Feature::volume);
}

}  // namespace spillpoint::terrain
