#include "spillpoint/profile.hpp"

#include <algorithm>

#include "profile/running.hpp"
#include "support.hpp"

namespace spillpoint::tests {
namespace {

using profile::Direction;
using profile::Extreme;

constexpr std::array outlets = {Outlet::first, Outlet::last, Outlet::both};

template <typename T>
bool above(T one, T other, bool depths) {
  return depths ? one < other : one > other;
}

/// The highest of z[own] and z[from, to), looking at every value.
template <typename T>
T highest(const std::vector<T>& z, std::size_t own, std::size_t from, std::size_t to, bool depths) {
  T best = z[own];
  for (std::size_t i = from; i < to; ++i) best = above(z[i], best, depths) ? as_moved(z[i]) : best;
  return best;
}

template <typename T>
std::vector<T> naive_fill(const std::vector<T>& z, Outlet outlet, bool depths) {
  std::vector<T> result;
  for (std::size_t i = 0; i < z.size(); ++i) {
    const T left = highest(z, i, 0, i, depths);
    const T right = highest(z, i, i, z.size(), depths);
    const bool goes_left =
        outlet == Outlet::both ? above(right, left, depths) : outlet == Outlet::first;
    result.push_back(goes_left ? left : right);
  }
  return result;
}

template <typename T>
std::vector<T> carve_with_divide(const std::vector<T>& z, std::size_t divide, bool depths) {
  std::vector<T> result;
  for (std::size_t i = 0; i < z.size(); ++i) {
    result.push_back(highest(z, i, std::min(i, divide), std::max(i, divide), !depths));
  }
  return result;
}

template <typename T>
auto total_change(const std::vector<T>& before, const std::vector<T>& after) {
  using Sum = std::conditional_t<std::is_integral_v<T>, __int128_t, long double>;
  Sum sum = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (before[i] < after[i]) sum += Sum{after[i]} - Sum{before[i]};
    if (before[i] > after[i]) sum += Sum{before[i]} - Sum{after[i]};
  }
  return sum;
}

template <typename T>
std::vector<T> naive_carve(const std::vector<T>& z, Outlet outlet, bool depths) {
  std::vector<T> best = carve_with_divide(z, outlet == Outlet::first ? z.size() : 0, depths);
  for (std::size_t divide = 1; outlet == Outlet::both && divide <= z.size(); ++divide) {
    const std::vector<T> other = carve_with_divide(z, divide, depths);
    if (total_change(z, other) < total_change(z, best)) best = other;
  }
  return best;
}

template <typename T>
void expect_naive_results(const std::vector<T>& z, bool sums_are_exact = true) {
  for (const Outlet outlet : outlets) {
    for (const bool depths : {false, true}) {
      const ProfileOptions options = {outlet, depths};
      const std::vector<T> filled = naive_fill(z, outlet, depths);
      ASSERT_TRUE(same_bits(fill(z, options), filled)) << testing::PrintToString(z);
      ASSERT_EQ(drains(z, options), total_change(z, filled) == 0) << testing::PrintToString(z);
      std::vector<T> carved = z;
      carve(carved, std::span(carved), options);
      ASSERT_TRUE(drains(carved, options));
      if (outlet != Outlet::both || sums_are_exact) {
        ASSERT_TRUE(same_bits(carved, naive_carve(z, outlet, depths))) << testing::PrintToString(z);
      }
    }
  }
}

template <typename T>
class Profiles : public testing::Test {};
using Heights =
    testing::Types<std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, float, double>;
TYPED_TEST_SUITE(Profiles, Heights);

TYPED_TEST(Profiles, AllTinyOnesMatchTheNaiveTwins) {
  std::vector<TypeParam> choices = {0, 1, 3, 4};
  if constexpr (std::is_floating_point_v<TypeParam>) choices.back() = NAN;
  for (std::size_t length = 0; length <= 6; ++length) {
    each_sequence(choices, length, [](const auto& z) { expect_naive_results(z); });
  }
}

TYPED_TEST(Profiles, RandomOnesMatchTheNaiveTwins) {
  Random random(1);
  for (std::size_t length = 0; length < 70; ++length) {
    expect_naive_results(draw(random, awkward_values<TypeParam>(), length),
                         std::is_integral_v<TypeParam>);
    expect_naive_results(draw<TypeParam>(random, {0, 2, 5, 6, 7, 20, 21, 50}, length));
  }
}

TYPED_TEST(Profiles, EveryTargetRunsExtremesLikeAPlainLoop) {
  using T = TypeParam;
  Random random(2);
  for (const Target target : supported_targets()) {
    for (std::size_t trial = 0; trial < 4000; ++trial) {
      const Extreme extreme = trial % 2 == 0 ? Extreme::min : Extreme::max;
      const bool forward = trial % 4 < 2;
      const std::size_t offset = random() % 8;
      // A few awkward values among many that change nothing, so that extremes turn up late too.
      std::vector<T> choices = draw(random, awkward_values<T>(), 4);
      choices.resize(4 + random() % 30, profile::weakest<T>(extreme));
      std::vector<T> values = draw(random, choices, offset + random() % 50);

      std::vector<T> wanted = values;
      T best = profile::weakest<T>(extreme);
      for (std::size_t i = offset; i < values.size(); ++i) {
        T& value = wanted[forward ? i : values.size() - 1 - (i - offset)];
        if (profile::beats(extreme, value, best)) best = value;
        if (profile::beats(extreme, best, value)) value = as_moved(best);
      }
      const std::span<T> part = std::span(values).subspan(offset);
      ASSERT_EQ(profile::run_extreme<T>(target, extreme,
                                        forward ? Direction::forward : Direction::backward, part,
                                        part, profile::weakest<T>(extreme)),
                best);
      ASSERT_TRUE(same_bits(values, wanted));
    }
  }
}

TEST(Profile, LongOnesCarryOverBlocks) {
  for (const std::size_t peak : {0, 1023, 1024, 2047, 2500}) {
    std::vector<double> z(2501);
    for (std::size_t i = 0; i < z.size(); ++i) z[i] = -std::abs(1.0 * i - 1.0 * peak);
    EXPECT_TRUE(drains(z, {.outlet = Outlet::both}));
    for (const std::size_t pit : {1, 1024, 1025, 2048, 2499}) {
      std::vector<double> pitted = z;
      pitted[pit] -= 10;
      EXPECT_FALSE(drains(pitted, {.outlet = Outlet::both}));
      EXPECT_TRUE(same_bits(fill(pitted), naive_fill(pitted, Outlet::both, false)));
    }
  }
}

TEST(Profile, NoDrainingProfileIsCheaperThanTheCarve) {
  const std::vector<int> choices = {0, 1, 2, 3};
  each_sequence(choices, 4, [&](const std::vector<int>& z) {
    for (const Outlet outlet : outlets) {
      __int128_t least = INT32_MAX;
      each_sequence(choices, 4, [&](const std::vector<int>& other) {
        if (std::ranges::equal(other, z, std::less_equal()) &&
            naive_fill(other, outlet, false) == other) {
          least = std::min(least, total_change(z, other));
        }
      });
      EXPECT_TRUE(total_change(z, carve(z, {.outlet = outlet})) == least);
    }
  });
}

TEST(Profile, EachVerbHasItsDefaultOutlet) {
  const std::vector z = {1, 5, 2, 4, 3};
  EXPECT_EQ(fill(z), (std::vector{1, 5, 4, 4, 3}));
  EXPECT_EQ(carve(z), (std::vector{1, 1, 1, 1, 1}));
  EXPECT_FALSE(drains(std::array{1, 5, 3}));
}

TEST(Profile, RefusesAResultOfAnotherLengthOrPartlyOverTheGround) {
  std::vector z = {3, 1, 2, 4};
  const std::span all(z);
  EXPECT_THROW(fill(z, all.first(3)), std::invalid_argument);
  EXPECT_THROW(carve(all.first(3), all.last(3)), std::invalid_argument);
}

}  // namespace
}  // namespace spillpoint::tests
