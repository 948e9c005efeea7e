#include <cfloat>

#include "internals.hpp"
#include "support/steps.hpp"

namespace spillpoint::tests {
namespace {

template <typename T>
double drop(const Ground<T>& ground, std::size_t cell, std::size_t next) {
  const auto& sizes = ground.rules.cell_sizes;
  const CellSize one = sizes[cell / ground.columns % sizes.size()];
  const CellSize other = sizes[next / ground.columns % sizes.size()];
  const double across =
      cell % ground.columns == next % ground.columns ? 0 : (one.width + other.width) / 2;
  const double down =
      cell / ground.columns == next / ground.columns ? 0 : (one.height + other.height) / 2;
  return ground.rules.min_slope * std::hypot(across, down);
}

template <typename T>
bool falls(const Ground<T>& ground, T high, T low, double least) {
  return ground.above(high, low) && std::abs(double{high} - double{low}) >= least;
}

template <typename T>
std::size_t cells_without_a_fall(const Ground<T>& ground) {
  std::size_t count = 0;
  for (std::size_t cell = 0; cell < ground.z.size(); ++cell) {
    bool has_fall = ground.missing(cell);
    const bool outlet = ground.each_neighbour(cell, [&](std::size_t next) {
      has_fall |= falls(ground, ground.z[cell], ground.z[next], drop(ground, cell, next));
    });
    count += !outlet && !has_fall;
  }
  return count;
}

/// Starts with everything far too high, and lets cells down until none moves.
template <typename T>
std::vector<T> naive_sloping_fill(const Ground<T>& ground) {
  const T top = ground.rules.depths ? -1e6 : 1e6;
  std::vector<T> level = ground.z;
  const auto is_inner = [&](std::size_t cell) {
    return !ground.missing(cell) && !ground.is_outlet(cell);
  };
  for (std::size_t cell = 0; cell < level.size(); ++cell)
    level[cell] = is_inner(cell) ? top : level[cell];
  for (bool moved = true; std::exchange(moved, false);) {
    for (std::size_t cell = 0; cell < level.size(); ++cell) {
      if (!is_inner(cell)) continue;
      ground.each_neighbour(cell, [&](std::size_t next) {
        const double least = drop(ground, cell, next);
        T height = std::nextafter(static_cast<T>(level[next] + std::copysign(least, top)), -top);
        while (!falls(ground, height, level[next], least)) height = std::nextafter(height, 2 * top);
        if (ground.above(ground.z[cell], height)) height = ground.z[cell];
        if (!ground.above(level[cell], height)) return;
        level[cell] = height;
        moved = true;
      });
    }
  }
  return level;
}

/// Priority-Flood, for ground that is too large for the twin above or lies near zero or nodata.
template <typename T>
std::vector<T> flooded_with_slope(const Ground<T>& ground) {
  const Toward toward = ground.rules.depths ? Toward::down : Toward::up;
  std::vector<T> level = ground.z;
  std::vector<bool> is_reached(level.size());
  using Entry = std::pair<T, std::size_t>;
  const auto later = [&](Entry one, Entry other) { return ground.above(one.first, other.first); };
  std::priority_queue<Entry, std::vector<Entry>, decltype(later)> queue(later);
  for (std::size_t cell = 0; cell < level.size(); ++cell) {
    is_reached[cell] = ground.is_outlet(cell);
    if (is_reached[cell]) queue.emplace(level[cell], cell);
  }
  while (!queue.empty()) {
    const Entry lowest = queue.top();
    queue.pop();
    ground.each_neighbour(lowest.second, [&](std::size_t next) {
      const double least = drop(ground, lowest.second, next);
      const T height =
          falls(ground, ground.z[next], lowest.first, least)
              ? ground.z[next]
              : as_moved(step_from<T>(lowest.first, toward, least, ground.rules.nodata));
      if (is_reached[next] && !ground.above(level[next], height)) return;
      is_reached[next] = true;
      queue.emplace(level[next] = height, next);
    });
  }
  return level;
}

template <typename T>
void expect_sloping_fill(const Ground<T>& ground, const std::vector<T>& wanted,
                         std::initializer_list<unsigned> thread_counts = {1}) {
  for (const Target target : supported_targets()) {
    for (const unsigned threads : thread_counts) {
      std::vector<T> found(ground.z.size());
      terrain::Options options = inner_options(ground, threads);
      options.target = target;
      run_in_memory(Action::fill, inner_ground(ground, options), ground.view(found),
                    terrain::Detail::none);
      ASSERT_TRUE(same_bits(found, wanted))
          << ground.rows << " by " << ground.columns << ", target " << static_cast<int>(target)
          << ", " << threads << " threads";
    }
  }
}

/// At heights of several thousand, where a float's steps are coarse.
template <typename T>
Ground<T> sloping_ground(Random& random, std::size_t columns, std::size_t least_rows = 1) {
  Ground<T> ground = random_ground<T>(random, least_rows + random() % 24, columns);
  for (T& height : ground.z) height += height < 126 ? 5000 : 0;
  ground.rules.min_slope = draw<double>(random, {0, 0, 1e-9, 0.001, 0.7}, 1)[0];
  ground.rules.strict = ground.rules.min_slope == 0;
  ground.rules.cell_sizes =
      draw<CellSize>(random, {{1, 1}, {2, 3}, {0.5, 3}}, random() % 2 == 0 ? 1 : ground.rows);
  return ground;
}

/// A level passage between high banks, which turns at each side and is open only at its first end.
template <typename T>
Ground<T> winding_flat(std::size_t rows, std::size_t columns, double slope) {
  Ground<T> ground{rows, columns, std::vector<T>(rows * columns, 900)};
  ground.rules = {.min_slope = slope, .strict = slope == 0, .cell_sizes = {{1, 1}}};
  for (std::size_t row = 1; row + 1 < rows; row += 2) {
    std::fill_n(&ground.z[row * columns + 1], columns - 2, 10);
    ground.z[(row - 1) * columns + (row % 4 == 1 ? 1 : columns - 2)] = 10;
  }
  return ground;
}

template <typename T>
class Slopes : public testing::Test {};
using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(Slopes, Floats);

TYPED_TEST(Slopes, TheFillMatchesTheNaiveTwin) {
  Random random(20);
  for (int trial = 0; trial < 600; ++trial) {
    auto ground = sloping_ground<TypeParam>(random, 1 + random() % 24);
    // Heights a step or two apart make one flat's slope run over into the next.
    for (TypeParam& height : ground.z) {
      for (auto steps = height > 200 && trial % 5 < 2 ? random() % 6 : 0; steps > 0; --steps) {
        height = std::nextafter(height, TypeParam{0});
      }
    }
    if (trial % 4 == 0) add_walls(ground, random);
    if (trial % 3 == 0) ground.rules.max_depth = 2;
    auto open = trial % 4 == 0 ? with_walls_marked(ground) : ground;
    if (trial % 3 == 0) open = with_deep_pits_as_sinks(open, 2);
    ASSERT_NO_FATAL_FAILURE(expect_sloping_fill(ground, naive_sloping_fill(open))) << trial;
  }
}

TYPED_TEST(Slopes, TheFillMatchesOnAllTinyTerrains) {
  Ground<TypeParam> ground{4, 4, std::vector<TypeParam>(16), {.cell_sizes = {{1, 1}}}};
  for (unsigned bits = 0; bits < 1U << 16; ++bits) {
    for (unsigned cell = 0; cell < 16; ++cell) ground.z[cell] = 5 + (bits >> cell & 1);
    ground.rules.strict = bits % 3 == 0;
    ground.rules.min_slope = ground.rules.strict ? 0 : 0.6;
    ASSERT_TRUE(same_bits(filled(ground), naive_sloping_fill(ground))) << bits;
  }
}

TYPED_TEST(Slopes, TheFillStepsOverZeroAndNodata) {
  Random random(24);
  constexpr TypeParam least = std::numeric_limits<TypeParam>::min();
  for (int trial = 0; trial < 600; ++trial) {
    auto ground = sloping_ground<TypeParam>(random, 1 + random() % 24);
    ground.rules.nodata = {draw<TypeParam>(random, {0, 2, -2, 2 * least}, 1)[0]};
    const std::vector<TypeParam> heights = draw<TypeParam>(
        random,
        {-3, -2.000003F, -0.01F, -least * 1.000001F, -least / 4, -0.F, 0, least / 2, 1.999997F, 9},
        1 + random() % 4);
    ground.z = draw(random, heights, ground.z.size());
    ASSERT_NO_FATAL_FAILURE(expect_sloping_fill(ground, flooded_with_slope(ground))) << trial;
  }
}

TYPED_TEST(Slopes, TheFillIsTheSameOnAnyThreads) {
  Random random(25);
  for (int trial = 0; trial < 4; ++trial) {
    const auto ground = sloping_ground<TypeParam>(random, 1030 + random() % 20, 515);
    expect_sloping_fill(ground, flooded_with_slope(ground), {1, 3});
  }
}

TYPED_TEST(Slopes, TheFillFollowsAFlatThatIsLongerThanItsFirstGuess) {
  for (const double slope : {0.0, 0.001}) {
    const auto ground = winding_flat<TypeParam>(41, 600, slope);
    expect_sloping_fill(ground, flooded_with_slope(ground), {1, 2});
  }
}

TYPED_TEST(Slopes, ACarveFallsEverywhereAndRaisesNothing) {
  Random random(21);
  for (int trial = 0; trial < 300; ++trial) {
    const auto ground =
        sloping_ground<TypeParam>(random, trial % 10 == 0 ? 300 : 1 + random() % 24);
    const auto after = ground.with(carved(ground));
    ASSERT_EQ(cells_without_a_fall(after), 0U) << trial;
    for (std::size_t cell = 0; cell < after.z.size(); ++cell) {
      ASSERT_FALSE(ground.above(after.z[cell], ground.z[cell]));
      ASSERT_EQ(after.missing(cell), ground.missing(cell));
    }
    ASSERT_TRUE(drains(after.view(), after.options()));
    ASSERT_TRUE(same_bits(carved(after), after.z));
    ASSERT_TRUE(same_bits(carved(ground, 3), after.z));
  }
}

TYPED_TEST(Slopes, ACarveFallsAroundWalls) {
  Random random(23);
  for (int trial = 0; trial < 200; ++trial) {
    auto ground = sloping_ground<TypeParam>(random, 1 + random() % 24);
    add_walls(ground, random);
    ASSERT_EQ(cells_without_a_fall(with_walls_marked(ground).with(carved(ground))), 0U) << trial;
  }
}

TYPED_TEST(Slopes, ALimitedCarveFallsToThePitsThatItKeeps) {
  Random random(22);
  for (int trial = 0; trial < 200; ++trial) {
    auto ground = sloping_ground<TypeParam>(random, 1 + random() % 24);
    ground.rules.max_depth = 2;
    ground.rules.fill_rest = trial % 2 == 0;
    auto level = ground;
    level.rules.min_slope = 0;
    level.rules.strict = false;
    const auto kept = with_deep_pits_as_sinks(level.with(carved(level)), 0);
    ASSERT_EQ(
        cells_without_a_fall(ground.rules.fill_rest
                                 ? ground.with(carved(ground))
                                 : Ground<TypeParam>{ground.rows, ground.columns, carved(ground),
                                                     ground.rules, ground.hidden, kept.sinks}),
        0U);
  }
}

TEST(Slope, StepsAvoidNodataSubnormalsAndNegativeZero) {
  constexpr float least = std::numeric_limits<float>::min();
  const auto strip = [](std::array<float, 5> middle, TerrainOptions<float> rules) {
    Ground<float> ground{3, 5, std::vector<float>(15, 99), std::move(rules)};
    std::ranges::copy(middle, &ground.z[5]);
    return ground;
  };
  const auto middle = [](const std::vector<float>& z) { return std::vector(&z[6], &z[10]); };
  EXPECT_TRUE(same_bits(middle(carved(strip({99, least, least, least, least}, {.strict = true}))),
                        {least, 0, -least, std::nextafter(-least, -1.F)}));
  const auto past_nodata = middle(filled(strip({99, 0, 0, 0, 1}, {.nodata = {2}, .min_slope = 1})));
  EXPECT_GT(past_nodata[2], 2.000001F);
  EXPECT_LT(past_nodata[2], 2.00001F);
  EXPECT_THROW(carved(strip({99, -FLT_MAX, -FLT_MAX, -FLT_MAX, -FLT_MAX}, {.strict = true})),
               std::range_error);
}

TEST(Slope, IntegersAreRefused) {
  EXPECT_THROW(carved<int>({1, 1, {0}, {.strict = true}}), std::invalid_argument);
}

}  // namespace
}  // namespace spillpoint::tests
