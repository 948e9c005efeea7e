// Inputs and comparisons that the library's tests share.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

namespace spillpoint::tests {

using Random = std::mt19937_64;

/// Bit for bit, so that NaN and the sign of zero count.
template <typename T>
testing::AssertionResult same_bits(const std::vector<T>& found, const std::vector<T>& wanted) {
  if (found.size() != wanted.size()) return testing::AssertionFailure() << "the sizes differ";
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (std::memcmp(&found[i], &wanted[i], sizeof(T)) != 0) {  // NOLINT: bits are the point.
      return testing::AssertionFailure()
             << "at " << i << ": " << +found[i] << ", not " << +wanted[i];
    }
  }
  return testing::AssertionSuccess();
}

/// The values at which comparisons and keys go wrong.
template <typename T>
std::vector<T> awkward_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values = {Limits::lowest(), Limits::max(), T{0}, T{1}, T{2}, static_cast<T>(-1)};
  if constexpr (std::is_floating_point_v<T>) {
    values.insert(values.end(),
                  {-T{0}, Limits::quiet_NaN(), -Limits::quiet_NaN(), Limits::infinity(),
                   -Limits::infinity(), Limits::denorm_min(), -Limits::denorm_min()});
  } else {
    for (const T value : {static_cast<T>(Limits::lowest() + 1), static_cast<T>(Limits::max() - 1),
                          static_cast<T>(Limits::max() / 2), static_cast<T>(Limits::max() / 2 + 1)})
      values.push_back(value);
  }
  return values;
}

template <typename T>
std::vector<T> draw(Random& random, const std::vector<T>& choices, std::size_t count) {
  std::vector<T> values(count);
  for (T& value : values) value = choices[random() % choices.size()];
  return values;
}

/// Calls `visit` with every sequence of `length` choices, until a test has failed.
template <typename T, typename Visit>
void each_sequence(const std::vector<T>& choices, std::size_t length, Visit visit) {
  std::vector<T> values(length);
  const auto count = static_cast<std::uint64_t>(std::pow(choices.size(), length));
  for (std::uint64_t code = 0; code < count && !testing::Test::HasFailure(); ++code) {
    std::uint64_t rest = code;
    for (T& value : values) {
      value = choices[rest % choices.size()];
      rest /= choices.size();
    }
    visit(values);
  }
}

/// `height` as a moved cell holds it: a zero is +0.
template <typename T>
T as_moved(T height) {
  return height == 0 ? T{0} : height;
}

}  // namespace spillpoint::tests
