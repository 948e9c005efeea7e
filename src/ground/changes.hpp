// Adding up what a verb changed, in stored values. No sum depends on the threads, or on how the
// terrain was cut into blocks.
#pragma once

#include "ground/ground.hpp"
#include "support/likely_nodata.hpp"
#include "support/sums.hpp"

namespace spillpoint::terrain {

/// The changes in one direction.
struct Changes {
  std::uint64_t cells = 0;
  Value max = 0;
  ExactSum integer_sum = 0;
  Total float_sum;
  Total sum_by_area;

  /// Adds `count` changes, which come to `sum`, on cells of one area.
  template <typename Sum>
  void add(std::uint64_t count, Sum sum, Value largest, double cell_area) {
    cells += count;
    max = std::max(max, largest);
    if constexpr (std::is_floating_point_v<Sum>) {
      float_sum += sum;
    } else {
      integer_sum += sum;
    }
    sum_by_area += static_cast<double>(sum) * cell_area;
  }

  /// Adds the cells of a tile that differ in either direction, a row at a time and in vectors.
  /// `shapes` begins at the tile's first row.
  void add_tile(ConstCells before, ConstCells after, std::span<const CellShape> shapes,
                Target target);

  Changes& operator+=(const Changes& other);
};

struct Movement {
  Changes raised;
  Changes lowered;

  template <typename T>
  void add(T before, T after, bool is_downward, double cell_area) {
    if (const Gap<T> change = gap(before, after); change > 0)
      ((after > before) != is_downward ? raised : lowered).add(1, change, change, cell_area);
  }

  /// Adds every cell that differs.
  void add_all(const Ground& before, ConstCells after, std::span<const CellShape> shapes);
};

/// What a ground holds.
struct Census {
  std::uint64_t valid = 0;
  std::uint64_t sinks = 0;  // Those on valid cells.
  LikelyNodata likely_nodata;

  void count_tile(const Ground& tile);
  /// Shows the tile's valid cells to `likely_nodata`.
  void watch_tile(const Ground& tile);

  Census& operator+=(const Census& other);
};

/// Writes the stored values of a strip, and how far `after` is above them. Both are NaN at missing
/// cells.
void read_changes(const Ground& strip, ConstCells after, double* heights, double* changes);

}  // namespace spillpoint::terrain
