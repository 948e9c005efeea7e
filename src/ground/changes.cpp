#include "ground/changes.hpp"

#include <mutex>

#include "support/threads.hpp"

namespace spillpoint::terrain {

Changes& Changes::operator+=(const Changes& other) {
  cells += other.cells;
  max = std::max(max, other.max);
  integer_sum += other.integer_sum;
  float_sum += other.float_sum;
  sum_by_area += other.sum_by_area;
  return *this;
}

void Census::count_tile(const Ground& tile) {
  valid += tile.cells.extent().cells();
  for (std::size_t row = 0; row < tile.cells.rows; ++row) {
    const auto flags = tile.missing_in_row(row);
    std::uint16_t missing = 0;
    for (const std::uint8_t flag : flags) missing += flag;
    valid -= missing;
    for (std::size_t i = 0; i < tile.sinks.columns(); ++i)
      sinks += (tile.sinks(row, i) != 0) > flags[i];
  }
}

Census& Census::operator+=(const Census& other) {
  valid += other.valid;
  sinks += other.sinks;
  likely_nodata += other.likely_nodata;
  return *this;
}

void Movement::add_all(const Ground& before, ConstCells after, std::span<const CellShape> shapes) {
  const Tiling tiles = before.tiles();
  std::mutex mutex;
  run_jobs(worker_count(before.options.threads, tiles.size()), tiles.size(),
           [&](unsigned, std::size_t index) {
             // Each direction is added by itself, from a copy of the tile that has moved only that
             // way.
             const Window tile = tiles[index];
             const ConstCells given = before.cells.part(tile);
             Arena arena;
             const Cells moved = take_cells(arena, after.type, tile.extent());
             for (const bool grows : {true, false}) {
               with_cell_type(after.type, [&]<typename T>(T) {
                 for (std::size_t row = 0; row < tile.rows; ++row) {
                   const T* const old_cells = given.as<const T>().row(row).data();
                   const T* const new_cells = after.part(tile).as<const T>().row(row).data();
                   T* const cells = moved.as<T>().row(row).data();
                   for (std::size_t i = 0; i < tile.columns; ++i)
                     cells[i] =
                         (new_cells[i] > old_cells[i]) == grows ? new_cells[i] : old_cells[i];
                 }
               });
               Changes changes;
               changes.add_tile(given, moved, shapes.subspan(tile.top), before.options.target);
               const std::lock_guard lock(mutex);
               (grows != before.options.is_downward() ? raised : lowered) += changes;
             }
           });
}

void read_changes(const Ground& strip, ConstCells after, double* heights, double* changes) {
  with_cell_type(after.type, [&, is_downward = strip.options.is_downward()]<typename T>(T) {
    const T* const old_cells = strip.cells.as<const T>().data();
    const T* const new_cells = after.as<const T>().data();
    for (std::size_t i = 0; i < after.columns; ++i) {
      const auto depth = static_cast<double>(gap(old_cells[i], new_cells[i]));
      heights[i] = static_cast<double>(old_cells[i]);
      changes[i] = depth == 0 || (new_cells[i] > old_cells[i]) != is_downward ? depth : -depth;
    }
  });
  each_flag(strip.missing_in_row(0), [&](std::size_t i) {
    heights[i] = changes[i] = std::numeric_limits<double>::quiet_NaN();
  });
}

}  // namespace spillpoint::terrain
