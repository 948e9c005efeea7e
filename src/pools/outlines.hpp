// The outlines of pools, as valid polygons: cells that meet only at a corner are in different
// polygons, and no ring touches itself. The cells are kept as runs, and each ring is followed along
// their edges, in O(log n) a step.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ground/runs.hpp"

namespace spillpoint::terrain {

/// Corners as (column, row), ending with the first. The pool is on the right, as a grid is drawn.
using Ring = std::vector<std::array<double, 2>>;
/// The outer ring, and then the islands'.
using Polygon = std::vector<Ring>;

class Outlines {
 public:
  /// Takes the ids of a window's cells, in row order. The windows come in any order.
  void add(const Window& window, std::span<const std::uint32_t> ids);
  /// Call it once, after the last window.
  void sort();

  [[nodiscard]] std::vector<Polygon> trace(std::uint32_t id) const;

 private:
  struct Piece {
    std::uint32_t id;
    std::uint32_t row;
    std::uint32_t begin;
    std::uint32_t end;
  };

  std::vector<Piece> pieces_;
};

}  // namespace spillpoint::terrain
