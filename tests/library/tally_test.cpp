#include "support/tally.hpp"

#include "support.hpp"

namespace spillpoint::tests {
namespace {

template <typename T>
class Tallies : public testing::Test {};
using Heights =
    testing::Types<std::int8_t, std::uint16_t, std::int32_t, std::int64_t, float, double>;
TYPED_TEST_SUITE(Tallies, Heights);

TYPED_TEST(Tallies, MatchAPlainLoopOnEveryTarget) {
  using T = TypeParam;
  Random random(50);
  std::vector<T> values = awkward_values<T>();
  if constexpr (std::is_floating_point_v<T>) {
    // Sums of these are exact in any order.
    values = {0, -T{0}, 1.5, -7, 1024, std::numeric_limits<T>::quiet_NaN()};
  }
  for (std::size_t length = 0; length < 600; ++length) {
    const std::vector<T> before = draw(random, values, length);
    std::vector<T> after = draw(random, values, length);
    std::copy_n(before.begin(), random() % (length + 1), after.begin());
    Tally<T> wanted;
    for (std::size_t i = 0; i < length; ++i) {
      const Gap<T> change = gap(before[i], after[i]);
      wanted += {change > 0, change, change};
    }
    for (const Target target : supported_targets()) {
      const Tally<T> found = tally_changes<T>(before, after, target);
      ASSERT_TRUE(found.cells == wanted.cells && found.sum == wanted.sum &&
                  found.max == wanted.max);
    }
  }
}

}  // namespace
}  // namespace spillpoint::tests
