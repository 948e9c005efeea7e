#include <numeric>

#include "internals.hpp"

namespace spillpoint::tests {
namespace {

template <typename T>
testing::AssertionResult nothing_rose(const Ground<T>& ground, const std::vector<T>& result) {
  for (std::size_t cell = 0; cell < result.size(); ++cell) {
    const bool lowered = !ground.missing(cell) && ground.above(ground.z[cell], result[cell]);
    if (!same_bits<T>({result[cell]}, {lowered ? as_moved(result[cell]) : ground.z[cell]})) {
      return testing::AssertionFailure()
             << "cell " << cell << " went from " << +ground.z[cell] << " to " << +result[cell];
    }
  }
  return testing::AssertionSuccess();
}

/// Also that the missing cells are the same ones.
template <typename T>
bool all_drains(const Ground<T>& ground, const std::vector<T>& result) {
  const Ground<T> after = ground.with(result);
  for (std::size_t cell = 0; cell < result.size(); ++cell) {
    if (after.missing(cell) != ground.missing(cell)) return false;
  }
  return same_bits(naive_fill(after), result);
}

template <typename T>
long double deepest_cut(const Ground<T>& ground, const std::vector<T>& result) {
  long double deepest = 0;
  for (std::size_t cell = 0; cell < result.size(); ++cell) {
    if (ground.above(ground.z[cell], result[cell]))
      deepest = std::max(deepest, distance(ground.z[cell], result[cell]));
  }
  return deepest;
}

template <typename T>
std::size_t changed_cells(const Ground<T>& ground, const std::vector<T>& result) {
  return std::transform_reduce(result.begin(), result.end(), ground.z.begin(), 0UL, std::plus(),
                               std::not_equal_to());
}

template <typename T>
std::size_t count_pits(const Ground<T>& ground) {
  std::size_t count = 0;
  for (std::size_t cell = 0; cell < ground.z.size(); ++cell) count += is_deep(ground, cell, 0);
  return count;
}

template <typename T>
bool carve_with_effort(const Ground<T>& ground, unsigned effort, std::vector<T>& result,
                       unsigned threads = 1) {
  result = ground.z;
  if (result.empty()) return false;
  const terrain::Options options = inner_options(ground, threads);
  const terrain::ClosedCells no_walls;
  terrain::Workspace work(inner_ground(ground, options), ground.view(result), no_walls);
  return terrain::carve(work, {}, effort);
}

/// With no effort to spend on searches, the plan's tree does everything, or under limits the flood.
template <typename T>
std::vector<T> carved_with_effort(const Ground<T>& ground, unsigned effort) {
  std::vector<T> result;
  const bool flooded = carve_with_effort(ground, effort, result);
  const bool has_limits = ground.rules.max_depth || ground.rules.max_cells;
  EXPECT_TRUE(flooded || !has_limits || effort > 0 || same_bits(result, ground.z));
  return result;
}

template <typename T>
void expect_a_plain_carve(const Ground<T>& ground) {
  const std::vector<T> result = carved(ground);
  ASSERT_TRUE(nothing_rose(ground, result));
  ASSERT_TRUE(all_drains(ground, result));
  ASSERT_TRUE(same_bits(carved(ground.with(result)), result));
  for (const unsigned threads : {2, 5}) ASSERT_TRUE(same_bits(carved(ground, threads), result));
  for (const unsigned effort : {0U, terrain::usual_effort}) {
    const std::vector<T> as_if_large = carved_with_effort(ground, effort);
    ASSERT_TRUE(nothing_rose(ground, as_if_large));
    ASSERT_TRUE(all_drains(ground, as_if_large));
  }
}

template <typename T>
Ground<T> small_ground(Random& random, int trial) {
  return random_ground<T>(random, 1 + random() % 24, trial % 8 == 0 ? 300 : 1 + random() % 30);
}

template <typename T>
class Carves : public testing::Test {};
TYPED_TEST_SUITE(Carves, TerrainHeights);

TYPED_TEST(Carves, NothingRisesAndEverythingDrains) {
  Random random(10 + sizeof(TypeParam));
  for (int trial = 0; trial < 100; ++trial)
    expect_a_plain_carve(small_ground<TypeParam>(random, trial));
  expect_a_plain_carve(random_ground<TypeParam>(random, 300, 520));
}

TYPED_TEST(Carves, TheTypesExtremesAreHeightsLikeAnyOther) {
  Random random(11);
  for (int trial = 0; trial < 200; ++trial) {
    const auto choices = draw(random, awkward_values<TypeParam>(), 2 + random() % 8);
    Ground<TypeParam> ground{9, 9, draw(random, choices, 81)};
    ground.rules.nodata = draw(random, awkward_values<TypeParam>(), random() % 2);
    ground.rules.depths = random() % 2 == 0;
    expect_a_plain_carve(ground);
  }
}

TYPED_TEST(Carves, ADepthLimitLeavesExactlyTheDeepPits) {
  Random random(12 + sizeof(TypeParam));
  for (int trial = 0; trial < 60; ++trial) {
    auto ground = small_ground<TypeParam>(random, trial);
    const double depth = draw<double>(random, {0, 1, 1.5, 4, 12}, 1)[0];
    ground.rules.max_depth = depth;
    const auto open = with_deep_pits_as_sinks(ground, depth);
    for (const auto& result : {carved(ground), carved_with_effort(ground, 0)}) {
      ASSERT_TRUE(nothing_rose(ground, result));
      ASSERT_LE(deepest_cut(ground, result), depth);
      ASSERT_TRUE(all_drains(open, result));
      for (std::size_t cell = 0; cell < result.size(); ++cell) {
        ASSERT_TRUE(!is_deep(ground, cell, depth) || result[cell] == ground.z[cell]);
      }
    }
  }
}

TYPED_TEST(Carves, FillingTheRestDrainsEverythingWithinTheLimits) {
  Random random(13 + sizeof(TypeParam));
  for (int trial = 0; trial < 100; ++trial) {
    auto ground = small_ground<TypeParam>(random, trial);
    ground.rules.fill_rest = true;
    ground.rules.fill_pits = trial % 2 == 0;
    ground.rules.nodata.push_back(21);
    if (trial % 3 != 0) ground.rules.max_depth = draw<double>(random, {0, 0.1, 1, 2.5}, 1)[0];
    if (trial % 3 != 1) ground.rules.max_cells = 1 + random() % 4;
    const auto result = carved(ground);
    ASSERT_TRUE(all_drains(ground, result));
    ASSERT_LE(deepest_cut(ground, result), ground.rules.max_depth.value_or(INFINITY));
    ASSERT_TRUE(same_bits(carved(ground, 3), result));
  }
}

/// The fewest cells to lower so that a pit reaches an outlet or something lower.
std::size_t shortest_cut(const Ground<int>& ground, std::size_t pit) {
  std::vector<std::size_t> cells(ground.z.size(), SIZE_MAX);
  std::size_t fewest = SIZE_MAX;
  cells[pit] = 0;
  for (std::queue<std::size_t> queue({pit}); !queue.empty(); queue.pop()) {
    const std::size_t cell = queue.front();
    const bool outlet = ground.each_neighbour(cell, [&](std::size_t next) {
      const std::size_t length = cells[cell] + ground.above(ground.z[next], ground.z[pit]);
      if (length < cells[next]) queue.push(next);
      cells[next] = std::min(cells[next], length);
    });
    if (outlet || ground.above(ground.z[pit], ground.z[cell]))
      fewest = std::min(fewest, cells[cell]);
  }
  return fewest;
}

TEST(Carve, ALimitOnCellsKeepsOnlyThePitsThatNeedMore) {
  Random random(14);
  for (int trial = 0; trial < 300; ++trial) {
    auto ground = small_ground<int>(random, trial);
    const std::size_t most = 1 + random() % 5;
    ground.rules.max_cells = most;
    const auto after = ground.with(carved(ground));
    for (const auto& result : {after.z, carved_with_effort(ground, 0)}) {
      ASSERT_TRUE(nothing_rose(ground, result));
      ASSERT_LE(changed_cells(ground, result), most * count_pits(ground));
    }
    for (std::size_t cell = 0; cell < after.z.size(); ++cell) {
      ASSERT_TRUE(!is_deep(after, cell, 0) || shortest_cut(after, cell) > most) << trial;
    }
  }
}

TEST(Carve, ALimitOnCellsTakesTheDearerShortWay) {
  Ground<int> ground{3, 8, std::vector<int>(24, 99)};
  std::ranges::copy(std::array{0, 9, 9, 1, 2, 2, 2, 0}, &ground.z[8]);
  const auto middle_row = [&](std::uint64_t most) {
    ground.rules.max_cells = most;
    const auto result = carved(ground);
    return std::vector(&result[8], &result[16]);
  };
  EXPECT_EQ(middle_row(3), (std::vector{0, 9, 9, 1, 1, 1, 1, 0}));
  EXPECT_EQ(middle_row(2), (std::vector{0, 1, 1, 1, 2, 2, 2, 0}));
  ground.rules.max_depth = 50;
  EXPECT_EQ(middle_row(1), (std::vector{0, 9, 9, 1, 2, 2, 2, 0}));
}

TEST(Carve, FillingPitsRaisesOnlyOneCellPitsThatAreNotDeep) {
  Random random(15);
  for (int trial = 0; trial < 200; ++trial) {
    auto ground = small_ground<int>(random, trial);
    if (trial % 2 == 0) ground.rules.max_depth = 3;
    std::vector<int> raised = ground.z;
    for (std::size_t cell = 0; cell < raised.size(); ++cell) {
      std::optional<int> rim;
      const bool outlet = ground.each_neighbour(cell, [&](std::size_t next) {
        if (!rim || ground.above(*rim, ground.z[next])) rim = ground.z[next];
      });
      const bool is_pit = !outlet && !ground.missing(cell) && ground.above(*rim, ground.z[cell]);
      if (is_pit && !(ground.rules.max_depth && is_deep(ground, cell, 3))) raised[cell] = *rim;
    }
    const std::vector<int> wanted = carved(ground.with(raised));
    ground.rules.fill_pits = true;
    ASSERT_EQ(carved(ground), wanted);
  }
}

TEST(Carve, AllTinyTerrainsDrain) {
  each_sequence<float>({0, 1, 2}, 9, [](const auto& z) {
    const Ground<float> ground{3, 3, z};
    ASSERT_TRUE(nothing_rose(ground, carved(ground)) && all_drains(ground, carved(ground)));
  });
  for (const std::size_t rows : {0, 1, 2})
    expect_a_plain_carve<int>({rows, 3, std::vector<int>(rows * 3)});
}

TEST(Carve, WorksInPlaceOnAWindowAndTouchesNothingElse) {
  std::vector<int> z = {7, 5, 5, 5, 0,  //
                        7, 5, 1, 4, 0,  //
                        7, 5, 5, 5, 0};
  const GridView window(&z[1], 3, 3, 5);
  carve(window, window, {.max_depth = 3, .fill_rest = true});
  EXPECT_EQ(z, (std::vector{7, 5, 5, 5, 0, 7, 5, 1, 1, 0, 7, 5, 5, 5, 0}));
}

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
