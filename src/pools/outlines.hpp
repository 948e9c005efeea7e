// The outlines of pools, as valid polygons: cells that meet only at a corner are in different
// polygons, and no ring touches itself. Each ring is followed along the cells' edges, in linear
// time.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "pools/records.hpp"

namespace spillpoint::terrain {

/// Corners as (column, row), ending with the first. The pool is on the right, as a grid is drawn.
using Ring = std::vector<std::array<double, 2>>;
/// The outer ring, and then the islands'.
using Polygon = std::vector<Ring>;

class Outlines {
 public:
  Outlines(const Pools& pools, std::size_t rows, std::size_t columns);

  /// Each pool can be traced once.
  std::vector<Polygon> trace(std::size_t number);

 private:
  Ring follow(std::size_t start);
  [[nodiscard]] std::size_t place(std::size_t row, std::size_t column) const {
    return (row + 1) * stride_ + column + 1;
  }

  const Runs& runs_;
  std::size_t stride_;
  /// With a margin of zeros: the number of each cell's polygon, from 1.
  std::vector<std::uint32_t> polygons_;
  std::vector<bool> top_is_traced_;
  std::vector<std::size_t> first_run_;  // By pool.
  std::vector<std::size_t> next_run_;
};

}  // namespace spillpoint::terrain
