#include "fill/fill.hpp"

#include "internals.hpp"
#include "support/threads.hpp"

namespace spillpoint::tests {
namespace {

template <typename T>
void expect_naive_fill(const Ground<T>& ground,
                       std::initializer_list<unsigned> thread_counts = {1}) {
  const std::vector<T> wanted = naive_fill(ground);
  for (const Target target : supported_targets()) {
    for (const unsigned threads : thread_counts) {
      std::vector<T> found(ground.z.size());
      terrain::Options options = inner_options(ground, threads);
      options.target = target;
      fill_level(inner_ground(ground, options), all_sides, {}, ground.view(found));
      ASSERT_TRUE(same_bits(found, wanted))
          << ground.rows << " by " << ground.columns << ", target " << static_cast<int>(target)
          << ", " << threads << " threads";
    }
  }
}

template <typename T>
class Fills : public testing::Test {};
TYPED_TEST_SUITE(Fills, TerrainHeights);

TYPED_TEST(Fills, RandomTerrainsMatchTheNaiveTwin) {
  Random random(3);
  for (int trial = 0; trial < 150; ++trial) {
    expect_naive_fill(random_ground<TypeParam>(random, 1 + random() % 40, 1 + random() % 80));
  }
}

TYPED_TEST(Fills, TilesWithNoValidCellOrJustOneMatch) {
  Random random(9);
  auto ground = random_ground<TypeParam>(random, 300, 530);
  for (std::size_t cell = 0; cell < ground.z.size(); ++cell) {
    if (cell % ground.columns >= 256 && cell != 100 * ground.columns + 520) ground.z[cell] = 127;
  }
  expect_naive_fill(ground);
}

TYPED_TEST(Fills, TerrainsOfManyTilesMatchOnAnyThreads) {
  Random random(sizeof(TypeParam) + 10 * std::is_signed_v<TypeParam> +
                20 * std::is_integral_v<TypeParam>);
  for (const auto& [rows, columns] :
       {std::pair{257, 257}, {256, 513}, {530, 290}, {3, 900}, {770, 5}}) {
    expect_naive_fill(random_ground<TypeParam>(random, rows, columns), {1, 2, 5});
  }
}

TYPED_TEST(Fills, TheTypesExtremesAreHeightsLikeAnyOther) {
  Random random(4);
  for (int trial = 0; trial < 400; ++trial) {
    const auto choices = draw(random, awkward_values<TypeParam>(), 2 + random() % 8);
    const std::size_t columns = trial % 10 == 0 ? 260 : 9;
    Ground<TypeParam> ground{8, columns, draw(random, choices, 8 * columns)};
    ground.rules.nodata = draw(random, awkward_values<TypeParam>(), random() % 3);
    ground.rules.depths = random() % 2 == 0;
    if (random() % 3 == 0)
      ground.hidden = draw<std::uint8_t>(random, {0, 0, 0, 0, 0, 0, 0, 0, 9}, ground.z.size());
    expect_naive_fill(ground);
  }
}

TYPED_TEST(Fills, DeepPitsBecomeOutlets) {
  Random random(8);
  for (int trial = 0; trial < 60; ++trial) {
    // Some cross the seams between tiles, and one the corner of four.
    const bool is_large = trial == 0 && std::is_same_v<TypeParam, std::int16_t>;
    const auto side = [&](int turn) {
      return is_large ? 262 : trial % 12 == turn ? 520 : 1 + random() % 20;
    };
    auto ground = random_ground<TypeParam>(random, side(1), side(2));
    ground.rules.max_depth = draw<double>(random, {0, 1, 1.5, 4, 12}, 1)[0];
    const auto wanted = naive_fill(with_deep_pits_as_sinks(ground, *ground.rules.max_depth));
    ASSERT_TRUE(same_bits(filled(ground), wanted));
    ASSERT_TRUE(same_bits(filled(ground, 3), wanted));
    ASSERT_EQ(drains(ground.view(), ground.options()), wanted == ground.z);
  }
}

TEST(Fill, AllTinyTerrainsMatchTheNaiveTwin) {
  const auto try_all = [](const std::vector<float>& choices, std::size_t rows,
                          std::size_t columns) {
    each_sequence(choices, rows * columns, [&](const auto& z) {
      expect_naive_fill<float>({rows, columns, z});
      expect_naive_fill<float>({rows, columns, z, {.connectivity = 4}});
    });
  };
  try_all({0, 1, 2}, 3, 3);
  try_all({0, 1, NAN}, 3, 3);
  try_all({0, 1}, 4, 4);
  for (std::size_t length = 0; length <= 4; ++length) {
    try_all({0, 1, NAN}, 2, length);
    try_all({0, 1, NAN}, length, 1);
  }
}

TEST(Fill, WaterCrossesTheCornerOfFourTilesInEveryWay) {
  // Four channels lead from the edge, each at its own height, to the four cells at the corner.
  constexpr std::size_t size = 259;
  each_sequence<std::int16_t>({1, 4, 9}, 4, [&](const auto& corner) {
    Ground<std::int16_t> ground{size, size, std::vector<std::int16_t>(size * size, 9)};
    const GridView<std::int16_t> z = ground.view(ground.z);
    for (std::size_t i = 0; i < 255; ++i) z(i, i) = 2;
    z(254, 257) = z(257, 254) = z(257, 257) = 0;
    z(253, 258) = 3;
    z(258, 253) = 5;
    for (std::size_t i = 0; i < 4; ++i) z(255 + i / 2, 255 + i % 2) = corner[i];
    expect_naive_fill(ground);
  });
}

TEST(Fill, GroupsOfTilesJoinInGroups) {
  Random random(7);
  for (const auto& [rows, columns] : {std::pair{2100, 2060}, {20, 17000}, {17000, 20}}) {
    Ground<float> ground = random_ground<float>(random, rows, columns);
    expect_naive_fill(ground, {3});
  }
}

TEST(Fill, ASpiralFillsToItsMouth) {
  expect_naive_fill(spiral(600), {1, 3});
}

TEST(Fill, TheDensestPitsAndSaddlesFitTheScratchSpace) {
  Random random(5);
  for (const std::size_t pattern : {0, 1, 2}) {
    Ground<std::int32_t> ground{256, 256, {}};
    for (std::size_t cell = 0; cell < 256 * 256; ++cell) {
      const std::size_t odd = cell / 256 % 2 + cell % 2;
      const std::array<std::size_t, 3> heights = {odd == 1 ? 3 : odd, odd % 2, odd};
      ground.z.push_back(static_cast<std::int32_t>(1000 * heights[pattern] + random() % 1000));
    }
    expect_naive_fill(ground);
    ground.rules.connectivity = 4;
    expect_naive_fill(ground);
    ground.sinks.assign(ground.z.size(), 1);
    expect_naive_fill(ground);
  }
}

TEST(Fill, WorksInPlaceOnAWindowAndTouchesNothingElse) {
  std::vector<int> z = {7, 5, 5, 5, 0,  //
                        7, 5, 1, 4, 0,  //
                        7, 5, 5, 5, 0};
  const GridView window(&z[1], 3, 3, 5);
  EXPECT_FALSE(drains(window));
  fill(window, window);
  EXPECT_EQ(z, (std::vector{7, 5, 5, 5, 0, 7, 5, 4, 4, 0, 7, 5, 5, 5, 0}));
  EXPECT_TRUE(drains(window));
}

TEST(Fill, RefusesGridsAndOptionsThatMakeNoSense) {
  std::vector<float> z(24);
  const std::vector<std::uint8_t> mask(4);
  const GridView left(z.data(), 3, 4, 8);
  EXPECT_THROW(fill(left, GridView(&z[4], 3, 3, 8)), std::invalid_argument);
  EXPECT_THROW(fill(left, GridView(&z[3], 3, 4, 8)), std::invalid_argument);
  EXPECT_THROW(fill(left, GridView(&z[4], 3, 4, 2)), std::invalid_argument);
  EXPECT_THROW(fill(left, left, {.missing = {mask.data(), 2, 2}}), std::invalid_argument);
  EXPECT_THROW(fill(left, left, {.sinks = {mask.data(), 2, 2}}), std::invalid_argument);
  EXPECT_THROW(fill(left, left, {.connectivity = 6}), std::invalid_argument);
  EXPECT_THROW(fill(left, left, {.max_depth = NAN}), std::invalid_argument);
  EXPECT_THROW(fill(left, left, {.min_slope = -1}), std::invalid_argument);
  EXPECT_THROW(fill(left, left, {.strict = true, .cell_sizes = {}}), std::invalid_argument);
  EXPECT_THROW(fill(left, left, {.fill_pits = true}), std::invalid_argument);
  EXPECT_NO_THROW(fill(left, GridView(&z[4], 3, 4, 8)));
}

TEST(Jobs, AFailureOnAnyThreadReachesTheCaller) {
  const auto fail_once = [](unsigned, std::size_t job) {
    if (job == 37) throw std::runtime_error("job 37");
  };
  EXPECT_THROW(run_jobs(4, 100, fail_once), std::runtime_error);
}

}  // namespace
}  // namespace spillpoint::tests
