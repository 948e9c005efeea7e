// Differences between heights, and exact sums of them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace spillpoint {

/// Holds any sum of up to 2^64 differences between 64-bit integers.
using ExactSum = __uint128_t;

/// The type of a distance between two heights.
template <typename T>
using Gap = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;

/// How far apart two heights are; 0 if either is NaN.
template <typename T>
Gap<T> gap(T one, T other) {
  if constexpr (std::is_integral_v<T>) {
    // Unsigned subtraction wraps to the true distance, even between the ends of int64.
    return static_cast<Gap<T>>(std::max(one, other)) - static_cast<Gap<T>>(std::min(one, other));
  } else {
    return std::max(0.0, std::abs(double{one} - double{other}));
  }
}

/// A sum of doubles in twice their precision, for when there are too many sums to keep a Total for
/// each. Its order can change only bits that are far below a double's last. Unlike a long double,
/// it is the same on every processor. Knuth's two-sum.
class FineSum {
 public:
  FineSum& operator+=(double term) {
    const double sum = leading_ + term;
    const double taken = sum - leading_;
    if (std::isfinite(sum)) trailing_ += (leading_ - (sum - taken)) + (term - taken);
    leading_ = sum;
    return *this;
  }
  FineSum& operator+=(const FineSum& other) {
    trailing_ += other.trailing_;
    return *this += other.leading_;
  }

  explicit operator double() const { return leading_ + trailing_; }

 private:
  double leading_ = 0;
  double trailing_ = 0;
};

/// A sum of doubles that is kept exactly, so that it is the same in any order and any grouping.
/// Each term is added as an integer to the bin for its exponent. Kulisch 1976; Neal 2015.
class Total {
 public:
  Total& operator+=(double term) {
    if (!std::isfinite(term)) {
      beyond_ += term;
      return *this;
    }
    const auto bits = std::bit_cast<std::uint64_t>(term);
    const unsigned exponent = bits >> fraction_bits & 0x7FF;
    const std::uint64_t lead = std::uint64_t{1} << fraction_bits;
    const std::uint64_t fraction = bits & (lead - 1);
    const __int128_t digits = __int128_t{exponent == 0 ? 2 * fraction : lead | fraction}
                              << exponent % bin_bits;
    bins_[exponent / bin_bits] += term < 0 ? -digits : digits;
    return *this;
  }

  Total& operator+=(const Total& other) {
    for (std::size_t bin = 0; bin < bins_.size(); ++bin) bins_[bin] += other.bins_[bin];
    beyond_ += other.beyond_;
    return *this;
  }

  explicit operator double() const {
    // A bin is added in pieces that a double holds exactly.
    constexpr int piece_bits = 43;
    constexpr std::int64_t piece = std::int64_t{1} << piece_bits;
    FineSum sum;
    sum += beyond_;
    for (int bin = 0; __int128_t digits : bins_) {
      for (int place = bin++ * bin_bits - 1023 - fraction_bits; digits != 0;
           place += piece_bits, digits /= piece)
        sum += std::ldexp(static_cast<double>(digits % piece), place);
    }
    return static_cast<double>(sum);
  }

 private:
  static constexpr int fraction_bits = 52;
  static constexpr int bin_bits = 32;  // This leaves room for 2^43 terms.

  std::array<__int128_t, 2048 / bin_bits> bins_{};
  double beyond_ = 0;  // Infinities and NaN.
};

}  // namespace spillpoint
