// The profile verbs with all their options, against twins that follow the definitions word for
// word. Heights, distances and slopes are small multiples of a half, so that every sum is exact.
#include <algorithm>
#include <numeric>

#include "spillpoint/profile.hpp"
#include "support.hpp"

namespace spillpoint::tests {
namespace {

using Values = std::vector<double>;

class Twin {
 public:
  Twin(Values ground, const ProfileOptions& options)
      : z_(std::move(ground)), size_(std::ssize(z_)), options_(options), x_(z_.size()) {
    std::iota(x_.begin(), x_.end(), 0);
    std::ranges::copy(options.distance, x_.begin());
    if (options.outlet != Outlet::last) ways_.push_back(-1);
    if (options.outlet != Outlet::first) ways_.push_back(1);
  }

  [[nodiscard]] Values filled() const { return flooded(deep(), options_.min_slope); }

  Values carved() {
    if (options_.fill_pits) fill_pits();
    if (options_.fill_rest && options_.max_depth) {
      const Values level = flooded(std::vector<bool>(size_), 0);
      for (int i = 0; i < size_; ++i) z_[i] = std::max(z_[i], level[i] - *options_.max_depth);
    }
    const std::vector<bool> sinks = deep();
    if (ways_.size() == 1) {
      for (int i = ways_[0] > 0 ? 0 : size_ - 1; has(i) && has(i + ways_[0]); i += ways_[0]) {
        if (!sinks[i]) cut(z_, i, i + ways_[0], options_.min_slope);
      }
      return z_;
    }
    for (int first = 0, last = 1; last < size_; ++last) {
      if (sinks[last] || last == size_ - 1) carve_between(std::exchange(first, last), last);
    }
    return z_;
  }

 private:
  [[nodiscard]] bool has(int i) const { return i >= 0 && i < size_; }

  [[nodiscard]] bool is_open_end(int i) const {
    return std::ranges::any_of(ways_, [&](int way) { return !has(i + way); });
  }

  [[nodiscard]] std::vector<bool> deep() const {
    std::vector<bool> marks(size_);
    for (int i = 0; options_.max_depth && i < size_; ++i) {
      double depth = INFINITY;
      for (const int way : ways_) {
        double top = z_[i];
        for (int j = i + way; has(j) && std::pair(z_[j], j) > std::pair(z_[i], i); j += way) {
          top = std::max(top, z_[j]);
        }
        depth = std::min(depth, top - z_[i]);
      }
      marks[i] = depth > *options_.max_depth || (i > 0 && marks[i - 1] && z_[i - 1] == z_[i]);
    }
    return marks;
  }

  [[nodiscard]] Values flooded(const std::vector<bool>& sinks, double slope) const {
    Values level(size_, INFINITY);
    for (int round = 0; round < size_; ++round) {
      for (int i = 0; i < size_; ++i) {
        if (sinks[i] || is_open_end(i)) level[i] = z_[i];
        for (const int way : ways_) {
          if (!has(i + way)) continue;
          const double through = level[i + way] + slope * std::abs(x_[i] - x_[i + way]);
          level[i] = std::min(level[i], std::max(z_[i], through));
        }
      }
    }
    return level;
  }

  void fill_pits() {
    const Values before = z_;
    const std::vector<bool> sinks = options_.fill_rest ? std::vector<bool>(size_) : deep();
    for (int i = 0; i < size_; ++i) {
      const double rim =
          std::min(has(i - 1) ? before[i - 1] : INFINITY, has(i + 1) ? before[i + 1] : INFINITY);
      if (!is_open_end(i) && !sinks[i]) z_[i] = std::max(before[i], rim);
    }
  }

  void cut(Values& z, int from, int to, double slope) const {
    z[to] = std::min(z[to], z[from] - slope * std::abs(x_[to] - x_[from]));
  }

  [[nodiscard]] Values divided(int first, int divide, int last, double slope) const {
    Values z = z_;
    for (int i = divide - 1; i > first; --i) cut(z, i, i - 1, slope);
    for (int i = divide; i < last; ++i) cut(z, i, i + 1, slope);
    return z;
  }

  void carve_between(int first, int last) {
    Values best;
    double least = INFINITY;
    for (int divide = first; divide <= last + 1; ++divide) {
      const Values level = divided(first, divide, last, 0);
      const Values z = divided(first, divide, last, options_.min_slope);
      double volume = 0;
      for (int i = first; i <= last; ++i) {
        if (z_[i] - level[i] > options_.max_depth.value_or(INFINITY)) volume = INFINITY;
        const double width = std::abs(x_[std::min(i + 1, last)] - x_[std::max(i - 1, first)]) / 2;
        volume += (z_[i] - z[i]) * (options_.distance.empty() ? 1 : width);
      }
      if (volume < least) std::tie(best, least) = std::pair(z, volume);
    }
    z_ = best;
  }

  Values z_;
  int size_;
  const ProfileOptions& options_;
  Values x_;
  std::vector<int> ways_;
};

Values random_distances(Random& random, std::size_t count) {
  Values x = draw<double>(random, {0, 1, 1, 2, 7}, count);
  std::partial_sum(x.begin(), x.end(), x.begin());
  if (random() % 2 == 0) std::ranges::reverse(x);
  return x;
}

void expect_twins(const Values& z, Random& random) {
  const Values x = random_distances(random, z.size());
  for (const Outlet outlet : {Outlet::first, Outlet::last, Outlet::both}) {
    for (unsigned choice = 0; choice < 32; ++choice) {
      ProfileOptions options = {.outlet = outlet, .min_slope = (choice & 1) * 0.5};
      if ((choice & 2) != 0) options.distance = x;
      if ((choice & 4) != 0) options.max_depth = random() % 4;
      const auto place = [&] {
        return testing::PrintToString(
            std::tuple(z, x, static_cast<int>(outlet), choice, options.max_depth));
      };
      if (choice < 8) {
        const Values filled = Twin(z, options).filled();
        ASSERT_EQ(fill(z, options), filled) << place();
        ASSERT_EQ(drains(z, options), filled == z) << place();
      }
      options.fill_pits = (choice & 8) != 0;
      options.fill_rest = (choice & 16) != 0;
      const Values carved = carve(z, options);
      ASSERT_EQ(carved, Twin(z, options).carved()) << place();
      if (!options.max_depth || options.fill_rest) {
        ASSERT_TRUE(drains(
            carved,
            {.outlet = outlet, .distance = options.distance, .min_slope = options.min_slope}))
            << place();
      }
      if (options.min_slope != 0) continue;
      const std::vector<int> whole = carve(std::vector<int>(z.begin(), z.end()), options);
      ASSERT_EQ(Values(whole.begin(), whole.end()), carved) << place();
      for (std::size_t i = 0; i < z.size(); ++i) {
        ASSERT_LE(z[i] - carved[i], options.max_depth.value_or(INFINITY)) << place();
      }
    }
  }
}

TEST(ProfileOptions, AllTinyProfilesMatchTheTwins) {
  Random random(1);
  for (std::size_t length = 0; length <= 5; ++length) {
    each_sequence<double>({0, 1, 3, 4}, length, [&](const Values& z) { expect_twins(z, random); });
  }
}

TEST(ProfileOptions, RandomProfilesMatchTheTwins) {
  Random random(2);
  for (std::size_t length = 6; length < 100 && !HasFailure(); ++length) {
    expect_twins(draw<double>(random, {0, 1, 2, 3, 4, 5, 6, 9}, length), random);
  }
}

TEST(ProfileOptions, NoDrainingProfileHasLessAreaCut) {
  const Values choices = {0, 1, 2};
  const Values x = {0, 1, 5, 5, 7};
  const auto area = [&](const Values& z) {
    double twice = 0;
    for (std::size_t i = 1; i < z.size(); ++i) twice += (z[i - 1] + z[i]) * (x[i] - x[i - 1]);
    return twice;
  };
  each_sequence(choices, x.size(), [&](const Values& z) {
    double most_kept = 0;
    each_sequence(choices, x.size(), [&](const Values& other) {
      if (std::ranges::equal(other, z, std::less_equal()) && drains(other, {Outlet::both})) {
        most_kept = std::max(most_kept, area(other));
      }
    });
    EXPECT_EQ(area(carve(z, {.outlet = Outlet::both, .distance = x})), most_kept);
  });
}

TEST(ProfileOptions, GroupsMayInterleaveAndMissingValuesStay) {
  const std::vector<std::uint64_t> by = {7, 99, 7, 99, 7, 99};
  EXPECT_EQ(carve(std::vector{5, 2, -9999, 3, 7, 1}, {.nodata = {-9999, 0.5, 1e30}, .by = by}),
            (std::vector{5, 2, -9999, 2, 5, 1}));
  EXPECT_TRUE(
      same_bits(carve(std::vector{5.0F, NAN, 0.1F, 7.0F}, {.nodata = {0.1}, .min_slope = 1}),
                {5.0F, NAN, 0.1F, 2.0F}));
}

TEST(ProfileOptions, DepthsMirrorHeights) {
  const ProfileOptions options = {.depths = true, .nodata = {0}, .max_depth = 2, .fill_rest = true};
  EXPECT_EQ(carve(std::vector<unsigned>{3, 9, 0, 4, 8}, options),
            (std::vector<unsigned>{3, 6, 0, 6, 8}));
  EXPECT_EQ(carve(Values{1, 1}, {.depths = true, .min_slope = 1, .z_factor = 4}),
            (Values{1, 1.25}));
}

TEST(ProfileOptions, ASlopeStillFallsAfterRounding) {
  const ProfileOptions options = {.outlet = Outlet::last, .min_slope = 1e-9};
  const std::vector<float> flat(100, 5000);
  for (const auto& z : {carve(flat, options), fill(flat, options)}) {
    EXPECT_EQ(std::ranges::adjacent_find(z, std::less_equal()), z.end());
    EXPECT_TRUE(drains(z, options));
  }
}

TEST(ProfileOptions, NonsenseIsRefused) {
  const Values z = {3, 2, 1};
  const Values turning = {0, 2, 1};
  const Values gap = {0, NAN, 1};
  const std::vector<std::uint64_t> labels = {1};
  for (const ProfileOptions& options :
       std::initializer_list<ProfileOptions>{{.distance = turning},
                                             {.distance = gap},
                                             {.distance = std::span(z).first(2)},
                                             {.by = labels},
                                             {.max_depth = -1},
                                             {.min_slope = NAN},
                                             {.z_factor = 0},
                                             {.fill_pits = true}}) {
    EXPECT_THROW((void)fill(z, options), std::invalid_argument);
  }
  EXPECT_THROW((void)carve(std::vector{1, 2}, {.min_slope = 1}), std::invalid_argument);
}

}  // namespace
}  // namespace spillpoint::tests
