// Vectors of millions of plain values, and ways to make them on several threads.
//
// An ordinary vector sets all its values on one thread, and that thread also waits while the system
// clears each fresh page. On a terrain with many pits, this would be much of the serial time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "support/arena.hpp"
#include "support/threads.hpp"

namespace spillpoint {

template <typename T>
struct LongAllocator {
  static_assert(std::is_trivially_copyable_v<T>);
  using value_type = T;  // NOLINT(readability-identifier-naming)

  LongAllocator() = default;
  template <typename Other>
  explicit LongAllocator(const LongAllocator<Other>&) {}

  T* allocate(std::size_t count) {
    T* const values = std::allocator<T>().allocate(count);
    ask_for_huge_pages(values, count * sizeof(T));
    return values;
  }
  void deallocate(T* values, std::size_t count) { std::allocator<T>().deallocate(values, count); }
  /// A vector calls this for each value that it is to make from nothing.
  void construct(T*) {}

  bool operator==(const LongAllocator&) const = default;
};

/// A vector in huge pages. If it is given only a size, its values are left unset.
template <typename T>
using LongVector = std::vector<T, LongAllocator<T>>;

/// Returns `make(i)` for each i below `count`. A `threads` of 0 means all usable cores.
template <typename Make>
[[nodiscard]] auto make_each(unsigned threads, std::size_t count, Make make) {
  LongVector<decltype(make(count))> values(count);
  run_ranges(threads, count, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) values[i] = make(i);
  });
  return values;
}

template <typename T>
[[nodiscard]] LongVector<T> make_copies(unsigned threads, std::size_t count, T value = {}) {
  return make_each(threads, count, [value](std::size_t) { return value; });
}

/// Running totals over the ranges into which run_ranges cuts some items. With them, each range
/// knows where its own results belong.
template <typename T>
class RangeTotals {
 public:
  /// `sum(first, end)` returns the amount of one range.
  template <typename Sum>
  RangeTotals(unsigned threads, std::size_t count, Sum sum)
      : totals_((count + range_length - 1) / range_length + 1) {
    run_ranges(threads, count, [&](std::size_t first, std::size_t end) {
      totals_[first / range_length + 1] = sum(first, end);
    });
    for (std::size_t i = 1; i < totals_.size(); ++i) totals_[i] += totals_[i - 1];
  }

  /// The amount of all ranges before the one that holds this item.
  [[nodiscard]] const T& before(std::size_t item) const { return totals_[item / range_length]; }
  [[nodiscard]] const T& all() const { return totals_.back(); }

 private:
  std::vector<T> totals_;
};

/// Returns `make(i)` for each i below `count` that passes `test`, in order. Each i is tested once.
template <typename Test, typename Make>
[[nodiscard]] auto make_chosen(unsigned threads, std::size_t count, Test test, Make make) {
  std::vector<std::uint64_t> flags((count + 63) / 64);
  const RangeTotals<std::size_t> chosen(threads, count, [&](std::size_t first, std::size_t end) {
    std::size_t size = 0;
    for (std::size_t start = first; start < end; start += 64) {
      std::uint64_t bits = 0;
      for (std::size_t i = start; i < std::min(start + 64, end); ++i)
        bits |= static_cast<std::uint64_t>(test(i)) << (i - start);
      size += std::popcount(flags[start / 64] = bits);
    }
    return size;
  });
  LongVector<decltype(make(count))> values(chosen.all());
  if (values.empty()) return values;
  run_ranges(threads, count, [&](std::size_t first, std::size_t end) {
    for (std::size_t start = first, next = chosen.before(first); start < end; start += 64) {
      for (std::uint64_t bits = flags[start / 64]; bits != 0; bits &= bits - 1)
        values[next++] = make(start + std::countr_zero(bits));
    }
  });
  return values;
}

}  // namespace spillpoint
