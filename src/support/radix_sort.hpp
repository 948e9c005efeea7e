// A stable least-significant-digit radix sort by an integer key, in linear time.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>

namespace spillpoint {

/// Returns the sorted items, which are in `items` or in `spare`. `spare` must be at least as long.
template <typename Item, typename GetKey>
std::span<Item> radix_sort(std::span<Item> items, std::span<Item> spare, GetKey get_key) {
  using Key = decltype(get_key(items[0]));
  using Bits = std::make_unsigned_t<Key>;
  const auto digit = [&](const Item& item, std::size_t place) {
    const Bits bits =
        static_cast<Bits>(get_key(item)) - static_cast<Bits>(std::numeric_limits<Key>::min());
    return static_cast<unsigned char>(bits >> 8 * place);
  };
  std::array<std::array<std::size_t, 256>, sizeof(Key)> counts{};
  for (const Item& item : items) {
    for (std::size_t place = 0; place < sizeof(Key); ++place) ++counts[place][digit(item, place)];
  }
  spare = spare.first(items.size());
  for (std::size_t place = 0; place < sizeof(Key) && !items.empty(); ++place) {
    if (counts[place][digit(items[0], place)] == items.size()) continue;
    std::size_t start = 0;
    for (std::size_t& count : counts[place]) start += std::exchange(count, start);
    for (const Item& item : items) spare[counts[place][digit(item, place)]++] = item;
    std::swap(items, spare);
  }
  return items;
}

}  // namespace spillpoint
