// Follows the planned ways through a sector, cell by cell. Each piece is an exact search, which is
// fenced into the parcels along it. A piece never leaves its sector.
#pragma once

#include <algorithm>
#include <vector>

#include "carve/cost_queue.hpp"
#include "carve/parcels.hpp"
#include "carve/route_copy.hpp"
#include "support/steps.hpp"

namespace spillpoint::terrain {

/// One thread's scratch space for the pieces of a sector.
template <typename T>
class PieceFinder {
 public:
  /// Lists the pieces in a copy that has had all the cuts of the first pass.
  void trace(const RouteOrders<PlanHeight<T>>& orders, RouteCopy<T>& copy) {
    for (std::size_t begin = 0; const Piece& piece : orders.pieces) {
      fence_in(piece,
               std::span(orders.waypoints)
                   .first(piece.waypoints_end)
                   .subspan(std::exchange(begin, piece.waypoints_end)),
               copy.size());
      std::optional<Cell> end = search(piece, copy.surface());
      if (!end) {
        // The way on which this one ends stopped sooner than planned, but it enters this sector.
        fence_.assign(1, {0, 0, copy.size().rows, copy.size().columns});
        end = search(piece, copy.surface());
      }
      list(piece, end.value(), copy);
    }
  }

 private:
  using Piece = typename RouteOrders<PlanHeight<T>>::Piece;
  using Copy = RouteCopy<T>;

  /// How many cells a piece may stray from the parcels of its waypoints.
  static constexpr std::size_t leeway = 8;
  /// The mark of a cell within the fence that the search has not reached yet.
  static constexpr std::uint8_t is_free = mark::seen;

  struct Way {
    std::uint32_t end;
    float cost;
  };

  void fence_in(const Piece& piece, std::span<const Spot> waypoints, Extent size) {
    fence_.clear();
    for (const Spot waypoint : waypoints) {
      // An earlier way, at which this one ends, may pass its waypoint at some distance.
      const bool is_end = fence_.empty() && piece.kind == Piece::Target::none;
      fence_.push_back(
          widened({waypoint.row / parcel_side * parcel_side,
                   waypoint.column / parcel_side * parcel_side, parcel_side, parcel_side},
                  is_end ? 2 * leeway : leeway, size.rows, size.columns));
    }
  }

  template <typename Change>
  void change_fenced_marks(const Marks& surface, Change change) const {
    for (const Window& window : fence_) {
      for (std::size_t row = window.top + 1; row <= window.top + window.rows; ++row) {
        std::uint8_t* const marks = &surface.grid(row, window.left + 1);
        std::transform(marks, marks + window.columns, marks, change);
      }
    }
  }

  /// Returns the piece's last cell. Costs sit on cells, so no cell is queued twice.
  std::optional<Cell> search(const Piece& piece, const Surface<T> surface) {
    change_fenced_marks(surface, [](std::uint8_t marked) -> std::uint8_t {
      return marked | ((marked & mark::missing) == 0 ? is_free : 0);
    });
    const auto level = static_cast<T>(piece.level);
    const Cell target = piece.kind != Piece::Target::none ? Copy::cell_at(piece.target.spot()) : 0;
    queue_.clear();
    const auto reach = [&](Cell cell, unsigned direction, float cost) {
      const std::uint8_t marked = surface.marks[cell];
      surface.marks[cell] = (marked & ~(is_free | mark::direction)) | direction;
      const T height = surface.z[cell];
      const bool is_paid = height > level && (marked & Copy::is_listed) == 0;
      queue_.push(
          {static_cast<std::uint32_t>(cell), is_paid ? add_cost(cost, rise(level, height)) : cost});
    };
    reach(Copy::cell_at(piece.first), 0, 0);
    std::optional<Cell> end;
    while (!queue_.empty()) {
      const auto [cell, cost] = queue_.pop();
      if (cell == target || surface.z[cell] < level ||
          surface.has(cell, mark::outlet | Copy::is_listed)) {
        end = cell;
        break;
      }
      unsigned free = 0;
      for (unsigned direction = 8; direction-- > 0;)
        free = 2 * free + surface.has(cell + surface.steps[direction], is_free);
      for (free &= (1U << surface.directions) - 1; free != 0; free &= free - 1) {
        const unsigned direction = std::countr_zero(free);
        reach(cell + surface.steps[direction], direction, cost);
      }
    }
    change_fenced_marks(surface,
                        [](std::uint8_t marked) -> std::uint8_t { return marked & ~is_free; });
    return end;
  }

  void list(const Piece& piece, Cell end, Copy& copy) {
    const Surface<T>& surface = copy.surface();
    const Cell first = Copy::cell_at(piece.first);
    copy.make_joint(first);
    backward_.clear();
    for (Cell cell = end; cell != first; cell = surface.came_from(cell)) backward_.push_back(cell);
    for (Cell cell = first; !backward_.empty(); backward_.pop_back())
      copy.list(std::exchange(cell, backward_.back()), surface.direction_to(backward_.back()));
    if (surface.has(end, Copy::is_listed)) {
      copy.make_joint(end);
      if (end != first) copy.break_off(Copy::Onward::joint);
      return;
    }
    const bool drains =
        surface.z[end] < static_cast<T>(piece.level) || surface.has(end, mark::outlet);
    copy.list(end, piece.target.direction());
    copy.break_off(piece.kind == Piece::Target::gate && !drains ? Copy::Onward::joint
                                                                : Copy::Onward::nowhere);
  }

  std::vector<Window> fence_;
  CostQueue<Way> queue_;
  std::vector<Cell> backward_;
};

}  // namespace spillpoint::terrain
