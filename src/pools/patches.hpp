// The pools of a fill that has no tree of them, as a sloping one has not. Each connected patch of
// raised cells is one, even a flat that holds no water. Linear time and one sort.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "ground/surface.hpp"
#include "pools/merge.hpp"
#include "support/sums.hpp"

namespace spillpoint::terrain {

/// A dry cell beside a patch. Of the lowest ones, the spill point is the first that leads on
/// downhill.
struct SpillPoint {
  Value height = HUGE_VALL;
  bool is_dead_end = true;
  Cell cell = SIZE_MAX;

  bool operator<(const SpillPoint& other) const {
    return std::tie(height, is_dead_end, cell) <
           std::tie(other.height, other.is_dead_end, other.cell);
  }
};

/// A patch, or the part of one that lies in a block. Heights count upward, and cells are the
/// terrain's.
struct RaisedPatch {
  void absorb(const RaisedPatch& other);

  Value bed = HUGE_VALL;
  Value level = 0;  // Over the lowest cell.
  SpillPoint spill;
  Cell first = SIZE_MAX;
  Cell lowest = SIZE_MAX;
  std::uint64_t cells = 0;
  double max_depth = 0;
  FineSum area;
  FineSum volume;
};

/// The patches of a terrain, or of a block that has a ring of its neighbours' cells around it.
class RaisedPatches {
 public:
  /// A cell of a block's rim.
  struct RimCell {
    SpillPoint spill;
    std::size_t patch;  // From 1, or 0 if the cell is dry.
  };

  /// `place` is where the ground lies in a terrain of `columns`, without its `ring` of 0 or 1
  /// cells. Keeps references to the cells.
  RaisedPatches(const Ground& ground, ConstCells result, const ClosedCells& closed,
                std::size_t ring, const Window& place, std::size_t columns);

  [[nodiscard]] std::vector<RaisedPatch> measure() const;
  [[nodiscard]] std::vector<RimCell> rim() const;
  /// Gives each cell the id of its patch.
  [[nodiscard]] std::vector<std::uint32_t> ids(std::span<const std::uint32_t> by_patch) const;

 private:
  [[nodiscard]] Cell in_terrain(std::size_t row, std::size_t column) const {
    return (place_.top + row - ring_) * columns_ + place_.left + column - ring_;
  }
  [[nodiscard]] Value upward(ConstCells cells, Cell cell) const;
  void consider_spill_point(Cell cell, SpillPoint& best) const;
  void measure_run(const Run& run, double cell_area, RaisedPatch& patch) const;

  Ground ground_;
  ConstCells result_;
  std::size_t ring_;
  Window place_;
  std::size_t columns_;
  Runs runs_;
  Parts parts_;
  Arena arena_;
  Marks marks_;
};

/// Lists whole patches as pools, largest first, and passes over those with no cells. `ids` gets the
/// id of each patch, or 0.
PoolList rank_patches(const std::vector<RaisedPatch>& patches, const Options& options,
                      std::vector<std::uint32_t>& ids);

/// Both steps, for a whole terrain.
Records find_raised_patches(const Ground& ground, ConstCells result, const ClosedCells& closed);

}  // namespace spillpoint::terrain
