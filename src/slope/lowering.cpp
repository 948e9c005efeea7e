// Gives a carved surface its slope. Every cell gets one receiver, and the cells are then taken in
// the order of that tree, each lowering its receiver if it has no fall. Linear time. The ordering
// is that of Braun and Willett 2013.
#include <deque>
#include <vector>

#include "ground/pits.hpp"
#include "ground/surface.hpp"
#include "slope/slope.hpp"
#include "support/steps.hpp"

namespace spillpoint::terrain {
namespace {

/// Points every cell but the ends at a receiver: came_from(cell) is its steepest way down, or on a
/// flat the shortest way off. A barrier cannot be given a fall, so ways over a flat go round it if
/// they can.
template <typename T>
void find_receivers(const Surface<T>& surface, const StepLengths& lengths, std::uint8_t ends,
                    const std::uint8_t* barriers) {
  const T* const z = surface.z;
  const auto is_barrier = [&](Cell cell) { return barriers != nullptr && barriers[cell] != 0; };
  std::vector<Cell> flat;
  surface.each_cell([&](Cell cell) {
    if (surface.has(cell, ends)) {
      surface.marks[cell] |= mark::seen;
      return;
    }
    const StepLengths::Row& length = lengths.from(cell);
    double steepest = -1;
    for (unsigned direction = 0; direction < surface.directions; ++direction) {
      const T next = z[surface.neighbour(cell, direction)];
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
  std::deque<Cell> put_off;
  for (const Cell cell : flat) {
    for (unsigned direction = 0; direction < surface.directions; ++direction) {
      const Cell next = surface.neighbour(cell, direction);
      if (z[next] != z[cell] || !surface.has(next, mark::seen)) continue;
      if (is_barrier(next)) {
        put_off.push_back(next);
        continue;
      }
      surface.marks[cell] = (surface.marks[cell] & ~mark::direction) | (direction ^ 1);
      wave.push_back(cell);
      break;
    }
  }
  for (const Cell cell : wave) surface.marks[cell] |= mark::seen;
  while (!wave.empty() || !put_off.empty()) {
    std::deque<Cell>& queue = wave.empty() ? put_off : wave;
    const Cell cell = queue.front();
    queue.pop_front();
    if (&queue == &wave && is_barrier(cell)) {
      put_off.push_back(cell);
      continue;
    }
    surface.each_neighbour(cell, [&](Cell next, unsigned direction) {
      if (z[next] != z[cell] || surface.has(next, mark::seen)) return;
      surface.reach(next, direction);
      wave.push_back(next);
    });
  }
}

}  // namespace

/// A cell is taken once all that drain to it have been, so its height is final by then.
template <typename T>
void slope_by_lowering(const Workspace& work, std::vector<Lowering<T>>* log) {
  constexpr std::uint8_t ends = mark::outlet | mark::pit;
  constexpr std::uint8_t done = UINT8_MAX;
  const Surface<T> surface = work.surface<T>();
  const std::vector<T> nodata = work.nodata<T>();
  const double slope = work.options().min_slope;
  const StepLengths lengths = work.step_lengths(1);
  find_pits(surface);
  const std::uint8_t* const barriers = work.barriers();
  find_receivers(surface, lengths, ends, barriers);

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
        has_fall |= falls(surface.z[cell], surface.z[surface.neighbour(cell, direction)],
                          slope * length[direction]);
      }
      if (!has_fall && (barriers == nullptr || barriers[receiver] == 0)) {
        const unsigned direction = surface.direction_to(cell) ^ 1;
        const T height =
            step_from<T>(surface.z[cell], Toward::down, slope * length[direction], nodata);
        if (log != nullptr) log->push_back({receiver, direction, surface.z[receiver], height});
        surface.move(receiver, height);
      }
      donors[cell] = done;
      --donors[receiver];
      cell = receiver;
    }
  });
}

template void slope_by_lowering(const Workspace&, std::vector<Lowering<float>>*);
template void slope_by_lowering(const Workspace&, std::vector<Lowering<double>>*);

}  // namespace spillpoint::terrain
