// The carve and its options on small terrains, for every type of cell.
#include "carves.hpp"

namespace spillpoint::tests {
namespace {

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

}  // namespace
}  // namespace spillpoint::tests
