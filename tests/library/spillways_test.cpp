// The carve's safeguard: the ways over the spill points, and the choice between them and the plan.
#include <numeric>

#include "carve/passes.hpp"
#include "carve/plan.hpp"
#include "carve/spillways.hpp"
#include "carves.hpp"
#include "support/union_find.hpp"

namespace spillpoint::tests {
namespace {

/// Kruskal's method on the steps between all cells, by their higher end and then their lower one.
/// Returns each cell's next on its way to an outlet. An outlet is its own next.
template <typename T>
std::vector<std::size_t> naive_spillways(const Ground<T>& ground) {
  using Place = std::pair<T, std::size_t>;
  const std::size_t size = ground.z.size();
  std::vector<std::pair<Place, Place>> steps;
  std::vector<std::size_t> pending;
  std::vector<std::size_t> next(size, SIZE_MAX);
  UnionFind joined(size);
  for (std::size_t cell = 0; cell < size; ++cell) {
    if (ground.missing(cell)) continue;
    const bool is_outlet = ground.each_neighbour(cell, [&](std::size_t beside) {
      const std::pair<Place, Place> step = {{ground.z[cell], cell}, {ground.z[beside], beside}};
      if (step.second < step.first) steps.push_back(step);
    });
    if (is_outlet) pending.push_back(next[cell] = cell);
    if (is_outlet) joined.unite(pending[0], cell);
  }
  std::ranges::sort(steps);
  std::vector<std::vector<std::size_t>> tree(size);
  for (const auto& [high, low] : steps) {
    if (joined.first_of(high.second) == joined.first_of(low.second)) continue;
    joined.unite(high.second, low.second);
    tree[high.second].push_back(low.second);
    tree[low.second].push_back(high.second);
  }
  for (std::size_t i = 0; i < pending.size(); ++i) {
    for (const std::size_t beside : tree[pending[i]]) {
      if (next[beside] != SIZE_MAX) continue;
      next[beside] = pending[i];
      pending.push_back(beside);
    }
  }
  return next;
}

template <typename T>
std::vector<T> naive_cut_along_spillways(const Ground<T>& ground) {
  const std::vector<std::size_t> next = naive_spillways(ground);
  std::vector<T> result = ground.z;
  for (std::size_t pit = 0; pit < result.size(); ++pit) {
    if (!is_deep(ground, pit, 0)) continue;
    for (std::size_t cell = pit, last = SIZE_MAX; cell != last && ground.z[cell] >= ground.z[pit];
         last = std::exchange(cell, next[cell]))
      result[cell] = std::min(result[cell], ground.z[pit]);
  }
  return result;
}

/// With no effort, the first pass opens no pit, and every way takes its spillway.
template <typename T>
std::vector<T> cut_along_spillways(const Ground<T>& ground, Target target = best_target()) {
  using namespace terrain;
  std::vector<T> result = ground.z;
  Options options = inner_options(ground, 2);
  options.target = target;
  const ClosedCells no_walls;
  const Workspace work(inner_ground(ground, options), ground.view(result), no_walls);
  const Window all = {0, 0, ground.rows, ground.columns};
  SectorPasses<T> passes(work, {all, all, all.extent()}, 0, nullptr);
  auto sketches = passes.open_pits(true);
  auto plan = plan_ways(std::move(sketches.ways), all.extent(), options, 0);
  plan_spillways(std::move(sketches.spillways), all.extent(), options, plan);
  choose_routes(passes.follow_routes(plan.orders), all.extent(), options.wrap, 0, plan);
  passes.cut(plan.orders, nullptr);
  return result;
}

template <typename T>
void expect_the_naive_spillways(Random random) {
  for (int trial = 0; trial < 300; ++trial) {
    auto ground =
        random_ground<T>(random, 1 + random() % 40, 1 + random() % (trial % 9 ? 40 : 512));
    ground.rules.depths = ground.rules.wrap = false;  // A wrapped edge is a seam.
    const std::vector<T> wanted = naive_cut_along_spillways(ground);
    for (const Target target : supported_targets())
      ASSERT_TRUE(same_bits(cut_along_spillways(ground, target), wanted)) << trial;
  }
}

TEST(Spillways, InOneSectorTheyAreThoseOfTheNaiveTree) {
  expect_the_naive_spillways<float>(Random(70));
  expect_the_naive_spillways<std::int64_t>(Random(71));
}

TEST(Spillways, AllTinyTerrains) {
  for (const unsigned connectivity : {8, 4}) {
    each_sequence<float>({0, 1, 2}, 6, [&](const auto& inner) {
      Ground<float> ground{4, 5, {2, 1, 3, 3, 2, 3, 0, 0, 0, 1, 2, 0, 0, 0, 3, 0, 3, 2, 3, 3}};
      ground.rules.connectivity = connectivity;
      for (std::size_t i = 0; i < inner.size(); ++i) ground.z[6 + i + i / 3 * 2] = inner[i];
      ASSERT_EQ(cut_along_spillways(ground), naive_cut_along_spillways(ground));
    });
  }
}

TEST(Spillways, AcrossSeamsTheyClimbNoHigherThanTheSpillPoint) {
  Random random(72);
  const std::array<Extent, 4> sizes = {{{540, 560}, {30, 1100}, {1025, 24}, {60, 513}}};
  for (int trial = 0; trial < 8; ++trial) {
    const auto [rows, columns] = sizes[trial % 4];
    Ground<float> ground{rows, columns, std::vector<float>(rows * columns)};
    ground.rules.connectivity = trial % 3 == 0 ? 4 : 8;
    ground.rules.wrap = trial >= 4;
    // No two heights are equal, so a cut's height tells its pit.
    std::iota(ground.z.begin(), ground.z.end(), 0.0F);
    std::shuffle(ground.z.begin(), ground.z.end(), random);
    const std::vector<float> filled = naive_fill(ground);
    std::vector<float> spill_levels(filled.size());
    for (std::size_t cell = 0; cell < filled.size(); ++cell)
      spill_levels[static_cast<std::size_t>(ground.z[cell])] = filled[cell];

    const std::vector<float> result = cut_along_spillways(ground);
    ASSERT_TRUE(nothing_rose(ground, result) && all_drains(ground, result)) << trial;
    for (std::size_t cell = 0; cell < result.size(); ++cell)
      ASSERT_LE(ground.z[cell], spill_levels[static_cast<std::size_t>(result[cell])]) << trial;
  }
}

/// A level floor behind walls of 100. The eastern wall begins at column 400, and crosses a seam.
/// Two gorges lead through it, and the first has a dam of 30. The second gets round its dam by one
/// cell of a parcel whose waypoint lies far from there, so the sketch overprices it.
Ground<double> misleading_gorges(std::size_t row, std::size_t dam, unsigned connectivity) {
  Ground<double> ground{200, 700, std::vector(200 * 700, 100.0), {.connectivity = connectivity}};
  const GridView<double> z = ground.view(ground.z);
  for (std::size_t i = 3; i < 197; ++i) std::fill_n(&z(i, 3), 397, 0);
  for (std::size_t i = 400; i < 700; ++i) z(20, i) = z(row, i) = 0.01;
  z(20, 450) = 30;
  z(row, dam) = 100;
  const std::size_t left = dam / 16 * 16;
  for (std::size_t i = 1; i <= 16; ++i) std::fill_n(&z(row + i, left), 16, 1.5);
  std::fill_n(&z(row + 1, dam - 1), 3, 1);
  std::fill_n(&z(row + 16, left + 15), 700 - left - 15, 0.3);
  return ground;
}

TEST(Spillways, NoWayCostsMoreThanTheOneOverTheSpillPoint) {
  Random random(73);
  for (int trial = 0; trial < 12; ++trial) {
    const auto ground = misleading_gorges(47 + 16 * (random() % 8), 488 + 16 * (random() % 8),
                                          trial % 2 == 0 ? 8 : 4);
    const auto cost_of = [&](const std::vector<double>& result) {
      return std::transform_reduce(ground.z.begin(), ground.z.end(), result.begin(), 0.0,
                                   std::plus(), std::minus());
    };
    const double over_the_spill_point = cost_of(naive_cut_along_spillways(ground));
    ASSERT_LT(over_the_spill_point, 6);
    const std::vector<double> result = carved_with_effort(ground, terrain::usual_effort);
    EXPECT_TRUE(all_drains(ground, result));
    EXPECT_LE(cost_of(result), over_the_spill_point * (1 + 1e-12)) << trial;

    std::vector<double> in_blocks = ground.z;
    const terrain::Options options = inner_options(ground);
    run_in_blocks(*make_verb(Action::carve, options, terrain::Detail::none),
                  inner_ground(ground, options), {512, 512}, ground.view(in_blocks));
    EXPECT_TRUE(same_bits(in_blocks, result));
  }
}

TEST(Spillways, AWayGoesOnWhereTheOneThatItJoinsWasNotCut) {
  Ground<double> ground = misleading_gorges(111, 600, 8);
  const GridView<double> z = ground.view(ground.z);
  // A higher basin lies beside the first gorge, which the plan takes and the carve does not.
  for (std::size_t row = 22; row < 100; ++row) std::fill_n(&z(row, 460), 120, 0.005);
  z(21, 500) = 0.02;
  const std::vector<double> result = carved_with_effort(ground, terrain::usual_effort);
  EXPECT_TRUE(all_drains(ground, result));
  EXPECT_EQ(result[20 * 700 + 450], 30);
  EXPECT_EQ(result[20 * 700 + 699], 0.005);
  EXPECT_EQ(result[111 * 700 + 699], 0);
}

TEST(Spillways, AHubThatIsTooSmallForTheRoutesSaysWhatItNeeds) {
  const auto ground = spiral(600);
  const terrain::Options options = inner_options(ground);
  auto result = ground.z;
  std::vector<double> caps = {1000};
  for (bool fits = false; !fits && caps.size() < 5;) {
    try {
      run_in_blocks(*make_verb(Action::carve, options, terrain::Detail::none),
                    inner_ground(ground, options), {512, 512}, ground.view(result), caps.back());
      fits = true;
    } catch (const terrain::HubTooLarge& need) {
      caps.push_back(need.bytes);
    }
  }
  // The first refusal is for the sketches, and the second for the routes.
  EXPECT_EQ(caps.size(), 3);
  EXPECT_TRUE(same_bits(result, carved_with_effort(ground, terrain::usual_effort)));
}

}  // namespace
}  // namespace spillpoint::tests
