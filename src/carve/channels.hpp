// Channels: cells along which water is known to pass. Those that are linked form a network, whose
// mouth is its lowest end. A search from the mouth, breadth first, gives each cell the one below
// it, and the network is then carved as a river network is (profile/network.hpp). Only the
// channels' own cells are held, and the time is linear in their number.
#pragma once

#include <vector>

#include "carve/carve.hpp"

namespace spillpoint::terrain {

struct NoChannel : std::invalid_argument {
  NoChannel() : invalid_argument("spillpoint: no channel is on a valid cell") {}
};

class Channels {
 public:
  /// What is needed for each cell, once they are read and carved.
  static constexpr std::size_t working_bytes = 128;

  /// `marked` lists further cells in order, each of which is linked to its neighbours among them.
  Channels(Extent terrain, bool diagonals, std::span<const GridLine> lines,
           std::span<const Cell> marked = {});

  /// In order.
  [[nodiscard]] const std::vector<Cell>& cells() const { return cells_; }

  /// Notes the heights of those that lie in a block. No two calls may overlap.
  void read(const Ground& block, std::size_t top, std::size_t left);
  /// Call it once all the blocks are read. It throws NoChannel if every cell is missing.
  void carve(const Options& options);
  /// The same for a caller that has gathered the cells, in one row.
  void carve(const Ground& gathered);

  /// Writes the cuts to a part of the terrain. `left` is negative across the seam.
  void lower(Cells part, std::size_t top, std::ptrdiff_t left) const;
  /// One for each cell that is cut, upstream first.
  [[nodiscard]] const std::vector<CutStep>& steps() const { return steps_; }
  /// Those of them that cut a block's cells.
  [[nodiscard]] std::vector<CutStep> steps_in(const Window& block) const;

 private:
  [[nodiscard]] std::span<const std::uint32_t> steps_in_rows(std::size_t top,
                                                             std::size_t rows) const;

  Extent terrain_;
  std::vector<Cell> cells_;
  /// For each cell, a bit for each neighbour that it is linked to, clockwise from north.
  std::vector<std::uint8_t> links_;
  /// Whether a line may end there.
  std::vector<bool> is_terminal_;

  CellType type_;
  std::vector<std::byte> heights_;
  std::vector<std::uint8_t> hidden_;

  std::vector<CutStep> steps_;
  std::vector<std::uint32_t> steps_by_cell_;
};

/// Lists the cells that a mask marks.
std::vector<Cell> marked_cells(Mask mask);

}  // namespace spillpoint::terrain
