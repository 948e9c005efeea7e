// Lists of pools, depth limits, slopes and the carve in blocks, against the same verb on the whole
// terrain.
#include "internals.hpp"
#include "spillpoint/pools.hpp"

namespace spillpoint::tests {
namespace {

using terrain::Detail;

auto counts_of(const terrain::Account& account) {
  const auto of = [](const terrain::Changes& moved) {
    return std::tuple(moved.cells, moved.max, static_cast<double>(moved.float_sum),
                      static_cast<double>(moved.integer_sum));
  };
  return std::tuple(account.valid, account.sinks, account.stranded, account.undrained,
                    of(account.lowered), account.raised.cells, account.raised.max);
}

auto pools_of(const terrain::Account& account) {
  std::vector<std::tuple<std::uint64_t, double, double, double, double, std::size_t, std::size_t>>
      all;
  for (const Pool& pool : account.records.pools) {
    all.emplace_back(pool.cells, pool.level, pool.max_depth, pool.area, pool.volume, pool.lowest,
                     pool.spill);
  }
  return all;
}

auto cuts_of(const terrain::Account& account) {
  std::vector<std::tuple<std::uint64_t, std::array<double, 5>, std::vector<std::size_t>>> all;
  for (const Cut& cut : account.records.cuts) {
    all.emplace_back(cut.cells,
                     std::array{cut.pit_height, cut.max_depth, cut.length, cut.area, cut.volume},
                     cut.line);
  }
  return std::tuple(all, account.records.left_out.count, account.records.left_out.volume());
}

/// Returns how often blocks were summarised.
template <typename T>
std::size_t expect_as_in_memory(Action action, const Ground<T>& ground, Extent block, Detail detail,
                                std::optional<double> rain = {}, Limits limits = {}) {
  terrain::Options options = inner_options(ground);
  options.query.limits = limits;
  options.rain = rain;
  options.query.wants_ids = detail == Detail::records;
  const terrain::Ground inner = inner_ground(ground, options);
  std::vector<T> wanted = ground.z;
  std::vector<T> found = ground.z;
  const auto verb = make_verb(action, options, detail);
  terrain::Account whole;
  try {
    whole = run_in_memory(action, inner, ground.view(wanted), detail);
  } catch (const std::range_error&) {
    EXPECT_THROW(run_in_blocks(*verb, inner, block, ground.view(found)), std::range_error);
    return 0;
  }
  const auto [account, visits] = run_in_blocks(*verb, inner, block, ground.view(found));
  EXPECT_TRUE(same_bits(found, wanted));
  EXPECT_EQ(counts_of(account), counts_of(whole));
  EXPECT_EQ(pools_of(account), pools_of(whole));
  EXPECT_TRUE(cuts_of(account) == cuts_of(whole));
  EXPECT_EQ(account.records.ids, whole.records.ids);
  return visits;
}

template <typename T>
Ground<T> ground_with_walls(Random& random, int trial) {
  auto ground = random_ground<T>(random, 1 + random() % 24, 3 + random() % 24);
  if (trial % 2 == 0) add_walls(ground, random);
  ground.rules.wrap = trial % 5 == 0;
  return ground;
}

template <typename T>
Ground<T> awkward_ground(Random& random, int trial, std::size_t rows, std::size_t columns) {
  const auto choices = draw(random, awkward_values<T>(), 2 + random() % 4);
  Ground<T> ground{rows, columns, draw(random, choices, rows * columns)};
  ground.rules = {.nodata = draw(random, awkward_values<T>(), trial % 3),
                  .depths = trial % 5 == 0,
                  .holes = trial % 2 == 0 ? Holes::wall : Holes::outlet};
  return ground;
}

Extent small_block(Random& random) {
  return {1 + random() % 9, 1 + random() % 9};
}

template <typename T>
void add_slope(Ground<T>& ground, Random& random) {
  ground.rules.min_slope = draw<double>(random, {0, 0, 1e-9, 0.01, 1.5}, 1)[0];
  ground.rules.strict = ground.rules.min_slope == 0;
  ground.rules.cell_sizes.clear();
  for (std::size_t row = 0, rows = random() % 2 == 0 ? 1 : ground.rows; row < rows; ++row)
    ground.rules.cell_sizes.push_back({1.0 + static_cast<double>(random() % 3), 2});
}

template <typename T>
class FloatBlocks : public testing::Test {};
using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(FloatBlocks, Floats);

TYPED_TEST(FloatBlocks, SlopesAndTheirPatches) {
  Random random(60);
  for (int trial = 0; trial < 200 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    auto ground = ground_with_walls<TypeParam>(random, trial);
    add_slope(ground, random);
    if (trial % 3 == 0) ground.rules.max_depth = random() % 6;
    expect_as_in_memory(trial % 7 == 0 ? Action::check : Action::fill, ground, small_block(random),
                        trial % 4 == 0 ? Detail::totals : Detail::records, {},
                        {.min_volume = trial % 5 == 1 ? 3.0 : 0.0});
  }
}

TYPED_TEST(FloatBlocks, SlopesOnAwkwardValues) {
  Random random(61);
  for (int trial = 0; trial < 300 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    auto ground = awkward_ground<TypeParam>(random, trial, 6, 7);
    add_slope(ground, random);
    expect_as_in_memory(Action::fill, ground, {2, 3}, Detail::none);
  }
}

TYPED_TEST(FloatBlocks, ListsOfPoolsOnAwkwardValues) {
  Random random(66);
  for (int trial = 0; trial < 300 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    auto ground = awkward_ground<TypeParam>(random, trial, 8, 9);
    ground.rules.connectivity = trial % 4 < 2 ? 4 : 8;
    expect_as_in_memory(Action::fill, ground, {3, 4}, Detail::records);
    std::uint64_t cells = 0;
    for (const Pool& pool : pools(ground.view(), ground.options())) cells += pool.cells;
    const std::vector<TypeParam> level = filled(ground);
    for (std::size_t cell = 0; cell < level.size(); ++cell)
      cells -= ground.above(level[cell], ground.z[cell]);
    EXPECT_EQ(cells, 0U);
  }
}

TEST(SlopedBlocks, AWayLongerThanTheFirstGuessStartsAgain) {
  // One flat winds to and fro for 7,000 cells, and only its first cell is an outlet.
  Ground<float> ground{141, 102, std::vector<float>(std::size_t{141} * 102, 9), {.strict = true}};
  const GridView<float> z = ground.view(ground.z);
  for (std::size_t row = 1; row < 140; row += 2) {
    std::fill_n(&z(row, 1), 100, 1);
    z(row - 1, row % 4 == 1 ? 1 : 100) = 1;
  }
  expect_as_in_memory(Action::fill, ground, {30, 102}, Detail::totals);
}

TEST(SlopedBlocks, OnlyBlocksThatCanChangeAreVisitedAgain) {
  Ground<float> ground{40, 40, std::vector<float>(1600), {.strict = true}};
  for (std::size_t cell = 0; cell < 1600; ++cell) ground.z[cell] = static_cast<float>(cell);
  // One visit each for the level fill, the guesses and the levels, and one after the next block's.
  EXPECT_LE(expect_as_in_memory(Action::fill, ground, {10, 10}, Detail::none), 4U * 16);
}

template <typename T>
class AnyBlocks : public testing::Test {};
using SomeHeights = testing::Types<std::uint8_t, float, std::int64_t>;
TYPED_TEST_SUITE(AnyBlocks, SomeHeights);

TYPED_TEST(AnyBlocks, ListsOfPools) {
  Random random(65);
  for (int trial = 0; trial < 300 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    // The large ones have blocks of several tiles, and lists of several pages.
    const bool large = trial % 149 == 0;
    auto ground = large ? random_ground<TypeParam>(random, 300, 560)
                        : ground_with_walls<TypeParam>(random, trial);
    for (std::size_t row = 0; trial % 3 == 0 && row < ground.rows; ++row)
      ground.rules.cell_sizes.push_back({1 + 0.1 * static_cast<double>(row), 0.7});
    expect_as_in_memory(trial % 7 == 0 ? Action::check : Action::fill, ground,
                        large ? Extent{270, 300} : small_block(random), Detail::records, {},
                        {.min_volume = trial % 4 == 1 ? 3.0 : 0.0});
  }
}

TYPED_TEST(AnyBlocks, DepthLimits) {
  Random random(62);
  for (int trial = 0; trial < 150 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const bool large = trial % 74 == 0;
    auto ground = large ? random_ground<TypeParam>(random, 300, 560)
                        : ground_with_walls<TypeParam>(random, trial);
    ground.rules.max_depth = random() % 6;
    const bool rains = std::is_floating_point_v<TypeParam> && trial % 4 == 1;
    expect_as_in_memory(trial % 7 == 0 && !rains ? Action::check : Action::fill, ground,
                        large ? Extent{270, 300} : small_block(random),
                        trial % 3 == 0 ? Detail::records : Detail::totals,
                        rains ? std::optional(0.5) : std::nullopt);
  }
}

/// Smooth basins that span several sectors, in few enough heights to have wide flats.
template <typename T>
Ground<T> basins(Random& random, std::size_t rows, std::size_t columns) {
  Ground<T> ground = random_ground<T>(random, rows, columns);
  const std::size_t roughness = 1 + random() % 3;
  for (std::size_t cell = 0; cell < ground.z.size(); ++cell) {
    if (ground.missing(cell) && cell % 4001 == 0) continue;
    const std::size_t row = cell / columns;
    const double waves = std::sin(static_cast<double>(cell % columns) / 37) +
                         std::sin(static_cast<double>(row) / 51);
    ground.z[cell] = static_cast<T>(100 + static_cast<int>(9 * waves) + random() % roughness);
    if (!ground.hidden.empty() && cell % 4003 != 0) ground.hidden[cell] = 0;
    if (!ground.sinks.empty() && cell % 40009 != 0) ground.sinks[cell] = 0;
  }
  return ground;
}

template <typename T>
void expect_to_drain_once_carved(const Ground<T>& ground) {
  const terrain::Options options = inner_options(ground, 3);
  Ground<T> after = ground;
  run_in_memory(Action::carve, inner_ground(ground, options), after.view(after.z), Detail::none);
  after.rules.fill_pits = false;
  EXPECT_TRUE(drains(after.view(), after.options()));
}

TYPED_TEST(AnyBlocks, TheCarve) {
  Random random(63 + sizeof(TypeParam));
  const std::array<Extent, 4> sizes = {{{530, 600}, {40, 1100}, {1030, 20}, {150, 513}}};
  for (int trial = 0; trial < 8 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    auto ground = basins<TypeParam>(random, sizes[trial % 4].rows, sizes[trial % 4].columns);
    ground.rules.wrap = trial % 8 >= 4;
    ground.rules.fill_pits = trial % 3 == 0;
    const Limits limits = {.min_volume = trial % 3 == 1 ? 4.0 : 0.0};
    expect_as_in_memory(Action::carve, ground, {512, 512},
                        trial == 2 ? Detail::totals : Detail::records, {}, limits);
    expect_to_drain_once_carved(ground);
    if constexpr (std::is_floating_point_v<TypeParam>) {
      add_slope(ground, random);
      expect_as_in_memory(Action::carve, ground, {512, 512},
                          trial == 5 ? Detail::none : Detail::records, {}, limits);
      expect_to_drain_once_carved(ground);
    }
  }
}

TEST(CarveInBlocks, AHubThatIsTooSmallSaysWhatItNeeds) {
  Random random(64);
  const auto ground = basins<float>(random, 100, 600);
  const terrain::Options options = inner_options(ground);
  std::vector<float> result = ground.z;
  const auto carve_with = [&](Detail detail, double bytes) {
    run_in_blocks(*make_verb(Action::carve, options, detail), inner_ground(ground, options),
                  {512, 512}, ground.view(result), bytes);
  };
  // What is enough for the plan is not enough for the list of cuts.
  double bytes = 1000;
  for (const Detail detail : {Detail::none, Detail::records}) {
    try {
      carve_with(detail, bytes);
      FAIL();
    } catch (const terrain::HubTooLarge& need) {
      carve_with(detail, bytes = need.bytes);
    }
  }
  std::vector<float> wanted = ground.z;
  run_in_memory(Action::carve, inner_ground(ground, options), ground.view(wanted), Detail::none);
  EXPECT_TRUE(same_bits(result, wanted));
}

}  // namespace
}  // namespace spillpoint::tests
