// Rain, against its naive twin.
#include "internals.hpp"
#include "naive_rain.hpp"
#include "spillpoint/pools.hpp"

namespace spillpoint::tests {
namespace {

using Terrain = Ground<float>;

NaiveRain twin_of(const Terrain& ground) {
  const bool has_walls = ground.rules.holes == Holes::wall || ground.rules.only_sinks;
  return NaiveRain(has_walls ? with_walls_marked(ground) : ground);
}

Terrain random_terrain(Random& random, std::size_t rows, std::size_t columns) {
  Terrain ground = random_ground<float>(random, rows, columns);
  if (random() % 3 == 0) add_walls(ground, random);
  return ground;
}

/// Returns the surface and the account, from blocks of a size.
std::pair<std::vector<float>, terrain::Account> rain_in_blocks(const Terrain& ground,
                                                               const terrain::Options& options,
                                                               const std::vector<double>& runoff,
                                                               Extent size) {
  terrain::Ground inner = inner_ground(ground, options);
  if (!runoff.empty()) inner.runoff = {runoff.data(), ground.rows, ground.columns};
  std::vector<float> surface(ground.z.size());
  const auto verb = make_verb(Action::fill, options, terrain::Detail::records);
  if (size.cells() == 0) {
    auto account =
        run_in_memory(Action::fill, inner, ground.view(surface), terrain::Detail::records);
    return {surface, account};
  }
  const terrain::Account account = run_in_blocks(*verb, inner, size, ground.view(surface)).first;
  return {surface, account};
}

/// A cell must be dry just before its rain, and wet just after.
void expect_wet_at(const Terrain& ground, const NaiveRain& twin, std::vector<double> rains = {}) {
  const std::vector<double> wet_at = Depressions(ground.view(), ground.options()).wet_at();
  for (const double rain : rains.empty() ? wet_at : std::vector<double>()) {
    if (rain > 0) rains.push_back(std::floor(rain * 0x1p20 - 1) / 0x1p20);
    if (rain >= 0) rains.push_back(std::ceil(rain * 0x1p20 + 1) / 0x1p20);
  }
  rains.push_back(1000);
  for (const double rain : rains) {
    const std::vector<double> depths = twin.after(rain).first;
    for (std::size_t cell = 0; cell < depths.size(); ++cell)
      ASSERT_EQ(wet_at[cell]<rain, depths[cell]> 0) << "cell " << cell << ", rain " << rain;
  }
}

TEST(Rain, AllTinyTerrainsMatchTheTwin) {
  each_sequence<float>({0, 1, 3}, 7, [](const std::vector<float>& z) {
    Terrain ground{4, 5, {4, 4, 4, 4, 4, 4, z[0], z[1], z[2], z[6], 4, z[3], z[4], z[5], 4}};
    ground.z.resize(20, 2);
    ground.rules.connectivity = z[6] == 1 ? 4 : 8;
    const NaiveRain twin(ground);
    const Depressions pools(ground.view(), ground.options());
    std::vector<float> surface(ground.z.size());
    for (const double rain : {0.0, 0.125, 0.5, 1.0}) {
      pools.fill({rain}, surface);
      ASSERT_TRUE(same_bits(surface, twin.after(rain).second));
    }
    expect_wet_at(ground, twin);
  });
}

TEST(Rain, RandomTerrainsMatchTheTwinOnEveryTargetAndThreadCount) {
  Random random(50);
  for (int trial = 0; trial < 100 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const Terrain ground = trial % 20 == 0 ? random_terrain(random, 300, 40)
                           : trial % 20 == 1
                               ? random_terrain(random, 40, 530)
                               : random_terrain(random, 1 + random() % 45, 1 + random() % 45);
    const std::vector<double> runoff =
        draw<double>(random, {0, 0.5, 1, 3}, trial % 3 == 0 ? ground.z.size() : 0);
    terrain::Options options = inner_options(ground);
    options.rain = std::ldexp(1 + random() % 3, -static_cast<int>(random() % 6));
    const NaiveRain twin = twin_of(ground);
    const auto [depths, wanted] = twin.after(*options.rain, runoff);
    for (const Target target : supported_targets()) {
      options.target = target;
      options.threads = 1 + (options.threads % 3);
      const auto [surface, account] = rain_in_blocks(ground, options, runoff, {});
      ASSERT_TRUE(same_bits(surface, wanted)) << name_of(target);
      const double stored = std::accumulate(depths.begin(), depths.end(), 0.0);
      ASSERT_NEAR(account.records.balance->stored, stored, 1e-9 * stored);
    }
    expect_wet_at(ground, twin, {0.25 + 0x1p-20, 1 + 0x1p-20});
  }
}

TEST(Rain, BlocksAndThreadsGiveTheSameBitsAndRecords) {
  Random random(51);
  for (int trial = 0; trial < 40 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    Terrain ground = random_terrain(random, 20 + random() % 70, 20 + random() % 70);
    for (float& height : ground.z)
      height += height < 126 && trial % 2 == 0 ? static_cast<float>(random() % 999) / 997 : 0;
    const std::vector<double> runoff =
        draw<double>(random, {NAN, 0.3, 1.7}, trial % 3 == 0 ? ground.z.size() : 0);
    terrain::Options options = inner_options(ground, 1 + trial % 3);
    if (trial % 5 != 0) options.rain = 0.1 * static_cast<double>(1 + random() % 9);
    options.query.is_nested = trial % 4 == 0;
    const auto [wanted, whole] = rain_in_blocks(ground, options, runoff, {});
    const auto [surface, parts] =
        rain_in_blocks(ground, options, runoff, {7 + random() % 12, 7 + random() % 40});
    ASSERT_TRUE(same_bits(surface, wanted));
    ASSERT_EQ(parts.undrained, whole.undrained);
    ASSERT_EQ(parts.records.pools.size(), whole.records.pools.size());
    for (std::size_t i = 0; i < whole.records.pools.size(); ++i) {
      const auto facts = [&](const terrain::Account& account) {
        const Pool& pool = account.records.pools[i];
        return std::tuple(pool.cells, pool.volume, pool.lowest, pool.spill, pool.parent,
                          pool.spills_to, pool.catchment_area, pool.full_at, pool.overflow);
      };
      ASSERT_EQ(facts(parts), facts(whole));
    }
  }
}

Terrain noise(Random& random, std::size_t side, unsigned heights) {
  Terrain ground{side, side, std::vector<float>(side * side)};
  for (float& height : ground.z) height = static_cast<float>(random() % heights);
  return ground;
}

TEST(Rain, ATreeThatThreadsShareMatchesTheTwin) {
  Random random(53);
  const Terrain ground = noise(random, 300, 120);
  terrain::Options options = inner_options(ground, 3);
  options.rain = 8;
  options.query.is_nested = true;
  const auto [surface, account] = rain_in_blocks(ground, options, {}, {});
  ASSERT_GT(account.records.pools.size(), 2 * range_length);
  EXPECT_TRUE(same_bits(surface, NaiveRain(ground).after(8).second));
}

TEST(Rain, ManyPitsGiveTheSameBitsOnAnyThreads) {
  Random random(54);
  for (const unsigned heights : {12, 1 << 20}) {
    const Terrain ground = noise(random, 850, heights);
    const auto rain = [&](unsigned threads, double depth) {
      terrain::Options options = inner_options(ground, threads);
      options.rain = depth;
      std::vector<float> surface(ground.z.size());
      run_in_memory(Action::fill, inner_ground(ground, options), ground.view(surface),
                    terrain::Detail::none);
      return surface;
    };
    EXPECT_TRUE(same_bits(rain(3, heights / 16.0), rain(1, heights / 16.0)));
    EXPECT_TRUE(same_bits(rain(2, heights), filled(ground)));
  }
}

TEST(Rain, AHugeOneGivesTheFill) {
  Random random(52);
  for (int trial = 0; trial < 40; ++trial) {
    Terrain ground = random_terrain(random, 30, 40);
    if (trial % 4 == 0) ground.rules.max_depth = 5;
    std::vector<float> surface(ground.z.size());
    Depressions(ground.view(), ground.options()).fill({trial % 2 == 0 ? 200 : 1e300}, surface);
    ASSERT_TRUE(same_bits(surface, filled(ground))) << trial;
  }
}

TEST(Rain, OneGreatBowlFindsItsLevelInRoundsOfSums) {
  Terrain ground{300, 300, {}};
  for (int row = -150; row < 150; ++row) {
    for (int column = -150; column < 150; ++column)
      ground.z.push_back(static_cast<float>(row * row + column * column));
  }
  terrain::Options options = inner_options(ground);
  options.rain = 4000;
  const std::vector<float> wanted = NaiveRain(ground).after(4000).second;
  EXPECT_TRUE(same_bits(rain_in_blocks(ground, options, {}, {}).first, wanted));
  EXPECT_TRUE(same_bits(rain_in_blocks(ground, options, {}, {128, 200}).first, wanted));
}

TEST(Rain, AProfileIsATerrainOfOneRowBetweenWalls) {
  each_sequence<float>({0, 1, 2, 4}, 6, [](const std::vector<float>& z) {
    Terrain ground{1, 6, z, {.only_sinks = true}, {}, {1, 0, 0, 0, 0, 1}};
    std::vector<float> surface(z.size());
    Depressions(z).fill({0.25}, surface);
    ASSERT_TRUE(same_bits(surface, NaiveRain(ground).after(0.25).second));
  });
}

}  // namespace
}  // namespace spillpoint::tests
