// A copy of a sector on which routes are followed, and the list of the cells along them. It has a
// margin of missing cells, so no route leaves the sector except by a step that it was ordered.
#pragma once

#include <algorithm>
#include <vector>

#include "carve/routes.hpp"

namespace spillpoint::terrain {

/// A copy can be read in whole squares of this many rows and columns.
constexpr std::size_t square_side = 8;

/// One thread's scratch space.
template <typename T>
class RouteCopy {
 public:
  using Onward = typename Routes<PlanHeight<T>>::Onward;

  static constexpr std::size_t stride = sector_side + 2;
  // The marks of listed cells and of joints borrow bits that a route has no other use for.
  static constexpr std::uint8_t is_listed = mark::pit;
  static constexpr std::uint8_t is_joint = mark::unknown;

  static Cell cell_at(Spot spot) { return (spot.row + 1) * stride + spot.column + 1; }
  static Spot spot_of(Cell cell) { return spot_at(cell / stride - 1, cell % stride - 1); }

  void copy(const Surface<T>& whole, const Window& sector) {
    size_ = sector.extent();
    heights_.resize((round_up(size_.rows, square_side) + 2) * stride);
    marks_.assign(heights_.size(), mark::missing);
    surface_ = {
        {{marks_.data(), size_.rows + 2, stride}, whole.directions}, heights_.data(), whole.zero};
    const Window inside = {1, 1, size_.rows, size_.columns};
    copy_cells(crop(whole.heights(), sector), crop(surface_.heights(), inside));
    copy_cells(crop(whole.grid, sector), crop(surface_.grid, inside));
    clear_marks();
  }

  [[nodiscard]] Extent size() const { return size_; }
  [[nodiscard]] const Surface<T>& surface() const { return surface_; }

  void lower(std::span<const SpotCut<PlanHeight<T>>> cuts) {
    for (const auto [height, spot] : cuts)
      heights_[cell_at(spot)] = std::min(heights_[cell_at(spot)], static_cast<T>(height));
  }

  /// Appends a cell from which the route goes on in `direction`, to the cell that is listed next.
  void list(Cell cell, unsigned direction) {
    marks_[cell] |= is_listed;
    routes_.steps.emplace_back(spot_of(cell), direction);
    routes_.onward.push_back(Onward::next_in_list);
  }

  /// The route does not go on in the list after the cell that was listed last.
  void break_off(Onward onward) { routes_.onward.back() = onward; }

  void make_joint(Cell cell) { marks_[cell] |= is_joint; }

  /// Returns what was listed, without the heights.
  Routes<PlanHeight<T>> take_routes() {
    for (std::uint32_t place = 0; place < routes_.steps.size(); ++place) {
      const Spot spot = routes_.steps[place].spot();
      if (surface_.has(cell_at(spot), is_joint)) routes_.joints.push_back({spot.cell(), place});
    }
    std::ranges::sort(routes_.joints, {}, &Routes<PlanHeight<T>>::Joint::cell);
    // A copy has no room to spare, unlike the vectors that grew.
    Routes<PlanHeight<T>> routes = routes_;
    routes_ = {};
    return routes;
  }

  void add_heights(Routes<PlanHeight<T>>& routes) const {
    routes.heights.resize(routes.steps.size());
    std::ranges::transform(routes.steps, routes.heights.begin(), [&](SpotStep step) {
      return static_cast<PlanHeight<T>>(heights_[cell_at(step.spot())]);
    });
  }

  /// Forgets which cells were listed, so that routes of another kind can be followed.
  void clear_marks() {
    for (std::uint8_t& marked : marks_) marked &= mark::missing | mark::outlet;
  }

 private:
  Extent size_;
  std::vector<T> heights_;
  std::vector<std::uint8_t> marks_;
  Surface<T> surface_ = {};
  Routes<PlanHeight<T>> routes_;
};

}  // namespace spillpoint::terrain
