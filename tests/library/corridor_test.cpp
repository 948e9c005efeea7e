// The vector search that follows a planned way, against Dijkstra's.
#include "carve/corridor.hpp"

#include <set>

#include "internals.hpp"

namespace spillpoint::tests {
namespace {

using terrain::Cell;
using terrain::CorridorSearch;
using terrain::RouteCopy;
namespace mark = terrain::mark;

/// Returns the cells of the way, from its end backward.
template <typename T>
std::vector<Cell> naive_way(const RouteCopy<T>& copy, const CorridorSearch<T>& wanted) {
  const terrain::Surface<T>& surface = copy.surface();
  const auto is_open = [&](Cell cell) {
    const terrain::Spot spot = copy.spot_of(cell);
    return !surface.has(cell, mark::missing) &&
           std::ranges::any_of(wanted.fence, [&](const Window& window) {
             return spot.row - window.top < window.rows &&
                    spot.column - window.left < window.columns;
           });
  };
  std::vector<float> costs(surface.span(), HUGE_VALF);
  std::set<std::pair<float, Cell>> pending;
  const auto reach = [&](Cell cell, float from) {
    const double rise = static_cast<double>(surface.z[cell]) - static_cast<double>(wanted.level);
    const bool is_free = !(rise > 0) || surface.has(cell, copy.is_listed);
    const auto toll = static_cast<float>(is_free ? 0 : std::min<double>(rise, 1e30F));
    costs[cell] = std::nextafter(from + toll, HUGE_VALF);
    pending.emplace(costs[cell], cell);
  };
  const Cell first = copy.cell_at(wanted.first);
  for (reach(first, std::numeric_limits<float>::min()); !pending.empty();) {
    const auto [cost, cell] = pending.extract(pending.begin()).value();
    if (copy.spot_of(cell) == wanted.target || surface.z[cell] < wanted.level ||
        surface.has(cell, mark::outlet | copy.is_listed)) {
      std::vector<Cell> way = {cell};
      while (way.back() != first) {
        const Cell last = way.back();
        way.push_back(last + std::ranges::min(std::span(surface.steps).first(surface.directions),
                                              {}, [&](Cell step) { return costs[last + step]; }));
      }
      return way;
    }
    for (const Cell step : std::span(surface.steps).first(surface.directions)) {
      if (costs[cell + step] == HUGE_VALF && is_open(cell + step)) reach(cell + step, cost);
    }
  }
  return {};
}

/// Keeps each target's scratch space from one search to the next, as a thread does.
template <typename T>
class Corridors {
 public:
  Corridors() {
    for (const Target target : supported_targets())
      all_.push_back(terrain::Corridor<T>::make(target));
  }

  /// Returns the length of the way.
  std::size_t expect_the_naive_way(const RouteCopy<T>& copy, const CorridorSearch<T>& wanted) {
    const std::vector<Cell> naive = naive_way(copy, wanted);
    for (const auto& corridor : all_) {
      std::vector<Cell> found;
      for (Cell next = 0; const terrain::SpotStep step : corridor->search(copy, wanted)) {
        found.push_back(copy.cell_at(step.spot()));
        EXPECT_TRUE(next == 0 || next == found.back());
        next = found.back() + copy.surface().steps[step.direction()];
      }
      EXPECT_EQ(found, naive);
    }
    return naive.size();
  }

 private:
  std::vector<std::unique_ptr<terrain::Corridor<T>>> all_;
};

/// `awkward` holds heights that are scattered over the ground.
template <typename T>
void expect_the_naive_ways(Random random, const std::vector<T>& awkward) {
  Corridors<T> corridors;
  RouteCopy<T> copy;
  std::size_t steps = 0;
  std::size_t dead_ends = 0;
  for (int trial = 0; trial < 200 && !testing::Test::HasFailure(); ++trial) {
    const Extent size = {1 + random() % (trial % 20 == 0 ? 512 : 70),
                         trial % 20 == 1 ? 512 : 1 + random() % 70};
    std::vector<T> heights = random_ground<T>(random, size.rows, size.columns).z;
    std::vector<std::uint8_t> marks(size.cells());
    for (std::size_t cell = 0; cell < marks.size(); ++cell) {
      marks[cell] = heights[cell] >= 126 ? mark::missing : random() % 3000 == 0 ? mark::outlet : 0;
      if (trial % 3 == 0 && random() % 50 == 0) heights[cell] = awkward[random() % awkward.size()];
    }
    const GridView grid(marks.data(), size.rows, size.columns);
    copy.copy({{grid, trial % 4 == 0 ? 4U : 8U}, heights.data(), 0},
              {0, 0, size.rows, size.columns});
    const auto any_spot = [&] {
      const std::size_t cell = random() % size.cells();
      return terrain::spot_at(cell / size.columns, cell % size.columns);
    };
    for (int search = 0; search < 4; ++search) {
      std::vector<Window> fence;
      CorridorSearch<T> wanted = {{}, any_spot(), static_cast<T>(random() % 3), {}};
      if (search % 2 == 0) wanted.target = any_spot();
      for (terrain::Spot spot = wanted.first; fence.size() < 6; spot = any_spot()) {
        fence.push_back(widened({spot.row / 8U * 8, spot.column / 8U * 8, 8, 8}, 8 * (random() % 4),
                                size.rows, size.columns));
      }
      wanted.fence = fence;
      if (search == 3) copy.list(copy.cell_at(any_spot()), 0);
      if (copy.surface().has(copy.cell_at(wanted.first), mark::missing)) continue;
      const std::size_t length = corridors.expect_the_naive_way(copy, wanted);
      steps += length;
      dead_ends += length == 0;
    }
  }
  EXPECT_GT(steps, 2000);
  EXPECT_GT(dead_ends, 20);
}

TEST(Corridor, FindsTheWayOfDijkstrasSearch) {
  expect_the_naive_ways<float>(Random(80), {HUGE_VALF, 3e38F, 1e-40F, 0.3F});
  expect_the_naive_ways<double>(Random(81), {HUGE_VAL, 1e300, 1e-300, 0.3});
  expect_the_naive_ways<std::int16_t>(Random(82), {INT16_MAX});
  expect_the_naive_ways<std::int32_t>(Random(83), {INT32_MAX});
  expect_the_naive_ways<std::int64_t>(Random(84), {std::int64_t{1} << 52});
}

TEST(Corridor, AllTinyTerrainsWhereFourSquaresMeet) {
  Corridors<float> corridors;
  RouteCopy<float> copy;
  const Window all = {0, 0, 10, 10};
  std::vector<float> heights(all.cells());
  std::vector<std::uint8_t> marks(all.cells(), mark::missing);
  for (const unsigned connectivity : {8, 4}) {
    each_sequence<float>({0, 1, 3}, 7, [&](const auto& inner) {
      for (std::size_t i = 0; i < 9; ++i) {
        const std::size_t cell = (7 + i / 3) * 10 + 7 + i % 3;
        marks[cell] = 0;
        heights[cell] = i - 1 < inner.size() ? inner[i - 1] : 0;
      }
      copy.copy({{GridView(marks.data(), 10, 10), connectivity}, heights.data(), 0}, all);
      ASSERT_GE(corridors.expect_the_naive_way(copy, {{&all, 1}, {7, 7}, 0, {{9, 9}}}), 3);
      ASSERT_GE(corridors.expect_the_naive_way(copy, {{&all, 1}, {9, 7}, 0, {{7, 9}}}), 3);
    });
  }
}

}  // namespace
}  // namespace spillpoint::tests
