// The carve's second pass. Each piece of a planned way is cut by an exact search, which is fenced
// into the parcels along it. A piece never leaves its sector, so nothing more is exchanged.
#pragma once

#include <algorithm>
#include <vector>

#include "carve/plan.hpp"

namespace spillpoint::terrain {

/// One thread's scratch space for the pieces of a sector.
template <typename T>
class PieceCutter {
 public:
  using Piece = typename Orders<PlanHeight<T>>::Piece;

  /// Copies the sector, which has had all the cuts of the first pass.
  void copy(const Surface<T>& whole, const Window& sector) {
    size_ = sector.extent();
    corner_ = sector.top * whole.grid.stride() + sector.left;
    whole_stride_ = whole.grid.stride();
    heights_.resize((size_.rows + 2) * stride);
    marks_.assign(heights_.size(), mark::missing);
    surface_ = {
        {{marks_.data(), size_.rows + 2, stride}, whole.directions}, heights_.data(), whole.zero};
    const Window inside = {1, 1, size_.rows, size_.columns};
    copy_cells(crop(whole.heights(), sector), crop(surface_.heights(), inside));
    copy_cells(crop(whole.grid, sector), crop(surface_.grid, inside));
    for (std::uint8_t& marked : marks_) marked &= mark::missing | mark::outlet;
  }

  /// Adds the piece's cuts to `log`, from its first cell onward and at the cells of the whole.
  void cut(const Piece& piece, std::span<const Spot> waypoints, std::vector<Lowering<T>>& log) {
    fence_.clear();
    for (const Spot waypoint : waypoints) {
      // An earlier way, at which this one ends, may pass its waypoint at some distance.
      const std::size_t margin = fence_.empty() && !piece.has_target ? 2 * leeway : leeway;
      fence_.push_back(
          widened({waypoint.row / parcel_side * parcel_side,
                   waypoint.column / parcel_side * parcel_side, parcel_side, parcel_side},
                  margin, size_.rows, size_.columns));
    }
    std::optional<Cell> end = search(piece);
    if (!end) {
      // That way ended sooner than planned, but its first cell is in this sector.
      fence_.assign(1, {0, 0, size_.rows, size_.columns});
      end = search(piece);
    }
    const auto level = static_cast<T>(piece.level);
    const std::size_t logged = log.size();
    for (Cell cell = end.value();; cell = surface_.came_from(cell)) {
      if (surface_.z[cell] > level) {
        log.push_back({corner_ + (cell / stride - 1) * whole_stride_ + cell % stride - 1,
                       surface_.direction_to(cell), surface_.z[cell], level});
        surface_.move(cell, level);
      }
      surface_.marks[cell] |= on_a_piece;
      if (cell == cell_at(piece.first)) break;
    }
    std::reverse(log.begin() + logged, log.end());
  }

 private:
  /// How many cells a piece may stray from the parcels of its waypoints.
  static constexpr std::size_t leeway = 8;
  static constexpr std::size_t stride = sector_side + 2;
  // These borrow the bits of marks that have no use here.
  static constexpr std::uint8_t is_free = mark::seen;
  static constexpr std::uint8_t on_a_piece = mark::pit;

  struct Way {
    std::uint32_t end;
    float cost;
  };

  static Cell cell_at(Spot spot) { return (spot.row + 1) * stride + spot.column + 1; }

  template <typename Change>
  void change_fenced_marks(Change change) {
    for (const Window& window : fence_) {
      for (std::size_t row = window.top + 1; row <= window.top + window.rows; ++row) {
        std::uint8_t* const marks = &marks_[row * stride + window.left + 1];
        std::transform(marks, marks + window.columns, marks, change);
      }
    }
  }

  /// Returns the piece's last cell. Costs sit on cells, so no cell is queued twice.
  std::optional<Cell> search(const Piece& piece) {
    change_fenced_marks([](std::uint8_t marked) -> std::uint8_t {
      return marked | ((marked & mark::missing) == 0 ? is_free : 0);
    });
    const auto level = static_cast<T>(piece.level);
    const Cell target = piece.has_target ? cell_at(piece.target) : 0;
    queue_.clear();
    const auto reach = [&](Cell cell, unsigned direction, float cost) {
      marks_[cell] = (marks_[cell] & ~(is_free | mark::direction)) | direction;
      const T height = heights_[cell];
      queue_.push({static_cast<std::uint32_t>(cell),
                   height > level ? add_cost(cost, rise(level, height)) : cost});
    };
    reach(cell_at(piece.first), piece.direction, 0);
    std::optional<Cell> end;
    while (!queue_.empty()) {
      const auto [cell, cost] = queue_.pop();
      if (cell == target || heights_[cell] < level ||
          surface_.has(cell, mark::outlet | on_a_piece)) {
        end = cell;
        break;
      }
      unsigned free = 0;
      for (unsigned direction = 8; direction-- > 0;)
        free = 2 * free + surface_.has(cell + surface_.steps[direction], is_free);
      for (free &= (1U << surface_.directions) - 1; free != 0; free &= free - 1) {
        const unsigned direction = std::countr_zero(free);
        reach(cell + surface_.steps[direction], direction, cost);
      }
    }
    change_fenced_marks([](std::uint8_t marked) -> std::uint8_t { return marked & ~is_free; });
    return end;
  }

  Extent size_;
  Cell corner_ = 0;
  std::size_t whole_stride_ = 0;
  std::vector<T> heights_;
  std::vector<std::uint8_t> marks_;
  Surface<T> surface_ = {};
  std::vector<Window> fence_;
  CostQueue<Way> queue_;
};

}  // namespace spillpoint::terrain
