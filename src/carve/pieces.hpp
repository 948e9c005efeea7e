// Follows the planned ways through a sector, cell by cell. Each piece is an exact search, which is
// fenced into the parcels along it. A piece never leaves its sector.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "carve/corridor.hpp"
#include "carve/parcels.hpp"
#include "carve/route_copy.hpp"

namespace spillpoint::terrain {

/// One thread's scratch space for the pieces of a sector.
template <typename T>
class PieceFinder {
 public:
  /// Lists the pieces in a copy that has had all the cuts of the first pass.
  void trace(const RouteOrders<PlanHeight<T>>& orders, RouteCopy<T>& copy, Target target) {
    if (!corridor_) corridor_ = Corridor<T>::make(target);
    for (std::size_t begin = 0; const Piece& piece : orders.pieces) {
      fence_in(piece,
               std::span(orders.waypoints)
                   .first(piece.waypoints_end)
                   .subspan(std::exchange(begin, piece.waypoints_end)),
               copy.size());
      std::span<const SpotStep> backward = search(piece, copy);
      if (backward.empty()) {
        // The way on which this one ends stopped sooner than planned, but it enters this sector.
        fence_.assign(1, {0, 0, copy.size().rows, copy.size().columns});
        backward = search(piece, copy);
      }
      list(piece, backward, copy);
    }
  }

 private:
  using Piece = typename RouteOrders<PlanHeight<T>>::Piece;
  using Copy = RouteCopy<T>;

  /// How many cells a piece may stray from the parcels of its waypoints.
  static constexpr std::size_t leeway = 8;
  static_assert(leeway % square_side == 0 && parcel_side % square_side == 0);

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

  std::span<const SpotStep> search(const Piece& piece, const Copy& copy) {
    CorridorSearch<T> wanted = {fence_, piece.first, static_cast<T>(piece.level), {}};
    if (piece.kind != Piece::Target::none) wanted.target = piece.target.spot();
    return corridor_->search(copy, wanted);
  }

  void list(const Piece& piece, std::span<const SpotStep> backward, Copy& copy) {
    if (backward.empty()) throw std::logic_error("a planned way has no end in its sector");
    const Surface<T>& surface = copy.surface();
    const Cell first = Copy::cell_at(piece.first);
    const Cell end = Copy::cell_at(backward.front().spot());
    copy.make_joint(first);
    for (std::size_t i = backward.size() - 1; i > 0; --i)
      copy.list(Copy::cell_at(backward[i].spot()), backward[i - 1].direction() ^ 1);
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
  std::unique_ptr<Corridor<T>> corridor_;
};

}  // namespace spillpoint::terrain
