// A block of a sloping fill, copied with its ring: the cells that surround it, at the levels that
// their own blocks last gave them. The ring is the copy's edge, and so its outlets. The copy can
// therefore be filled as if it were a whole terrain.
#pragma once

#include <span>
#include <vector>

#include "ground/walls.hpp"

namespace spillpoint::terrain {

/// A level counts upward. It is NaN for a missing cell that lets water out, and infinite for a
/// closed cell. Rims and rings are listed in the order of each_rim_cell.
struct RimLevel {
  double level;
  /// No neighbour at this height or above can let the cell down further.
  double trigger;
};

/// The level of the cells beyond the terrain's edge.
double level_beyond(const Options& options);

class RingedBlock {
 public:
  /// `top` is the block's first row in the terrain, and `edges` are its sides on the terrain's
  /// edge. Keeps a reference to the block's cells and options.
  RingedBlock(const Ground& block, Sides edges, std::size_t top, const ClosedCells& closed,
              std::span<const double> ring);
  RingedBlock(const RingedBlock&) = delete;
  RingedBlock& operator=(const RingedBlock&) = delete;

  /// Returns false if the slope needs an infinite height.
  bool fill();

  /// Takes the rim from a fill of the block, and lifts the cells that are not outlets by `steps`.
  /// With no steps they are infinitely high.
  [[nodiscard]] std::vector<RimLevel> guess_rim(ConstCells level_fill, double steps) const;

  // The rest follow `fill`.

  [[nodiscard]] std::vector<RimLevel> rim() const;
  /// Writes the block's own cells, in their stored values.
  void write(Cells result) const;
  /// The copy before and after the fill. Its heights count upward.
  [[nodiscard]] Ground ground() const { return {ground_, {}, sinks_, options_}; }
  [[nodiscard]] ConstCells filled() const { return filled_; }

 private:
  template <typename T>
  void copy(const ClosedCells& closed, std::span<const double> ring);
  template <typename T>
  [[nodiscard]] RimLevel rim_level(T level, std::size_t row, std::size_t column) const;

  Ground block_;
  Options options_;
  Arena arena_;
  Cells ground_;
  Cells filled_;
  GridView<std::uint8_t> sinks_;
  double least_drop_ = HUGE_VAL;
  double largest_drop_ = 0;
};

}  // namespace spillpoint::terrain
