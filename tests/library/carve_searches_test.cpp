// The searches and the plan that carve a large terrain, on ground that is made to be hard for them.
#include <numeric>

#include "carve/notches.hpp"
#include "carves.hpp"
#include "ground/pits.hpp"

namespace spillpoint::tests {
namespace {

TEST(Carve, LargeBasinsDrainAlongPlannedWays) {
  for (const unsigned connectivity : {8, 4}) {
    Random random(16);
    Ground<float> ground{1100, 1500, {}, {.connectivity = connectivity}};
    for (std::size_t cell = 0; cell < ground.rows * ground.columns; ++cell) {
      const std::size_t row = cell / ground.columns;
      const double y = static_cast<double>(row) / 70;
      const double x = static_cast<double>(cell % ground.columns) / 70;
      const double roughness = static_cast<double>(random() % 100) / 100;
      ground.z.push_back(static_cast<float>(20 * (std::sin(x) + std::sin(y)) + x + roughness));
    }
    expect_a_plain_carve(ground);
  }
}

TEST(Carve, ThePlanIsTheSameOnAnyThreads) {
  Random random(20);
  // Few heights make many ways at one level, which end on each other.
  for (const unsigned heights : {40, 100000}) {
    Ground<float> ground{530, 1040, std::vector<float>(530 * 1040)};
    for (float& height : ground.z) height = static_cast<float>(random() % heights);
    // With the lower effort the budget runs out midway, and the tree takes over.
    for (const unsigned effort : {1U, terrain::usual_effort}) {
      std::vector<float> found;
      carve_with_effort(ground, effort, found, 4);
      EXPECT_TRUE(same_bits(found, carved_with_effort(ground, effort)));
    }
  }
}

/// A wide basin behind walls of 100. The eastern wall begins at column 500, and is 200 cells thick.
Ground<double> walled_basin(unsigned connectivity) {
  constexpr std::size_t size = 700;
  Ground<double> ground{
      size, size, std::vector(size * size, 100.0), {.connectivity = connectivity}};
  const GridView<double> z = ground.view(ground.z);
  for (std::size_t row = 3; row + 3 < size; ++row) {
    for (std::size_t column = 3; column < 500; ++column)
      z(row, column) = 1e-6 * std::hypot(distance<double>(row, 350), distance<double>(column, 250));
  }
  return ground;
}

void expect_to_cut_less(const Ground<double>& ground, double limit) {
  const std::vector<double> result = carved_with_effort(ground, terrain::usual_effort);
  EXPECT_TRUE(all_drains(ground, result));
  EXPECT_LT(std::transform_reduce(ground.z.begin(), ground.z.end(), result.begin(), 0.0,
                                  std::plus(), std::minus()),
            limit);
}

/// The cheapest way out of the basin is a gorge along `row_at(column)`.
void expect_to_follow_gorge(const std::function<double(double)>& row_at, unsigned connectivity) {
  Ground<double> ground = walled_basin(connectivity);
  const GridView<double> z = ground.view(ground.z);
  double gorge = 0;
  for (std::size_t i = 0; i < 200; ++i) {
    const auto x = static_cast<double>(i);
    const auto [top, bottom] = std::minmax({std::lround(row_at(x)), std::lround(row_at(x + 1))});
    for (long row = top; row <= bottom; ++row) gorge += z(row, 500 + i) = 0.01;
  }
  expect_to_cut_less(ground, gorge + 0.3);
}

TEST(Carve, ALargeBasinFindsANarrowGorge) {
  expect_to_follow_gorge([](double) { return 350; }, 8);
  expect_to_follow_gorge([](double x) { return 403 + x; }, 8);
  expect_to_follow_gorge([](double x) { return 650 - 3 * x; }, 4);
  expect_to_follow_gorge([](double x) { return 500 + 30 * std::sin(x / 4); }, 8);
}

TEST(Carve, ALargeBasinFindsItsWayThroughAMaze) {
  Random random(1);
  for (int trial = 0; trial < 4; ++trial) {
    Ground<double> ground = walled_basin(trial % 2 == 0 ? 8 : 4);
    const GridView<double> z = ground.view(ground.z);
    // A walk that backs out of dead ends digs passages of one cell, between walls of one cell. All
    // of them together cost less than one cell of wall.
    constexpr double floor = 0.002;
    z(100, 500) = z(500, 699) = floor;
    for (std::vector<std::array<std::size_t, 2>> walk = {{100, 500}}; !walk.empty();) {
      const auto [row, column] = walk.back();
      std::vector<std::array<std::size_t, 2>> onward = {
          {row - 2, column}, {row + 2, column}, {row, column - 2}, {row, column + 2}};
      std::erase_if(onward, [&](const auto& next) {
        return next[0] < 100 || next[0] > 500 || next[1] < 502 || next[1] > 698 ||
               z(next[0], next[1]) == floor;
      });
      if (onward.empty()) {
        walk.pop_back();
        continue;
      }
      const auto next = walk.emplace_back(onward[random() % onward.size()]);
      z(next[0], next[1]) = z((row + next[0]) / 2, (column + next[1]) / 2) = floor;
    }
    expect_to_cut_less(ground, 99);
  }
}

TEST(Carve, FindsTheWayThatTheSketchOverprices) {
  Ground<double> ground = walled_basin(8);
  const GridView<double> z = ground.view(ground.z);
  for (std::size_t column = 500; column < 700; ++column) z(100, column) = z(351, column) = 0.01;
  z(100, 550) = 30;
  // The second gorge gets round its dam by one cell of a parcel, whose waypoint lies far from
  // there.
  z(351, 600) = 100;
  for (std::size_t row = 352; row < 368; ++row) std::fill_n(&z(row, 592), 16, 1.5);
  z(352, 600) = 1;
  std::fill_n(&z(367, 607), 93, 0.3);
  expect_to_cut_less(ground, 3.1);
  ground.rules.max_cells = 1'000'000;
  expect_to_cut_less(ground, 3.1);
}

TEST(Carve, EveryTargetAndTypeCutsAlike) {
  Random random(18);
  for (int trial = 0; trial < 6; ++trial) {
    const auto ground = random_ground<float>(random, 60 + 100 * trial, 600);
    const std::vector<float> wanted = carved_with_effort(ground, terrain::usual_effort);
    terrain::Options options = inner_options(ground);
    const auto expect_same_as = [&]<typename T>(T) {
      std::vector<T> cells(ground.z.begin(), ground.z.end());
      terrain::Ground inner = inner_ground(ground, options);
      const GridView view(cells.data(), ground.rows, ground.columns);
      inner.cells = view;
      run_in_memory(Action::carve, inner, view, terrain::Detail::none);
      EXPECT_TRUE(std::ranges::equal(cells, wanted)) << trial;
    };
    for (const Target target : supported_targets()) {
      options.target = target;
      expect_same_as(float{});
      expect_same_as(std::int16_t{});
      expect_same_as(std::int64_t{});
    }
  }
}

template <typename T>
void expect_the_naive_pits(Random random) {
  for (int trial = 0; trial < 150; ++trial) {
    const auto ground = random_ground<T>(random, 1 + random() % 6, 1 + trial);
    std::vector<std::size_t> wanted;
    for (std::size_t cell = 0; cell < ground.z.size(); ++cell) {
      if (is_deep(ground, cell, 0)) wanted.push_back(cell);
    }
    std::vector<T> cells = ground.z;
    const terrain::Options options = inner_options(ground);
    const terrain::ClosedCells no_walls;
    const terrain::Workspace work(inner_ground(ground, options), ground.view(cells), no_walls);
    for (const Target target : supported_targets()) {
      ASSERT_TRUE(std::ranges::equal(find_pits(work.surface<T>(), target), wanted, {},
                                     &terrain::CellHeight<T>::cell))
          << trial;
    }
  }
}

TEST(Carve, EveryTargetFindsThePitsAtEveryWidth) {
  expect_the_naive_pits<std::int16_t>(Random(21));
  expect_the_naive_pits<float>(Random(22));
  expect_the_naive_pits<std::int64_t>(Random(23));
}

/// Cuts the notches in `ground` itself, and returns the pits that are left.
template <typename T>
std::vector<std::size_t> cut_naive_notches(Ground<T>& ground, std::vector<std::size_t> pits) {
  // Of equally low neighbours, it takes the one in the first direction.
  const auto lowest_beside = [&](std::size_t cell) {
    std::vector<std::size_t> around;
    for (unsigned i = 0; i < ground.rules.connectivity; ++i)
      around.push_back(cell + terrain::rows_down[i] * ground.columns + terrain::columns_right[i]);
    return std::ranges::min(around, {}, [&](std::size_t next) { return ground.z[next]; });
  };
  std::erase_if(pits, [&](std::size_t pit) {
    const std::size_t notch = lowest_beside(pit);
    if (ground.z[notch] <= ground.z[pit]) return ground.z[notch] < ground.z[pit];
    const bool is_outlet = ground.each_neighbour(notch, [](std::size_t) {});
    if (is_outlet || ground.z[lowest_beside(notch)] >= ground.z[pit]) return false;
    ground.z[notch] = ground.z[pit];
    return true;
  });
  return pits;
}

/// Returns how many there are.
template <typename T>
std::size_t expect_the_naive_notches(Ground<T> ground) {
  ground.rules.depths = ground.rules.wrap = false;  // A sector's copy has neither.
  std::vector<T> cells = ground.z;
  std::vector<T> replayed = ground.z;
  const terrain::Options options = inner_options(ground);
  const terrain::ClosedCells no_walls;
  const terrain::Workspace work(inner_ground(ground, options), ground.view(cells), no_walls);
  const terrain::Surface<T> surface = work.surface<T>();
  auto pits = find_pits(surface);
  std::vector<std::size_t> all(pits.size());
  std::ranges::transform(pits, all.begin(), &terrain::CellHeight<T>::cell);
  std::vector<terrain::Lowering<T>> log;
  cut_notches(surface, pits, log);

  const std::vector<std::size_t> left = cut_naive_notches(ground, all);
  EXPECT_TRUE(std::ranges::equal(pits, left, {}, &terrain::CellHeight<T>::cell));
  EXPECT_EQ(cells, ground.z);
  for (const std::size_t pit : all)
    EXPECT_EQ(surface.has(pit, terrain::mark::pit), std::ranges::binary_search(left, pit));
  for (const terrain::Lowering<T>& cut : log) {
    EXPECT_EQ(replayed[surface.neighbour(cut.cell, cut.direction ^ 1)], cut.after);
    EXPECT_EQ(std::exchange(replayed[cut.cell], cut.after), cut.before);
  }
  EXPECT_EQ(replayed, cells);
  return log.size();
}

TEST(Carve, TheNotchesAreTheNaiveOnes) {
  Random random(24);
  std::size_t notches = 0;
  for (int trial = 0; trial < 100; ++trial) {
    notches += expect_the_naive_notches(random_ground<float>(random, 1 + random() % 40, 1 + trial));
    notches += expect_the_naive_notches(random_ground<std::int16_t>(random, 30, 1 + trial));
  }
  EXPECT_GT(notches, 1000);
  for (const unsigned connectivity : {8, 4}) {
    each_sequence<float>({0, 1, 2}, 8, [&](const auto& inner) {
      Ground<float> ground{4, 6, std::vector<float>(24, 2), {.connectivity = connectivity}};
      for (std::size_t i = 0; i < inner.size(); ++i) ground.z[7 + i + i / 4 * 2] = inner[i];
      expect_the_naive_notches(ground);
    });
  }
}

TEST(Carve, TheQuickSearchGivesALonePitItsCheapestCut) {
  Random random(19);
  for (int trial = 0; trial < 300; ++trial) {
    // The ground rises from its one pit in every direction, so its edge is the only way out.
    Ground<int> ground{15, 15, {}, {.connectivity = trial % 2 == 0 ? 8U : 4U}};
    for (int cell = 0; cell < 225; ++cell) {
      const int steps = std::abs(cell / 15 - 7) + std::abs(cell % 15 - 7);
      ground.z.push_back(9 * steps + static_cast<int>(random() % 9));
    }
    const auto sum = [](const std::vector<int>& z) { return std::reduce(z.begin(), z.end()); };
    ASSERT_EQ(sum(carved_with_effort(ground, terrain::usual_effort)), sum(carved(ground)));
  }
}

// A quadratic or recursive method would not finish these.

TEST(Carve, ASpiral) {
  expect_a_plain_carve(spiral(500));
}

TEST(Carve, AWideFlatWithScatteredEqualPits) {
  Random random(17);
  for (const std::size_t one_in : {8, 3000}) {
    Ground<std::int16_t> ground{600, 600, std::vector<std::int16_t>(360000)};
    for (std::int16_t& height : ground.z) height = random() % one_in == 0 ? 4 : 5;
    for (std::size_t i = 0; i < 600; ++i)
      ground.z[i] = ground.z[600 * i] = ground.z[600 * i + 599] = ground.z[359400 + i] = 900;
    expect_a_plain_carve(ground);
  }
}

TEST(Carve, ManyPocketsAroundOnePlain) {
  // From each pocket, all of the plain is nearer than its own way out, and other pockets are
  // further.
  constexpr std::size_t size = 700;
  Ground<double> ground{size, size, std::vector<double>(size * size, 1e6)};
  const GridView<double> z = ground.view(ground.z);
  for (std::size_t row = 8; row + 8 < size; ++row) std::fill_n(&z(row, 8), size - 16, 1);
  for (std::size_t column = 8; column + 8 < size; column += 2) {
    const double level = 1 - 1e-9 * static_cast<double>(column);
    const std::array<double, 8> heights = {-1, -1, -1, 2.5, level, level, level, 2};
    for (std::size_t row = 0; row < heights.size(); ++row) z(row, column) = heights[row];
  }
  expect_a_plain_carve(ground);
  ground.rules.max_depth = 10;
  std::vector<double> flooded;
  EXPECT_TRUE(carve_with_effort(ground, 32, flooded));
  const auto result = carved(ground);
  EXPECT_TRUE(nothing_rose(ground, result) && all_drains(ground, result));
  EXPECT_LE(deepest_cut(ground, result), 10);
}

}  // namespace
}  // namespace spillpoint::tests
