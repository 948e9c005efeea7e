// The outlines of pools, as valid polygons: cells that meet only at a corner are in different
// polygons, and no ring touches itself. The cells are kept as runs, and each ring is followed along
// their edges, in O(log n) a step.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "ground/runs.hpp"
#include "support/shelved_list.hpp"

namespace spillpoint::terrain {

/// Corners as (column, row), ending with the first. The pool is on the right, as a grid is drawn.
using Ring = std::vector<std::array<double, 2>>;
/// The outer ring, and then the islands'.
using Polygon = std::vector<Ring>;

class Outlines {
 public:
  /// Has the runs wait on a shelf, and not in memory. Call it before the first window.
  void use_shelf(Shelf& shelf) { shelf_ = &shelf; }
  /// Takes the ids of a window's cells, in row order. The windows come in any order.
  void add(const Window& window, std::span<const std::uint32_t> ids);
  /// Call it once, after the last window.
  void sort();

  /// Several threads may call it at once.
  [[nodiscard]] std::vector<Polygon> trace(std::uint32_t id) const;

 private:
  struct Piece {
    [[nodiscard]] auto key() const { return std::tuple(id, row, begin); }

    std::uint32_t id;
    std::uint32_t row;
    std::uint32_t begin;
    std::uint32_t end;
  };

  [[nodiscard]] Runs runs_of(std::uint32_t id) const;

  std::vector<Piece> pieces_;

  Shelf* shelf_ = nullptr;
  std::vector<ShelvedList<Piece>> by_window_;
  std::optional<ShelvedList<Piece>> merged_;
  std::vector<std::uint32_t> last_ids_;  // On each page of the merged list.
};

}  // namespace spillpoint::terrain
