#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "terrain/surface.hpp"

namespace spillpoint::terrain {

/// The length of each step, by row and direction, times a factor. A step is as long as the step
/// back.
class StepLengths {
 public:
  using Row = std::array<double, 8>;

  StepLengths(const std::vector<CellSize>& sizes, std::size_t stride, double factor = 1)
      : rows_(sizes.size()), stride_(stride) {
    for (std::size_t row = 0; row < sizes.size(); ++row) {
      for (unsigned direction = 0; direction < 8; ++direction) {
        const std::size_t next = row + rows_down[direction];
        const CellSize other = sizes[next < sizes.size() ? next : row];
        rows_[row][direction] =
            factor * std::hypot(columns_right[direction] * (sizes[row].width + other.width) / 2,
                                rows_down[direction] * (sizes[row].height + other.height) / 2);
      }
    }
  }

  [[nodiscard]] const Row& from(Cell cell) const {
    return rows_[rows_.size() == 1 ? 0 : cell / stride_];
  }

 private:
  std::vector<Row> rows_;
  std::size_t stride_;
};

}  // namespace spillpoint::terrain
