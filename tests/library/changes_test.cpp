#include "ground/changes.hpp"

#include "support.hpp"

namespace spillpoint::tests {
namespace {

template <typename T>
class Tallies : public testing::Test {};
using TallyHeights =
    testing::Types<std::int8_t, std::uint16_t, std::int32_t, std::int64_t, float, double>;
TYPED_TEST_SUITE(Tallies, TallyHeights);

TYPED_TEST(Tallies, MatchAPlainLoopOnEveryTarget) {
  using T = TypeParam;
  Random random(50);
  std::vector<T> values = awkward_values<T>();
  if constexpr (std::is_floating_point_v<T>) {
    // Sums of these are exact in any order.
    values = {0, -T{0}, 1.5, -7, 1024, std::numeric_limits<T>::quiet_NaN()};
  }
  for (std::size_t length = 0; length <= terrain::tile_columns; ++length) {
    const std::vector<T> before = draw(random, values, length);
    std::vector<T> after = draw(random, values, length);
    std::copy_n(before.begin(), random() % (length + 1), after.begin());
    terrain::Changes wanted;
    for (std::size_t i = 0; i < length; ++i) {
      const Gap<T> change = gap(before[i], after[i]);
      wanted.add(change > 0, change, change, 2);
    }
    for (const Target target : supported_targets()) {
      terrain::Changes found;
      const terrain::CellShape shape = {1, 2, 2};
      found.add_tile(GridView(before.data(), length > 0, length),
                     GridView(after.data(), length > 0, length), {&shape, 1}, target);
      ASSERT_TRUE(found.cells == wanted.cells && found.integer_sum == wanted.integer_sum &&
                  found.max == wanted.max);
      ASSERT_EQ(static_cast<double>(found.float_sum), static_cast<double>(wanted.float_sum));
    }
  }
}

TYPED_TEST(Tallies, FindTheLikelyNodataThatAPlainLoopDoes) {
  using T = TypeParam;
  Random random(51);
  const terrain::ValueRange range = terrain::CellType::of<T>().range();
  std::vector<T> rare;
  for (const double value : {-9999., -999., -700., -500., -499., -32768., 16383., 16384., 32767.,
                             65535., 40000., -3.4028234e38}) {
    if (value >= range.lowest && value <= range.highest) rare.push_back(static_cast<T>(value));
  }
  rare.push_back(1);
  for (int trial = 0; trial < 500; ++trial) {
    const std::size_t columns = 1 + random() % terrain::tile_columns;
    std::vector<T> cells = draw<T>(random, {0, 5, 100}, 3 * columns);
    for (const T value : draw(random, rare, 3)) cells[random() % cells.size()] = value;
    terrain::Options options;
    for (const T value : draw(random, rare, random() % 3)) options.nodata.push_back(value);
    LikelyNodata wanted;
    for (const T cell : cells) {
      if (std::ranges::count(options.nodata, cell) == 0) wanted.add(static_cast<double>(cell));
    }
    for (const Target target : supported_targets()) {
      options.target = target;
      terrain::Census census;
      census.watch_tile({GridView<const T>(cells.data(), 3, columns), {}, {}, options});
      ASSERT_EQ(census.likely_nodata.warnings(""), wanted.warnings(""));
    }
  }
}

}  // namespace
}  // namespace spillpoint::tests
