// The fill in blocks, against the naive fill of the whole.
#include "terrain/blocks.hpp"

#include "ground.hpp"

namespace spillpoint::tests {
namespace {

using terrain::Packet;

std::vector<Packet> join_in_groups(const std::vector<Packet>& summaries, Extent parts) {
  const Tiling groups(parts, {2, 3});
  std::vector<terrain::JoinedPackets> joined;
  std::vector<Packet> above;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    joined.push_back(terrain::join_packets(
        crop(GridView(summaries.data(), parts.rows, parts.columns), groups[group])));
    above.push_back(joined.back().summary);
  }
  above = groups.size() == 1 ? std::vector<Packet>(1)
                             : join_in_groups(above, {groups.down(), groups.across()});
  std::vector<Packet> levels(summaries.size());
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const auto own = crop(GridView(levels.data(), parts.rows, parts.columns), groups[group]);
    for (std::size_t part = 0; part < groups[group].cells(); ++part) {
      own(part / own.columns(), part % own.columns()) =
          terrain::descend(joined[group].spills[part], above[group]);
    }
  }
  return levels;
}

/// `later` is the ground as the last reading finds it.
template <typename T>
std::pair<std::vector<T>, std::uint64_t> fill_in_blocks(const Ground<T>& ground, Extent size,
                                                        unsigned threads, std::vector<T> later) {
  const Extent whole = {ground.rows, ground.columns};
  const Tiling blocks(whole, size);
  std::vector<std::vector<Packet>> levels(blocks.size());
  const auto block = [&](std::size_t index, GridView<const T> heights) {
    TerrainOptions<T> options = ground.options(threads);
    options.missing = crop(options.missing, blocks[index]);
    options.sinks = crop(options.sinks, blocks[index]);
    return terrain::Block<T>{crop(heights, blocks[index]), options,
                             terrain::whole_edge(options).of_part(blocks[index], whole),
                             levels[index]};
  };
  for (auto left = terrain::count_rounds(ground.rules.holes, ground.rules.only_sinks);
       left-- > 0;) {
    std::vector<Packet> summaries;
    for (std::size_t i = 0; i < blocks.size(); ++i)
      summaries.push_back(summarise_block(block(i, ground.view())));
    const std::vector<Packet> found = join_in_groups(summaries, {blocks.down(), blocks.across()});
    for (std::size_t i = 0; i < blocks.size(); ++i) levels[i].push_back(found[i]);
  }
  std::uint64_t stranded = 0;
  for (std::size_t i = 0; i < blocks.size(); ++i)
    stranded += finish_block(block(i, ground.view(later)), crop(ground.view(later), blocks[i]));
  return {later, stranded};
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
using Heights = testing::Types<std::uint8_t, float, std::int64_t>;
TYPED_TEST_SUITE(Blocks, Heights);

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
