// Holes as walls, and sinks as the only outlets, alone and with the other options.
#include <numeric>

#include "internals.hpp"

namespace spillpoint::tests {
namespace {

template <typename T>
std::size_t count_differences(const std::vector<T>& one, const std::vector<T>& other) {
  return std::transform_reduce(one.begin(), one.end(), other.begin(), 0UL, std::plus(),
                               [](T a, T b) { return a < b || b < a; });
}

template <typename T>
void expect_twins(Ground<T> ground, std::optional<double> max_depth) {
  const Ground<T> twin = with_walls_marked(ground);
  std::size_t stranded = 0;
  for (std::size_t cell = 0; cell < ground.z.size(); ++cell) {
    stranded += twin.missing(cell) && !ground.missing(cell);
  }
  ground.rules.max_depth = max_depth;
  const auto wanted = naive_fill(max_depth ? with_deep_pits_as_sinks(twin, *max_depth) : twin);
  ASSERT_TRUE(same_bits(filled(ground, 1), wanted));
  ASSERT_TRUE(same_bits(filled(ground, 3), wanted));
  const terrain::Options options = inner_options(ground);
  ASSERT_EQ(
      run_in_memory(Action::check, inner_ground(ground, options), {}, terrain::Detail::verdict)
          .undrained,
      stranded + count_differences(ground.z, wanted));

  for (const bool fills : {false, true}) {
    ground.rules.fill_pits = ground.rules.fill_rest = fills;
    const std::vector<T> cut = carved(ground);
    if (fills || !max_depth) {
      ASSERT_TRUE(same_bits(naive_fill(twin.with(cut)), cut));
    }
    for (std::size_t cell = 0; cell < cut.size(); ++cell) {
      ASSERT_TRUE(!twin.missing(cell) || cut[cell] == ground.z[cell]);
      const bool rose = ground.above(cut[cell], ground.z[cell]);
      ASSERT_TRUE(rose ? fills : distance(cut[cell], ground.z[cell]) <= max_depth.value_or(999));
    }
  }
}

template <typename T>
class Walls : public testing::Test {};
using WallHeights = testing::Types<std::int8_t, std::uint32_t, float, std::int64_t>;
TYPED_TEST_SUITE(Walls, WallHeights);

TYPED_TEST(Walls, RandomTerrainsMatchTheTwins) {
  Random random(30);
  for (int trial = 0; trial < 200 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const bool large = trial % 50 == 0;
    auto ground = random_ground<TypeParam>(random, large ? 270 : 1 + random() % 20,
                                           large || trial % 10 == 1 ? 270 : 1 + random() % 20);
    add_walls(ground, random);
    expect_twins(ground, trial % 3 == 2 && !large ? std::optional(2.0) : std::nullopt);
  }
}

TEST(TinyWalls, AllMatchTheTwinsEvenAtTheGreatestHeight) {
  each_sequence<std::uint8_t>({0, 254, 255}, 9, [](const auto& z) {
    if (z[0] == 255) return;
    Ground<std::uint8_t> ground{3, 3, z, {.nodata = {255}, .only_sinks = true}};
    ground.sinks = {1, 0, 0, 0, 0, 0, 0, 0, 0};
    ground.rules.connectivity = z[8] == 0 ? 4 : 8;
    const Ground<std::uint8_t> twin = with_walls_marked(ground);
    ASSERT_TRUE(same_bits(filled(ground), naive_fill(twin)));
    if (z[7] != 0) return;
    const auto cut = carved(ground);
    ASSERT_TRUE(same_bits(naive_fill(twin.with(cut)), cut));
  });
}

TEST(TinyWalls, OnlySinksNeedsAValidOne) {
  const Ground<int> ground{1, 2, {5, 9}, {.nodata = {9}, .only_sinks = true}, {}, {0, 1}};
  EXPECT_THROW(filled(ground), std::invalid_argument);
  EXPECT_THROW(carved(ground), std::invalid_argument);
}

}  // namespace
}  // namespace spillpoint::tests
