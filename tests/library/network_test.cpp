// River networks, against a naive twin and against the verbs on a single profile.
#include <algorithm>

#include "spillpoint/pools.hpp"
#include "support.hpp"

namespace spillpoint::tests {
namespace {

struct River {
  std::vector<double> z;
  std::vector<std::uint64_t> by;
  std::vector<std::uint64_t> flows_to;
  std::vector<double> x;

  [[nodiscard]] ProfileOptions options(ProfileOptions more = {}) const {
    more.by = by;
    more.flows_to = flows_to;
    more.distance = x;
    return more;
  }

  /// Returns the next valid value downstream or the size, and the distance to it.
  [[nodiscard]] std::pair<std::size_t, double> below(std::size_t from) const {
    std::size_t start = from + 1;
    for (std::uint64_t reach = by[from]; reach != no_reach; start = 0) {
      for (std::size_t i = start; i < z.size(); ++i) {
        if (by[i] == reach && !std::isnan(z[i])) return {i, start == 0 ? 0 : x[i] - x[from]};
      }
      reach = flows_to[std::ranges::find(by, reach) - by.begin()];
    }
    return {z.size(), 0};
  }

  [[nodiscard]] bool is_deep(std::size_t pit, std::optional<double> limit) const {
    for (std::size_t i = below(pit).first; limit && i < z.size() && z[i] >= z[pit];
         i = below(i).first) {
      if (z[i] - z[pit] > *limit) return true;
    }
    return false;
  }

  /// Mends one step at a time, until none is left to mend.
  [[nodiscard]] std::vector<double> naive(bool carving, const ProfileOptions& rules) const {
    std::vector<double> result = z;
    for (bool moved = true; std::exchange(moved, false);) {
      for (std::size_t i = 0; i < z.size(); ++i) {
        const auto [next, length] = below(i);
        if (std::isnan(z[i]) || next == z.size() || is_deep(i, rules.max_depth)) continue;
        const double lack = result[next] + rules.min_slope * length - result[i];
        if (lack <= 0) continue;
        carving ? result[next] -= lack : result[i] += lack;
        moved = true;
      }
    }
    return result;
  }
};

/// Its reaches interleave, and some have no valid value.
River random_river(Random& random, std::size_t size) {
  const std::size_t reaches = 1 + random() % size;
  std::vector<std::uint64_t> below(reaches, no_reach);
  for (std::size_t i = 1; i < reaches; ++i) below[i] = random() % 9 == 0 ? no_reach : random() % i;
  River river;
  for (std::size_t i = 0; i < size; ++i) river.by.push_back(i < reaches ? i : random() % reaches);
  std::ranges::shuffle(river.by, random);
  for (std::size_t i = 0; i < size; ++i) {
    river.z.push_back(random() % 12 == 0 ? NAN : static_cast<double>(random() % 8));
    river.flows_to.push_back(below[river.by[i]]);
    river.x.push_back(i == 0 ? 0 : river.x.back() + static_cast<double>(random() % 3));
  }
  return river;
}

void expect_twin(const River& river, const ProfileOptions& rules) {
  ASSERT_TRUE(same_bits(carve(river.z, river.options(rules)), river.naive(true, rules)));
  ASSERT_TRUE(same_bits(fill(river.z, river.options(rules)), river.naive(false, rules)));
  ASSERT_EQ(drains(river.z, river.options(rules)), !!same_bits(river.naive(false, rules), river.z));
}

TEST(Networks, AllTinyTreesMatchTheTwin) {
  each_sequence<double>({0, 1, 3}, 5, [](const std::vector<double>& z) {
    for (std::uint64_t tree = 0; tree < 24; ++tree) {
      const River river = {
          z, {0, 1, 2, 3, 4}, {no_reach, 0, tree % 2, tree / 2 % 3, tree / 6}, {0, 0, 0, 0, 0}};
      for (const std::optional<double> limit : {std::optional<double>(), {1}, {2}})
        expect_twin(river, {.max_depth = limit});
    }
  });
}

TEST(Networks, RandomOnesMatchTheTwin) {
  Random random(70);
  for (int trial = 0; trial < 400 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    expect_twin(random_river(random, 1 + random() % 30),
                {.max_depth = trial % 2 == 0 ? std::nullopt : std::optional<double>(random() % 5),
                 .min_slope = trial % 3 == 0 ? 0.25 : 0});
  }
}

TEST(Networks, OneReachIsAProfileWithEveryOption) {
  Random random(71);
  for (int trial = 0; trial < 1000 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    River river = random_river(random, 1 + random() % 14);
    std::ranges::fill(river.by, 7);
    std::ranges::fill(river.flows_to, no_reach);
    if (trial % 7 < 3) river.x.clear();
    ProfileOptions plain = {.outlet = random() % 2 == 0 ? Outlet::first : Outlet::last,
                            .depths = random() % 2 == 0,
                            .distance = river.x,
                            .min_slope = trial % 3 == 0 ? 0.25 : 0};
    if (trial % 2 == 0) plain.max_depth = random() % 5;
    const auto sizes = [](const auto& records) {
      std::vector<std::array<double, 4>> all;
      for (const auto& one : records) {
        all.push_back({one.volume, one.max_depth, one.area, static_cast<double>(one.cells)});
        if constexpr (requires { one.spill; }) {
          all.push_back({one.level, 1.0 * one.lowest, 1.0 * one.spill});
        } else {
          all.push_back({one.pit_height, 1.0 * one.line[0], 1.0 * one.line[1]});
        }
      }
      return all;
    };
    ASSERT_TRUE(same_bits(fill(river.z, river.options(plain)), fill(river.z, plain)));
    ASSERT_EQ(sizes(pools(river.z, river.options(plain))), sizes(pools(river.z, plain)));
    plain.fill_pits = random() % 2 == 0;
    plain.fill_rest = random() % 2 == 0;
    ASSERT_TRUE(same_bits(carve(river.z, river.options(plain)), carve(river.z, plain)));
    ASSERT_EQ(sizes(cuts(river.z, river.options(plain))), sizes(cuts(river.z, plain)));
  }
}

TEST(Networks, APoolBacksUpIntoTributariesAndACutComesFromTheLowest) {
  const River river = {{3, 7, 2, 9, 4}, {0, 0, 1, 2, 2}, {no_reach, no_reach, 0, 0, 0}, {}};
  const std::vector<Pool> found = pools(river.z, river.options());
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(std::tuple(found[0].cells, found[0].volume, found[0].lowest, found[0].spill),
            std::tuple(3U, 12, 2U, 1U));
  const std::vector<Cut> cut = cuts(river.z, river.options());
  ASSERT_EQ(cut.size(), 1U);
  EXPECT_EQ(std::tuple(cut[0].volume, cut[0].line), std::tuple(6, std::vector<std::size_t>{2, 1}));
}

TEST(Networks, NonsenseIsRefused) {
  for (const std::vector<std::uint64_t>& flows_to : std::vector<std::vector<std::uint64_t>>{
           {1, 1, 0, 0}, {0, 0, 2, no_reach}, {1, 2, 2, no_reach}, {5, 5, 2, no_reach}, {1}}) {
    const River river = {{4, 3, 2, 1}, {0, 0, 1, 2}, flows_to, {}};
    EXPECT_THROW(std::ignore = carve(river.z, river.options()), std::invalid_argument);
  }
}

}  // namespace
}  // namespace spillpoint::tests
