#include "terrain/slope.hpp"

#include <array>
#include <cmath>
#include <deque>
#include <vector>

#include "support/steps.hpp"
#include "terrain/flood.hpp"

namespace spillpoint::terrain {
namespace {

/// The length of each step, by row and direction. A step is as long as the step back.
class StepLengths {
 public:
  using Row = std::array<double, 8>;

  StepLengths(const std::vector<CellSize>& sizes, std::size_t stride)
      : rows_(sizes.size()), stride_(stride) {
    for (std::size_t row = 0; row < sizes.size(); ++row) {
      for (unsigned direction = 0; direction < 8; ++direction) {
        const std::size_t next = row + rows_down[direction];
        const CellSize other = sizes[next < sizes.size() ? next : row];
        rows_[row][direction] =
            std::hypot(columns_right[direction] * (sizes[row].width + other.width) / 2,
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

/// Points every cell but the ends at a receiver: came_from(cell) is its steepest way down, or on a
/// flat the shortest way off.
template <typename T>
void find_receivers(const Surface<T>& surface, const StepLengths& lengths, std::uint8_t ends) {
  const T* const z = surface.z;
  std::vector<Cell> flat;
  surface.each_cell([&](Cell cell) {
    if (surface.has(cell, ends)) {
      surface.marks[cell] |= mark::seen;
      return;
    }
    const StepLengths::Row& length = lengths.from(cell);
    double steepest = -1;
    for (unsigned direction = 0; direction < surface.directions; ++direction) {
      const T next = z[cell + surface.steps[direction]];
      if (const double slope = gap(z[cell], next) / length[direction];
          next < z[cell] && slope > steepest) {
        steepest = slope;
        surface.reach(cell, direction ^ 1);
      }
    }
    if (steepest < 0) flat.push_back(cell);
  });

  // The flats' cells beside a way off are all found before any is marked, so the waves are even.
  std::deque<Cell> wave;
  for (const Cell cell : flat) {
    for (unsigned direction = 0; direction < surface.directions; ++direction) {
      const Cell next = cell + surface.steps[direction];
      if (z[next] != z[cell] || !surface.has(next, mark::seen)) continue;
      surface.marks[cell] = (surface.marks[cell] & ~mark::direction) | (direction ^ 1);
      wave.push_back(cell);
      break;
    }
  }
  for (const Cell cell : wave) surface.marks[cell] |= mark::seen;
  for (; !wave.empty(); wave.pop_front()) {
    surface.each_neighbour(wave.front(), [&](Cell next, unsigned direction) {
      if (z[next] != z[wave.front()] || surface.has(next, mark::seen)) return;
      surface.reach(next, direction);
      wave.push_back(next);
    });
  }
}

}  // namespace

/// Dijkstra's search from the outlets, in which a cell's distance is its new height.
template <typename T>
void slope_by_raising(Terrain<T>& terrain) {
  const Surface<T>& surface = terrain.surface();
  const StepLengths lengths(terrain.options().cell_sizes, surface.grid.stride());
  const T* const ground = terrain.snapshot();
  LowestFirst<T> shore;
  surface.clear_marks();
  surface.each_cell([&](Cell cell) {
    if (surface.has(cell, mark::outlet)) shore.push({ground[cell], cell});
  });
  while (!shore.empty()) {
    const CellHeight<T> lowest = shore.top();
    shore.pop();
    if (lowest.height != surface.z[lowest.cell]) continue;  // A lower way to it came since.
    const StepLengths::Row& length = lengths.from(lowest.cell);
    surface.each_neighbour(lowest.cell, [&](Cell next, unsigned direction) {
      const bool seen = surface.has(next, mark::seen);
      if (surface.has(next, mark::outlet) ||
          (seen && surface.z[next] <= std::max(lowest.height, ground[next])))
        return;
      const double drop = terrain.options().min_slope * length[direction];
      if (falls(ground[next], lowest.height, drop)) {
        surface.z[next] = ground[next];
      } else {
        const T height = step_from<T>(lowest.height, Toward::up, drop, terrain.options().nodata);
        if (seen && surface.z[next] <= height) return;
        surface.move(next, height);
      }
      surface.marks[next] |= mark::seen;
      shore.push({surface.z[next], next});
    });
  }
}

/// A cell is taken once all that drain to it have been, so its height is final by then.
template <typename T>
void slope_by_lowering(const Terrain<T>& terrain) {
  constexpr std::uint8_t ends = mark::outlet | mark::pit;
  constexpr std::uint8_t done = UINT8_MAX;
  const Surface<T>& surface = terrain.surface();
  const double slope = terrain.options().min_slope;
  const StepLengths lengths(terrain.options().cell_sizes, surface.grid.stride());
  find_pits(surface);
  find_receivers(surface, lengths, ends);

  std::vector<std::uint8_t> donors(surface.span());
  surface.each_cell([&](Cell cell) {
    if (!surface.has(cell, ends)) ++donors[surface.came_from(cell)];
  });
  surface.each_cell([&](Cell cell) {
    while (donors[cell] == 0 && !surface.has(cell, ends)) {
      const StepLengths::Row& length = lengths.from(cell);
      const Cell receiver = surface.came_from(cell);
      bool has_fall = false;
      for (unsigned direction = 0; direction < surface.directions; ++direction) {
        has_fall |= falls(surface.z[cell], surface.z[cell + surface.steps[direction]],
                          slope * length[direction]);
      }
      if (!has_fall) {
        const double drop = slope * length[(surface.marks[cell] & mark::direction) ^ 1];
        surface.move(receiver,
                     step_from<T>(surface.z[cell], Toward::down, drop, terrain.options().nodata));
      }
      donors[cell] = done;
      --donors[receiver];
      cell = receiver;
    }
  });
}

template void slope_by_raising(Terrain<float>&);
template void slope_by_raising(Terrain<double>&);
template void slope_by_lowering(const Terrain<float>&);
template void slope_by_lowering(const Terrain<double>&);

}  // namespace spillpoint::terrain
