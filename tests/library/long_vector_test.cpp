// The helpers that share long lists among threads, against plain loops.
#include "support/long_vector.hpp"

#include "support.hpp"
#include "support/radix_sort.hpp"

namespace spillpoint::tests {
namespace {

TEST(LongVector, ThreadsChooseInOrderAndTestEachItemOnce) {
  Random random(60);
  for (const std::size_t count :
       {0 * range_length, range_length - 1, 6 * range_length, 9 * range_length + 65}) {
    const std::vector<int> items = draw<int>(random, {0, 1, 2}, count);
    LongVector<std::size_t> wanted;
    for (std::size_t i = 0; i < count; ++i) {
      if (items[i] == 1) wanted.push_back(i);
    }
    for (const unsigned threads : {1, 2, 3}) {
      auto tests = make_copies<int>(threads, count);
      const auto test = [&](std::size_t i) { return ++tests[i] == items[i]; };
      EXPECT_EQ(make_chosen(threads, count, test, [](std::size_t i) { return i; }), wanted);
      EXPECT_EQ(std::ranges::count(tests, 1), count);
    }
  }
}

TEST(RadixSort, IsStableOnAnyThreads) {
  using Item = std::pair<std::int32_t, std::size_t>;
  Random random(61);
  for (const std::size_t count : {0, 1, 300, 100'003}) {
    std::vector<Item> items;
    for (const std::int32_t key : draw(random, awkward_values<std::int32_t>(), count))
      items.emplace_back(key ^ (random() % 2 << 12), items.size());
    std::vector<Item> wanted = items;
    std::ranges::sort(wanted);
    for (const unsigned threads : {1, 2, 3}) {
      std::vector<Item> copy = items;
      std::vector<Item> spare(count);
      const auto get_key = [](const Item& item) { return item.first; };
      EXPECT_TRUE(std::ranges::equal(
          radix_sort(std::span(copy), std::span(spare), get_key, threads), wanted));
    }
  }
}

}  // namespace
}  // namespace spillpoint::tests
