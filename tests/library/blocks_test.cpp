// The fill in blocks, against the naive fill of the whole.
#include <numeric>

#include "internals.hpp"

namespace spillpoint::tests {
namespace {

template <typename T>
std::pair<std::vector<T>, std::uint64_t> fill_in_blocks(const Ground<T>& ground, Extent size,
                                                        unsigned threads, std::vector<T> later) {
  const terrain::Options options = inner_options(ground, threads);
  const auto verb = make_verb(Action::fill, options,
                              threads == 2 ? terrain::Detail::totals : terrain::Detail::none);
  const terrain::Account account =
      run_in_blocks(*verb, inner_ground(ground, options), size, ground.view(later)).first;
  return {later, account.stranded};
}

template <typename T>
void expect_twin(const Ground<T>& ground, Extent size, unsigned threads = 1) {
  const bool has_walls = ground.rules.holes == Holes::wall || ground.rules.only_sinks;
  const Ground<T> twin = has_walls ? with_walls_marked(ground) : ground;
  std::uint64_t cut_off = 0;
  for (std::size_t cell = 0; cell < ground.z.size(); ++cell)
    cut_off += twin.missing(cell) && !ground.missing(cell);
  const auto [found, stranded] = fill_in_blocks(ground, size, threads, ground.z);
  ASSERT_TRUE(same_bits(found, naive_fill(twin)));
  ASSERT_EQ(stranded, cut_off);
}

template <typename T>
class Blocks : public testing::Test {};
using BlockHeights = testing::Types<std::uint8_t, float, std::int64_t>;
TYPED_TEST_SUITE(Blocks, BlockHeights);

TYPED_TEST(Blocks, RandomTerrainsMatchTheTwin) {
  Random random(40);
  for (int trial = 0; trial < 150 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const bool large = trial % 49 == 0;
    auto ground = random_ground<TypeParam>(random, large ? 300 : 1 + random() % 24,
                                           large ? 560 : 1 + random() % 24);
    if (trial % 2 == 0) add_walls(ground, random);
    expect_twin(ground, large ? Extent{270, 300} : Extent{1 + random() % 9, 1 + random() % 9},
                1 + trial % 3);
  }
}

TYPED_TEST(Blocks, AwkwardValuesKeepTheirBits) {
  Random random(41);
  for (int trial = 0; trial < 150 && !this->HasFailure(); ++trial) {
    Ground<TypeParam> ground{6, 7, draw(random, awkward_values<TypeParam>(), 42)};
    ground.rules = {.nodata = draw(random, awkward_values<TypeParam>(), trial % 3),
                    .depths = trial % 5 == 0,
                    .holes = trial % 2 == 0 ? Holes::wall : Holes::outlet};
    expect_twin(ground, {2, 3});
  }
}

TEST(TinyBlocks, AllMatchTheTwin) {
  each_sequence<std::uint8_t>({0, 254, 255}, 8, [](const auto& z) {
    Ground<std::uint8_t> ground{3, 3, z, {.nodata = {255}, .only_sinks = z[7] == 0}};
    ground.z.insert(ground.z.begin(), 1);
    ground.sinks = {1, 0, 0, 0, 0, 0, 0, 0, 0};
    ground.rules.connectivity = z[6] == 0 ? 4 : 8;
    expect_twin(ground, {2, 2});
  });
}

TEST(TinyBlocks, OnlySinksNeedsAValidOne) {
  const Ground<float> ground{1, 3, {5, 9, 4}, {.nodata = {9}, .only_sinks = true}, {}, {0, 1, 0}};
  EXPECT_THROW(fill_in_blocks(ground, {1, 1}, 1, ground.z), terrain::NoOutlet);
}

TEST(TinyBlocks, GroundThatChangesBetweenReadingsIsRefused) {
  const Ground<float> ground{3, 3, {5, 5, 5, 5, 1, 5, 5, 5, 5}};
  EXPECT_THROW(fill_in_blocks(ground, {2, 2}, 1, {5, 5, 5, 5, 1, 3, 5, 5, 5}),
               terrain::GroundChanged);
}

}  // namespace
}  // namespace spillpoint::tests
