// Shapes on a grid, channels and barriers.
#include <map>
#include <set>

#include "carve/channels.hpp"
#include "ground/shapes.hpp"
#include "internals.hpp"
#include "spillpoint/pools.hpp"

namespace spillpoint::tests {
namespace {

std::vector<GridLine> random_lines(Random& random, Extent grid, std::size_t count) {
  const auto place = [&](std::size_t size) {
    return static_cast<double>(random() % (size * 97 + 400)) / 97 - 2.503;
  };
  std::vector<GridLine> lines(count);
  for (GridLine& line : lines) {
    for (std::size_t i = 2 + random() % 3; i > 0; --i)
      line.push_back({place(grid.rows), place(grid.columns) + 1e-3 * std::sqrt(i)});
  }
  return lines;
}

std::vector<std::uint8_t> marks_of(const terrain::Shapes& shapes, Extent grid) {
  std::vector<std::uint8_t> marks(grid.cells());
  mark_shapes(shapes, GridView(marks.data(), grid.rows, grid.columns));
  return marks;
}

/// Whether a segment meets a cell, as it does if no axis parts the two.
bool touches(GridPoint from, GridPoint to, double row, double column) {
  const double down = to.row - from.row;
  const double right = to.column - from.column;
  return std::abs(from.row + down / 2 - row) <= (1 + std::abs(down)) / 2 &&
         std::abs(from.column + right / 2 - column) <= (1 + std::abs(right)) / 2 &&
         std::abs((row - from.row) * right - (column - from.column) * down) <=
             (std::abs(down) + std::abs(right)) / 2;
}

TEST(Shapes, ALineMarksTheCellsThatItTouches) {
  Random random(80);
  for (int trial = 0; trial < 500; ++trial) {
    const GridLine line = random_lines(random, {9, 12}, 1)[0];
    std::vector<std::uint8_t> wanted(9UL * 12);
    for (std::size_t cell = 0; cell < wanted.size(); ++cell) {
      const auto [row, column] = std::div(static_cast<int>(cell), 12);
      for (std::size_t i = 1; i < line.size(); ++i)
        wanted[cell] |= touches(line[i - 1], line[i], row, column);
    }
    ASSERT_EQ(marks_of({.lines = {line}}, {9, 12}), wanted) << trial;
  }
}

TEST(Shapes, APolygonRoundSomeCellsMarksJustThose) {
  const GridLine outer = {{-0.5, 0.5}, {-0.5, 9}, {2.5, 9}, {2.5, 0.5}};
  const GridLine hole = {{0.5, 1.5}, {0.5, 2.5}, {1.5, 2.5}, {1.5, 1.5}, {0.5, 1.5}};
  EXPECT_EQ(marks_of({.points = {{3.2, -0.4}}, .polygons = {{outer, hole}}}, {4, 4}),
            (std::vector<std::uint8_t>{0, 1, 1, 1, 0, 1, 0, 1, 0, 1, 1, 1, 1, 0, 0, 0}));
  EXPECT_THROW(marks_of({.lines = {{{0, NAN}}}}, {4, 4}), std::invalid_argument);
}

/// Cuts the channels, if they have no loop and only plain ends, and otherwise returns nothing.
template <typename T>
std::optional<Ground<T>> with_channels_cut(Ground<T> ground) {
  std::map<std::size_t, std::set<std::size_t>> links;
  for (const GridLine& line : std::exchange(ground.rules.channels, {})) {
    terrain::trace(
        line, {ground.rows, ground.columns}, ground.rules.connectivity == 8,
        [&](std::span<const std::size_t> chain) {
          for (std::size_t i = 0; i < chain.size(); ++i) {
            for (const std::size_t j : {i, i - 1, i + 1}) {
              if (j < chain.size() && !ground.missing(chain[i]) && !ground.missing(chain[j]))
                links[chain[i]].insert(chain[j]);
            }
          }
        });
  }
  for (auto& [cell, others] : links) others.erase(cell);
  // Returns the cells that drain through `cell`, as it drains to `below`. Nothing is a loop.
  const auto upstream = [&](std::size_t cell, std::size_t below) {
    std::vector<std::array<std::size_t, 2>> all = {{cell, below}};
    for (std::size_t i = 0; i < all.size() && i <= links.size(); ++i) {
      for (const std::size_t next : links[all[i][0]]) {
        if (next != all[i][1]) all.push_back({next, all[i][0]});
      }
    }
    return all;
  };
  Ground<T> cut = ground;
  for (const auto& [first, others] : links) {
    const auto network = upstream(first, SIZE_MAX);
    if (network.size() > links.size()) return std::nullopt;
    std::size_t mouth = SIZE_MAX;
    for (const auto [cell, below] : network) {
      if (links[cell].size() <= 1 &&
          (mouth == SIZE_MAX || ground.above(ground.z[mouth], ground.z[cell]) ||
           (ground.z[mouth] == ground.z[cell] && cell < mouth)))
        mouth = cell;
    }
    for (const auto [cell, below] : mouth == first ? network : decltype(network)()) {
      for (const auto [source, next] : upstream(cell, below)) {
        if (ground.above(cut.z[cell], ground.z[source])) cut.z[cell] = ground.z[source];
      }
    }
  }
  return links.empty() ? std::nullopt : std::optional(cut);
}

template <typename T>
class Lines : public testing::Test {};
using LineHeights = testing::Types<std::uint8_t, float>;
TYPED_TEST_SUITE(Lines, LineHeights);

TYPED_TEST(Lines, ChannelsComeBeforeEveryVerbAsInTheTwin) {
  Random random(81);
  int tried = 0;
  for (int trial = 0; trial < 150 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    auto ground = random_ground<TypeParam>(random, 12 + random() % 9, 12 + random() % 9);
    const Extent size = {ground.rows, ground.columns};
    ground.rules.channels = random_lines(random, size, 1 + random() % 3);
    for (GridLine& line : ground.rules.channels) line.resize(2);
    const auto cut = with_channels_cut(ground);
    if (!cut) continue;
    ++tried;
    ASSERT_TRUE(same_bits(filled(ground, 1 + trial % 3), naive_fill(*cut)));
    ASSERT_TRUE(same_bits(carved(ground), carved(*cut)));
    ASSERT_EQ(drains(ground.view(), ground.options()), drains(cut->view(), cut->options()));
    ASSERT_EQ(Depressions(ground.view(), ground.options()).pools().size(),
              pools(cut->view(), cut->options()).size());
    for (GridLine& line : ground.rules.channels) std::ranges::reverse(line);
    ASSERT_TRUE(same_bits(filled(ground), naive_fill(*cut)));
  }
  EXPECT_GT(tried, 90);
}

TEST(Channels, SlopesDrainTheirCellsAndCutsAddUp) {
  Random random(82);
  for (int trial = 0; trial < 60; ++trial) {
    auto ground = random_ground<float>(random, 25, 25);
    ground.rules.channels = random_lines(random, {25, 25}, 6);
    if (ground.missing(0)) continue;
    ground.rules.channels.push_back({{0, 0}, {9, 9}});
    ground.rules.min_slope = trial % 2 == 0 ? 0.125 : 0;
    ground.rules.strict = trial % 3 == 0;
    const std::vector<float> result = carved(ground);
    double rest = 0;
    for (std::size_t cell = 0; cell < result.size(); ++cell)
      rest += std::abs(double{result[cell]} - ground.z[cell]);
    for (const Cut& cut : cuts(ground.view(), ground.options())) rest -= cut.volume;
    ASSERT_NEAR(rest, 0, 1e-6) << trial;
    ground.rules.channels.clear();
    ASSERT_TRUE(drains(ground.with(result).view(), ground.options())) << trial;
  }
}

TEST(Channels, AJointOfTwoLinesIsNoEndAndARingDrainsToItsLowestCell) {
  Ground<float> ground{3, 5, {9, 9, 9, 9, 9, 7, 8, 1, 6, 5, 9, 9, 9, 9, 9}};
  ground.rules.channels = {{{1, 0}, {1, 2}}, {{1, 2}, {1, 4}}};
  const std::vector<float> wanted = {9, 9, 9, 9, 9, 7, 7, 1, 1, 1, 9, 9, 9, 9, 9};
  EXPECT_EQ(filled(ground), wanted);
  ground.rules.channels.clear();
  const std::vector<std::uint8_t> mask = {0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0};
  ground.rules.channel_mask = {mask.data(), 3, 5};
  EXPECT_EQ(filled(ground), wanted);

  Ground<float> ring{2, 3, {1, 5, 4, 6, 7, 3}};
  ring.rules.channels = {{{0, 0}, {0, 2}, {1, 2}, {1, 0}, {0, 0}}};
  EXPECT_EQ(filled(ring), (std::vector<float>{1, 3, 3, 6, 7, 3}));
  ring.rules.channels = {{{-9, 0}, {-5, 2}}};
  EXPECT_THROW(filled(ring), terrain::NoChannel);
}

/// The least level to which each cell can drain, if all but the barriers may be cut away.
template <typename T>
std::vector<T> level_behind(Ground<T> ground, const std::vector<std::uint8_t>& barriers) {
  for (std::size_t cell = 0; cell < ground.z.size(); ++cell) {
    if (barriers[cell] == 0 && !ground.missing(cell))
      ground.z[cell] = ground.rules.depths ? 125 : 0;
  }
  return naive_fill(ground);
}

TYPED_TEST(Lines, BarriersHoldOnlyWhatTheyMust) {
  Random random(83);
  for (int trial = 0; trial < 120 && !this->HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const Extent size = trial % 60 == 0 ? Extent{270, 300} : Extent{20, 24};
    auto ground = random_ground<TypeParam>(random, size.rows, size.columns);
    const std::vector<GridLine> lines = random_lines(random, size, 8);
    const std::vector<std::uint8_t> barriers = marks_of({.lines = lines}, size);
    std::vector<TypeParam> result = ground.z;
    if (trial % 3 == 1) {  // With no effort allowed, the flood does it all.
      const terrain::Options options = inner_options(ground);
      terrain::Ground inner = inner_ground(ground, options);
      inner.barriers = {barriers.data(), size.rows, size.columns};
      const terrain::ClosedCells none;
      terrain::Workspace work(inner, ground.view(result), none);
      terrain::carve(work, {}, 0);
    } else {
      ground.rules.barriers = lines;
      result = carved(ground, 1 + trial % 4);
    }
    const std::vector<TypeParam> held = level_behind(ground, barriers);
    const std::vector<TypeParam> water = naive_fill(ground.with(result));
    for (std::size_t cell = 0; cell < result.size(); ++cell) {
      ASSERT_FALSE(barriers[cell] != 0 ? result[cell] != ground.z[cell]
                                       : ground.above(result[cell], ground.z[cell]));
      ASSERT_EQ(water[cell], ground.above(held[cell], result[cell]) ? held[cell] : result[cell]);
    }
  }
}

TEST(Barriers, AreNeverLoweredWithAnyOptionAndTheRestCanBeFilled) {
  Random random(84);
  for (int trial = 0; trial < 300 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    auto ground = random_ground<float>(random, 18, 22);
    if (random() % 3 == 0) add_walls(ground, random);
    ground.rules.strict = random() % 3 == 0;
    ground.rules.min_slope = random() % 3 == 0 ? 0.3 : 0;
    const TerrainOptions<float> plain = ground.options();
    const bool can_drain = drains(ground.with(filled(ground)).view(), plain);
    const auto barriers = marks_of({.lines = random_lines(random, {18, 22}, 5)}, {18, 22});
    ground.rules.barrier_mask = {barriers.data(), 18, 22};
    if (random() % 3 == 0) ground.rules.max_depth = random() % 6;
    if (random() % 3 == 0) ground.rules.max_cells = 1 + random() % 4;
    ground.rules.fill_pits = random() % 2 == 0;
    ground.rules.fill_rest = random() % 2 == 0;
    const Ground<float> result = ground.with(carved(ground));
    for (std::size_t cell = 0; cell < barriers.size(); ++cell)
      ASSERT_FALSE(barriers[cell] != 0 && ground.above(ground.z[cell], result.z[cell]));
    ASSERT_TRUE(!ground.rules.fill_rest || !can_drain || drains(result.view(), plain));
  }
}

}  // namespace
}  // namespace spillpoint::tests
