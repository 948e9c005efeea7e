// Terrains for tests, and the naive fill that the real one is held against.
#pragma once

#include <algorithm>
#include <queue>
#include <utility>

#include "spillpoint/terrain.hpp"
#include "support.hpp"

namespace spillpoint::tests {

template <typename T>
struct Ground {
  std::size_t rows;
  std::size_t columns;
  std::vector<T> z;
  TerrainOptions<T> rules = {};
  std::vector<std::uint8_t> hidden = {};
  std::vector<std::uint8_t> sinks = {};
  std::vector<bool> walls = {};  // The missing cells that let no water out, if the rules make any.

  [[nodiscard]] GridView<const T> view() const { return {z.data(), rows, columns}; }
  [[nodiscard]] GridView<T> view(std::vector<T>& cells) const {
    return {cells.data(), rows, columns};
  }

  [[nodiscard]] TerrainOptions<T> options(unsigned threads = 1) const {
    TerrainOptions<T> all = rules;
    all.threads = threads;
    if (!hidden.empty()) all.missing = {hidden.data(), rows, columns};
    if (!sinks.empty()) all.sinks = {sinks.data(), rows, columns};
    return all;
  }

  [[nodiscard]] Ground with(std::vector<T> heights) const {
    return {rows, columns, std::move(heights), rules, hidden, sinks, walls};
  }

  [[nodiscard]] bool missing(std::size_t cell) const {
    return std::isnan(z[cell]) || std::ranges::count(rules.nodata, z[cell]) > 0 ||
           (!hidden.empty() && hidden[cell] != 0);
  }

  [[nodiscard]] bool above(T one, T other) const {
    return rules.depths ? one < other : one > other;
  }

  /// Calls `visit` with each valid neighbour, and returns whether the cell is an outlet.
  template <typename Visit>
  bool each_neighbour(std::size_t cell, Visit visit) const {  // NOLINT(modernize-use-nodiscard)
    bool outlet = !sinks.empty() && sinks[cell] != 0;
    for (const int down : {-1, 0, 1}) {
      for (const int right : {-1, 0, 1}) {
        if ((down == 0 && right == 0) || (rules.connectivity == 4 && down * right != 0)) continue;
        const std::size_t row = cell / columns + down;
        const std::size_t column =
            rules.wrap ? (cell + columns + right) % columns : cell % columns + right;
        if (row >= rows || column >= columns) {
          outlet |= !rules.only_sinks;
        } else if (missing(row * columns + column)) {
          outlet |= walls.empty() || !walls[row * columns + column];
        } else {
          visit(row * columns + column);
        }
      }
    }
    return outlet;
  }

  [[nodiscard]] bool is_outlet(std::size_t cell) const {
    return !missing(cell) && each_neighbour(cell, [](std::size_t) {});
  }
};

/// Floods inward from the outlets, lowest cell first.
template <typename T>
std::vector<T> naive_fill(const Ground<T>& ground) {
  std::vector<T> level = ground.z;
  const auto later = [&](std::size_t one, std::size_t other) {
    return ground.above(level[one], level[other]);
  };
  std::priority_queue<std::size_t, std::vector<std::size_t>, decltype(later)> queue(later);
  std::vector<bool> seen(level.size());
  for (std::size_t cell = 0; cell < level.size(); ++cell) {
    seen[cell] = ground.is_outlet(cell);
    if (seen[cell]) queue.push(cell);
  }
  while (!queue.empty()) {
    const std::size_t cell = queue.top();
    queue.pop();
    ground.each_neighbour(cell, [&](std::size_t next) {
      if (seen[next]) return;
      seen[next] = true;
      if (ground.above(level[cell], level[next])) level[next] = as_moved(level[cell]);
      queue.push(next);
    });
  }
  return level;
}

template <typename T>
long double distance(T one, T other) {
  return std::abs(static_cast<long double>(one) - static_cast<long double>(other));
}

/// Whether no outlet, and nothing lower, lies within a climb of `depth`. Of equal pits that meet,
/// the first counts as lower, and so only its first cell is deep. With a depth of 0 that finds all
/// pits.
template <typename T>
bool is_deep(const Ground<T>& ground, std::size_t start, double depth) {
  if (ground.missing(start)) return false;
  std::vector<std::size_t> reached = {start};
  std::vector<bool> seen(ground.z.size());
  seen[start] = true;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const std::size_t cell = reached[i];
    if (ground.above(ground.z[start], ground.z[cell]) ||
        (ground.z[cell] == ground.z[start] && cell < start))
      return false;
    const bool outlet = ground.each_neighbour(cell, [&](std::size_t next) {
      const bool too_high = ground.above(ground.z[next], ground.z[start]) &&
                            distance(ground.z[next], ground.z[start]) > depth;
      if (!seen[next] && !too_high) reached.push_back(next);
      seen[next] = true;
    });
    if (outlet) return false;
  }
  return true;
}

/// The ground with every cell of its deep pits as a sink.
template <typename T>
Ground<T> with_deep_pits_as_sinks(const Ground<T>& ground, double depth) {
  Ground<T> open = ground;
  open.sinks.resize(ground.z.size());
  for (std::size_t start = 0; start < ground.z.size(); ++start) {
    if (!is_deep(ground, start, depth)) continue;
    for (std::vector<std::size_t> patch = {start}; !patch.empty();) {
      const std::size_t cell = patch.back();
      patch.pop_back();
      if (ground.z[cell] != ground.z[start] || std::exchange(open.sinks[cell], 1) != 0) continue;
      ground.each_neighbour(cell, [&](std::size_t next) { patch.push_back(next); });
    }
  }
  return open;
}

/// Gives the rules walls, for holes alone or for all but the sinks.
template <typename T>
void add_walls(Ground<T>& ground, Random& random) {
  ground.rules.holes = Holes::wall;
  for (T& height : ground.z) height = random() % 5 == 0 ? T{127} : height;
  const std::size_t sink = random() % ground.z.size();
  if (random() % 2 == 0 || ground.missing(sink)) return;
  ground.rules.only_sinks = true;
  ground.sinks.resize(ground.z.size());
  ground.sinks[sink] = 1;
}

/// The twin's view of walls: they are marked, and so is the ground that they cut off, as missing.
template <typename T>
Ground<T> with_walls_marked(Ground<T> ground) {
  const std::size_t size = ground.z.size();
  // The cells that `land` joins to one of its outlets.
  const auto reach = [&](const Ground<T>& land) {
    std::vector<bool> reached(size);
    std::vector<std::size_t> pending;
    for (std::size_t cell = 0; cell < size; ++cell) {
      if (land.is_outlet(cell)) pending.push_back(cell);
    }
    while (!pending.empty()) {
      const std::size_t cell = pending.back();
      pending.pop_back();
      if (!reached[cell])
        land.each_neighbour(cell, [&](std::size_t next) { pending.push_back(next); });
      reached[cell] = true;
    }
    return reached;
  };
  Ground<T> gaps = {ground.rows, ground.columns, std::vector<T>(size)};
  gaps.rules = {.connectivity = ground.rules.connectivity,
                .only_sinks = ground.rules.only_sinks,
                .wrap = ground.rules.wrap};
  gaps.walls.assign(size, true);
  for (std::size_t cell = 0; cell < size; ++cell) gaps.hidden.push_back(!ground.missing(cell));
  ground.walls = reach(gaps);
  ground.walls.flip();
  const std::vector<bool> drained = reach(ground);
  ground.hidden.resize(size);
  for (std::size_t cell = 0; cell < size; ++cell) ground.hidden[cell] = !drained[cell];
  return ground;
}

template <typename T>
std::vector<T> filled(const Ground<T>& ground, unsigned threads = 1) {
  std::vector<T> result(ground.z.size());
  fill(ground.view(), ground.view(result), ground.options(threads));
  return result;
}

template <typename T>
std::vector<T> carved(const Ground<T>& ground, unsigned threads = 1) {
  std::vector<T> result(ground.z.size());
  carve(ground.view(), ground.view(result), ground.options(threads));
  return result;
}

/// Waves, noise and many ties, in heights from 0 to about 100. Some have missing cells: scattered
/// nodata, a sea, or a mask. Some have sinks, or four neighbours.
template <typename T>
Ground<T> random_ground(Random& random, std::size_t rows, std::size_t columns) {
  Ground<T> ground{rows, columns, std::vector<T>(rows * columns)};
  const auto one_of = [&](std::initializer_list<int> values) {
    return values.begin()[random() % values.size()];
  };
  const double wave = one_of({0, 3, 20});
  const double length = one_of({2, 9, 50});
  const int noise = one_of({1, 2, 3, 20});
  const int holes_in = one_of({0, 0, 10, 5000});
  const int sea = one_of({0, 0, 0, 8});
  ground.rules.nodata = {127, 126};
  ground.rules.depths = random() % 4 == 0;
  if (random() % 3 == 0) ground.rules.connectivity = 4;
  ground.rules.wrap = columns >= 3 && random() % 4 == 0;
  if (random() % 4 == 0) ground.sinks.resize(ground.z.size());
  for (std::uint8_t& sink : ground.sinks) sink = random() % 150 == 0 ? 7 : 0;
  if (random() % 4 == 0) ground.hidden.resize(ground.z.size());
  for (std::size_t row = 0, cell = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column, ++cell) {
      const double y = static_cast<double>(row) / length;
      const double x = static_cast<double>(column) / length;
      const int height =
          static_cast<int>(wave * (2 + std::sin(x + std::sin(y)) + std::cos(y)) + random() % noise);
      const bool missing = height < sea || (holes_in > 0 && random() % holes_in == 0);
      ground.z[cell] =
          static_cast<T>(missing && ground.hidden.empty() ? 126 + random() % 2 : height);
      if (!ground.hidden.empty()) ground.hidden[cell] = missing;
    }
  }
  return ground;
}

/// One corridor that winds to the middle, and falls all the way.
inline Ground<float> spiral(std::size_t size) {
  Ground<float> ground{size, size, {}};
  Random random(size);
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t column = 0; column < size; ++column) {
      const std::size_t ring = std::min({row, column, size - 1 - row, size - 1 - column});
      const bool wall = (ring % 2 == 0) != (row == column + 1 && column == ring);
      ground.z.push_back(static_cast<float>(wall ? 9000 : 5000 - ring + random() % 10));
    }
  }
  return ground;
}

using TerrainHeights =
    testing::Types<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                   std::uint32_t, std::int64_t, std::uint64_t, float, double>;

}  // namespace spillpoint::tests
