// The records of pools and cuts, as a C++ program gets them.
#include "ground.hpp"
#include "spillpoint/pools.hpp"

namespace spillpoint::tests {
namespace {

/// Two pits that meet at 3, and spill over the east side at 5.
const Ground<std::int16_t> twins{3, 5, {9, 9, 9, 9, 9, 9, 1, 3, 2, 5, 9, 9, 9, 9, 9}};

TEST(Records, ATreeHasEachPoolWithItsParentAndCurve) {
  const Depressions depressions(twins.view());
  const std::vector<Pool> tree = depressions.pools({.tree = true});
  ASSERT_EQ(tree.size(), 3U);
  EXPECT_EQ(std::tuple(tree[0].volume, tree[0].level, tree[0].spill, tree[0].parent),
            std::tuple(9, 5, 9U, 0U));
  EXPECT_EQ(std::tuple(tree[1].volume, tree[1].lowest, tree[1].spill, tree[1].parent),
            std::tuple(2, 6U, 7U, 1U));
  EXPECT_EQ(depressions.ids({.tree = true}),
            (std::vector<std::uint32_t>{0, 0, 0, 0, 0, 0, 2, 1, 3, 0, 0, 0, 0, 0, 0}));
  std::vector<std::array<double, 3>> curve;
  for (const CurvePoint& point : depressions.curves())
    curve.push_back({point.level, point.area, point.volume});
  EXPECT_EQ(curve, (decltype(curve){{1, 1, 0}, {2, 2, 1}, {3, 3, 3}, {5, 3, 9}}));
}

TEST(Records, ARainIsBalancedAndTellsWhereEachPoolSpills) {
  const Depressions depressions(twins.view());
  std::vector<float> surface(15);
  const Balance balance = depressions.fill({0.75}, surface);
  EXPECT_EQ(std::tuple(balance.fallen, balance.stored, balance.runoff), std::tuple(11.25, 2.25, 9));
  EXPECT_EQ(std::pair(surface[6], surface[8]), std::pair(2.5F, 2.75F));
  const std::vector<Pool> wet = depressions.pools({.rain = Rain{0.75}});
  ASSERT_EQ(wet.size(), 2U);
  EXPECT_EQ(std::tuple(wet[0].capacity, wet[0].catchment_area, wet[0].full_at, wet[0].spills_to),
            std::tuple(2, 2, 1, 2U));
  EXPECT_EQ(depressions.pools({.rain = Rain{0.75}, .limits = {.min_depth = 1}}).size(), 1U);
  EXPECT_THROW(depressions.fill({-1}, surface), std::invalid_argument);
  EXPECT_THROW(depressions.fill({1}, std::span(surface).first(3)), std::invalid_argument);
}

TEST(Records, PoolsAndCutsAccountForEveryChange) {
  Random random(60);
  for (int trial = 0; trial < 40; ++trial) {
    const auto ground = random_ground<float>(random, 30, 40);
    const auto expect_sum = [&](const auto& records, const std::vector<float>& result) {
      double rest = 0;
      for (std::size_t cell = 0; cell < result.size(); ++cell)
        rest += std::abs(result[cell] - ground.z[cell]);
      for (const auto& one : records) rest -= one.volume;
      EXPECT_EQ(rest, 0) << trial;
    };
    expect_sum(pools(ground.view(), ground.options()), filled(ground));
    expect_sum(cuts(ground.view(), ground.options()), carved(ground));
  }
}

TEST(Records, WaterGetsAwayFromEverySpillPoint) {
  Random random(61);
  for (int trial = 0; trial < 40; ++trial) {
    const auto ground = random_ground<float>(random, 20, 30);
    const std::vector<float> level = filled(ground);
    const Depressions depressions(ground.view(), ground.options());
    const std::vector<std::uint32_t> ids = depressions.ids();
    for (const Pool& pool : depressions.pools()) {
      std::vector<std::size_t> pending = {pool.spill};
      std::vector<bool> seen(ids.size());
      bool touches = false;
      ground.each_neighbour(pool.spill,
                            [&](std::size_t next) { touches |= ids[next] == ids[pool.lowest]; });
      bool leaves = false;
      while (!pending.empty() && !leaves) {
        const std::size_t cell = pending.back();
        pending.pop_back();
        leaves = ground.each_neighbour(cell, [&](std::size_t next) {
          if (!seen[next] && ids[next] != ids[pool.lowest] &&
              !ground.above(level[next], level[cell]))
            pending.push_back(next);
          seen[next] = seen[next] || !ground.above(level[next], level[cell]);
        });
      }
      ASSERT_TRUE(touches && leaves && ground.z[pool.spill] == pool.level) << trial;
    }
  }
}

TEST(Records, AProfileHasThemToo) {
  const std::vector<int> ground = {5, 1, 4, 2, 3};
  const std::vector<Pool> found = pools(ground);
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(std::tuple(found[0].volume, found[0].lowest, found[0].spill), std::tuple(3, 1U, 2U));
  EXPECT_EQ(pools(ground, {}, {.min_volume = 2}).size(), 1U);
  EXPECT_EQ(cuts(ground).front().pit_height, 1);
}

}  // namespace
}  // namespace spillpoint::tests
