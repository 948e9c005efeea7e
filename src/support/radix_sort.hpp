// A stable least-significant-digit radix sort by an integer key, in linear time.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/threads.hpp"

namespace spillpoint {

/// The byte of a key at a place, counted from the lowest, such that negative keys come first.
template <typename Key>
unsigned char digit_of(Key key, std::size_t place) {
  using Bits = std::make_unsigned_t<Key>;
  const Bits bits = static_cast<Bits>(key) - static_cast<Bits>(std::numeric_limits<Key>::min());
  return static_cast<unsigned char>(bits >> 8 * place);
}

/// Returns the sorted items, which are in `items` or in `spare`. `spare` must be at least as long.
template <typename Item, typename GetKey>
std::span<Item> radix_sort(std::span<Item> items, std::span<Item> spare, GetKey get_key) {
  using Key = decltype(get_key(items[0]));
  const auto digit = [&](const Item& item, std::size_t place) {
    return digit_of(get_key(item), place);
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

/// The same on up to `threads` threads. Each moves its own part of the items, whose digits it must
/// count anew after every move.
template <typename Item, typename GetKey>
std::span<Item> radix_sort(std::span<Item> items, std::span<Item> spare, GetKey get_key,
                           unsigned threads) {
  const unsigned parts = worker_count(threads, items.size() / (8 * range_length));
  if (parts == 1) return radix_sort(items, spare, get_key);
  const auto part = [&](std::size_t i) {
    const std::size_t first = items.size() * i / parts;
    return items.subspan(first, items.size() * (i + 1) / parts - first);
  };
  std::vector<std::array<std::size_t, 256>> counts(parts);
  spare = spare.first(items.size());
  for (std::size_t place = 0; place < sizeof(get_key(items[0])); ++place) {
    run_jobs(parts, parts, [&](unsigned, std::size_t i) {
      std::array<std::size_t, 256> own{};
      for (const Item& item : part(i)) ++own[digit_of(get_key(item), place)];
      counts[i] = own;
    });
    for (std::size_t digit = 0, start = 0; digit < 256; ++digit) {
      for (auto& own : counts) start += std::exchange(own[digit], start);
    }
    run_jobs(parts, parts, [&, spare, place](unsigned, std::size_t i) {
      std::array<std::size_t, 256> next = counts[i];
      for (const Item& item : part(i)) spare[next[digit_of(get_key(item), place)]++] = item;
    });
    std::swap(items, spare);
  }
  return items;
}

}  // namespace spillpoint
