// The pools that a level fill lists, against the naive fill and against the whole tree of pools.
#include "internals.hpp"
#include "spillpoint/pools.hpp"

namespace spillpoint::tests {
namespace {

using Terrain = Ground<float>;

/// Floods over the cells that the naive fill raises, from the pool's lowest one.
void expect_naive_pool(const Terrain& ground, const std::vector<float>& level, const Pool& pool,
                       std::uint32_t id, std::vector<std::uint32_t>& ids) {
  std::vector<std::size_t> cells = {pool.lowest};
  ids[pool.lowest] = id;
  double volume = 0;
  std::pair<double, std::size_t> deepest = {0, 0};
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const double depth = std::abs(level[cells[i]] - ground.z[cells[i]]);
    volume += depth;
    deepest = std::min(deepest, {-depth, cells[i]});
    ground.each_neighbour(cells[i], [&](std::size_t next) {
      if (level[next] != ground.z[next] && std::exchange(ids[next], id) == 0) cells.push_back(next);
    });
  }
  EXPECT_EQ(std::tuple(pool.cells, pool.level, pool.volume, pool.max_depth, pool.lowest),
            std::tuple(cells.size(), level[cells[0]], volume, -deepest.first, deepest.second));
}

void expect_as_the_twins(const Terrain& ground, unsigned threads, Target target) {
  terrain::Options options = inner_options(ground, threads);
  options.target = target;
  options.query.wants_ids = true;
  std::vector<float> result(ground.z.size());
  const terrain::Records found = run_in_memory(Action::fill, inner_ground(ground, options),
                                               ground.view(result), terrain::Detail::records)
                                     .records;
  const Terrain twin = ground.rules.holes == Holes::wall ? with_walls_marked(ground) : ground;
  const std::vector<float> level = naive_fill(twin);
  ASSERT_TRUE(same_bits(result, level));
  std::vector<std::uint32_t> ids(level.size());
  for (std::uint32_t id = 0; const Pool& pool : found.pools)
    expect_naive_pool(twin, level, pool, ++id, ids);
  ASSERT_EQ(found.ids, ids);

  const Depressions whole(ground.view(), ground.options());
  ASSERT_EQ(whole.ids(), ids);
  for (std::size_t i = 0; const Pool& pool : whole.pools())
    ASSERT_EQ(found.pools[i++].spill, pool.spill);
}

TEST(OutermostPools, TheWholeTreeGivesTheSameBitsWhereSumsRound) {
  Random random(71);
  for (int trial = 0; trial < 20; ++trial) {
    auto ground = random_ground<double>(random, 60, 300);
    for (double& height : ground.z) height = height < 126 ? std::sqrt(height) : height;
    ground.rules.cell_sizes.resize(trial % 2 == 0 ? ground.rows : 1);
    for (double width = 1; CellSize & size : ground.rules.cell_sizes) size = {width += 0.1, 0.7};
    const auto listed = [](const std::vector<Pool>& all) {
      std::vector<std::tuple<std::size_t, double, double>> rows;
      rows.reserve(all.size());
      for (const Pool& pool : all) rows.emplace_back(pool.lowest, pool.area, pool.volume);
      return rows;
    };
    ASSERT_EQ(listed(pools(ground.view(), ground.options(2))),
              listed(Depressions(ground.view(), ground.options()).pools()))
        << trial;
  }
}

TEST(OutermostPools, AllTinyTerrainsMatchTheTwins) {
  each_sequence<float>({0, 1, 3}, 7, [](const std::vector<float>& z) {
    Terrain ground{4, 5, {4, 4, 4, 4, 4, 4, z[0], z[1], z[2], z[6], 4, z[3], z[4], z[5], 4}};
    ground.z.resize(20, 3);
    ground.rules.connectivity = z[6] == 1 ? 4 : 8;
    expect_as_the_twins(ground, 1, {});
  });
}

TEST(OutermostPools, RandomTerrainsMatchTheTwinsOnEveryTargetAndThreadCount) {
  Random random(70);
  for (int trial = 0; trial < 120 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    auto ground = trial % 30 == 0
                      ? random_ground<float>(random, 270, 280)
                      : random_ground<float>(random, 1 + random() % 30, 3 + random() % 30);
    if (trial % 4 == 2) add_walls(ground, random);
    for (const Target target : supported_targets())
      expect_as_the_twins(ground, 1 + random() % 3, target);
  }
}

}  // namespace
}  // namespace spillpoint::tests
