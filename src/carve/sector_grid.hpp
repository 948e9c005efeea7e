// The sectors of a terrain, and the steps that lead from one to the next.
#pragma once

#include <bit>
#include <optional>

#include "carve/spot.hpp"

namespace spillpoint::terrain {

class SectorGrid : public Tiling {
 public:
  SectorGrid(Extent terrain, bool wraps)
      : Tiling(terrain, {sector_side, sector_side}),
        terrain_(terrain),
        across_(across()),
        wraps_(wraps) {}

  /// The row and column are counted from the first cell of `sector`. Returns nothing beyond the
  /// terrain's edge.
  [[nodiscard]] std::optional<SectorSpot> locate(const Window& sector, int row, int column) const {
    const std::size_t down = sector.top + row;
    std::size_t right = sector.left + column;
    if (wraps_) right = (right + round_up(sector_halo, terrain_.columns)) % terrain_.columns;
    if (down >= terrain_.rows || right >= terrain_.columns) return std::nullopt;
    return SectorSpot{down / sector_side * across_ + right / sector_side,
                      spot_at(down % sector_side, right % sector_side)};
  }

  [[nodiscard]] std::optional<SectorSpot> beyond(const Window& sector, SpotStep step) const {
    return locate(sector, step.spot().row + rows_down[step.direction()],
                  step.spot().column + columns_right[step.direction()]);
  }

  /// Calls `visit(place, step, beyond, facing)` for each step across the seams of a sector, in the
  /// `directions` whose bits are set. `place` and `facing` count the two cells along their rims, as
  /// each_rim_cell does.
  template <typename Visit>
  void each_step_out(std::size_t index, unsigned directions, Visit visit) const {
    const Window sector = (*this)[index];
    std::size_t place = 0;
    Window next = sector;
    std::size_t next_index = index;
    each_rim_cell(sector.extent(), [&](std::size_t row, std::size_t column) {
      // These are the directions that lead up, down, left and right, as bits.
      unsigned outward = (row == 0 ? 0xA8 : 0) | (row + 1 == sector.rows ? 0x54 : 0) |
                         (column == 0 ? 0x62 : 0) | (column + 1 == sector.columns ? 0x91 : 0);
      for (outward &= directions; outward != 0; outward &= outward - 1) {
        const SpotStep step(spot_at(row, column), std::countr_zero(outward));
        const std::optional<SectorSpot> end = beyond(sector, step);
        if (!end) continue;
        if (end->sector != next_index) next = (*this)[next_index = end->sector];
        visit(place, step, *end, rim_index(next.extent(), end->spot.row, end->spot.column));
      }
      ++place;
    });
  }

 private:
  Extent terrain_;
  std::size_t across_;
  bool wraps_;
};

}  // namespace spillpoint::terrain
