// Decimal arithmetic, in which 0.3 - 0.1 is 0.2 and every 64-bit integer is exact. Results are
// exact up to 37 digits, and lose their last digits beyond that.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

namespace spillpoint {

/// digits × 10^exponent.
struct Decimal {
  Decimal() = default;
  explicit constexpr Decimal(__int128_t whole) : digits(whole) {}
  constexpr Decimal(__int128_t all_digits, int power) : digits(all_digits), exponent(power) {}

  __int128_t digits = 0;
  int exponent = 0;
};

enum class Round { down, nearest, up };

inline constexpr auto powers_of_ten = [] {
  std::array<__int128_t, 39> powers = {1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

namespace detail {

inline bool is_narrow(Decimal value) {
  return value.digits == static_cast<std::int64_t>(value.digits);
}

inline __int128_t narrow_product(__int128_t one, __int128_t other) {
  return __int128_t{static_cast<std::int64_t>(one)} * static_cast<std::int64_t>(other);
}

Decimal add_any(Decimal one, Decimal other);
Decimal multiply_any(Decimal one, Decimal other);

/// The four decimal digits of each number under 10,000, one in each byte. The leading digit is in
/// the lowest byte, so that they lie in memory in the order in which they are read.
extern const std::array<std::uint32_t, 10000> four_digits;

/// The eight decimal digits of a number under 10^8, laid out as in `four_digits`.
[[gnu::always_inline]] inline std::uint64_t spread_digits(std::uint32_t number) {
  static_assert(std::endian::native == std::endian::little);
  return four_digits[number / 10000] | std::uint64_t{four_digits[number % 10000]} << 32;
}

inline void store_digits(char* text, std::uint64_t spread) {
  spread |= 0x3030303030303030;
  std::memcpy(text, &spread, sizeof spread);
}

}  // namespace detail

[[gnu::always_inline]] inline Decimal operator+(Decimal one, Decimal other) {
  const int shift = one.exponent - other.exponent;
  if (shift > 0) {
    if (shift > 18 || !detail::is_narrow(one)) return detail::add_any(one, other);
    one = {detail::narrow_product(one.digits, powers_of_ten[shift]), other.exponent};
  } else if (shift < 0) {
    if (shift < -18 || !detail::is_narrow(other)) return detail::add_any(one, other);
    other = {detail::narrow_product(other.digits, powers_of_ten[-shift]), one.exponent};
  }
  __int128_t sum = 0;
  if (__builtin_add_overflow(one.digits, other.digits, &sum)) return detail::add_any(one, other);
  return {sum, one.exponent};
}

[[gnu::always_inline]] inline Decimal operator*(Decimal one, Decimal other) {
  if (!detail::is_narrow(one) || !detail::is_narrow(other)) return detail::multiply_any(one, other);
  return {detail::narrow_product(one.digits, other.digits), one.exponent + other.exponent};
}

inline Decimal operator-(Decimal value) {
  return {-value.digits, value.exponent};
}

[[gnu::always_inline]] inline Decimal operator-(Decimal one, Decimal other) {
  return one + -other;
}

[[gnu::always_inline]] inline Decimal& operator+=(Decimal& sum, Decimal more) {
  return sum = sum + more;
}

[[gnu::always_inline]] inline bool operator<(Decimal one, Decimal other) {
  return (one - other).digits < 0;
}

inline bool operator==(Decimal one, Decimal other) {
  return (one - other).digits == 0;
}

inline Decimal abs(Decimal value) {
  return value.digits < 0 ? -value : value;
}

inline Decimal half(Decimal value) {
  return value * Decimal{5, -1};
}

/// The exponent of the place before the first digit: 3 for 250, and -1 for 0.025.
int order_of(Decimal value);

/// `value` as a multiple of 10^exponent.
Decimal round_to_place(Decimal value, int exponent, Round way);

inline Decimal round_to_digits(Decimal value, int count, Round way = Round::nearest) {
  return round_to_place(value, order_of(value) - count, way);
}

/// Divides numbers that are not negative. An endless quotient is rounded up, at 17 digits or more.
Decimal quotient(Decimal dividend, Decimal divisor);

double to_double(Decimal value);

/// Room for any product of three numbers in the range of a double.
inline constexpr std::size_t longest_decimal = 1400;

/// Writes `value` with no exponent and no trailing zeros, and returns the end.
char* write_decimal(char* text, Decimal value, char decimal_mark);

/// The same for digits × 10^exponent, and faster. It may overwrite 8 bytes past the end.
[[gnu::always_inline]] inline char* write_decimal(char* text, std::int64_t digits, int exponent,
                                                  char decimal_mark) {
  constexpr std::int64_t limit = 100'000'000;
  const int places = -exponent;
  if (digits <= -limit || digits >= limit || places < 0 || places > 7) {
    return write_decimal(text, Decimal(digits, exponent), decimal_mark);
  }
  // No branch depends on the digits, which no processor could foresee.
  *text = '-';
  text += digits < 0;
  const std::uint64_t spread = detail::spread_digits(static_cast<std::uint32_t>(std::abs(digits)));
  const int skipped = std::countr_zero(spread | 1ULL << 8 * (7 - places)) / 8;
  detail::store_digits(text, spread >> 8 * skipped);
  text += 8 - places - skipped;
  const std::uint64_t fraction = spread >> 8 >> 8 * (7 - places);
  *text = decimal_mark;
  detail::store_digits(text + 1, fraction);
  return text + (std::bit_width(fraction) + 7) / 8 + (fraction != 0);
}

std::string to_string(Decimal value);

/// A Decimal whose digits fit 64 bits, in 10 bytes: the form in which columns are kept.
class [[gnu::packed]] Number {
 public:
  Number() = default;
  Number(bool negative, std::uint64_t digits, int exponent)
      : digits_(digits), scale_(static_cast<std::int16_t>(2 * exponent + negative)) {}

  /// Rounds to 19 digits, unless 64 bits hold them all.
  explicit Number(Decimal value, Round way = Round::nearest);

  operator Decimal() const {
    return {(scale_ & 1) != 0 ? -__int128_t{digits_} : __int128_t{digits_}, scale_ >> 1};
  }

  Number operator-() const { return {(scale_ & 1) == 0, digits_, scale_ >> 1}; }

  [[nodiscard]] int exponent() const { return scale_ >> 1; }

  /// Whether both have the same digits and exponent, which is quicker to tell than equality.
  [[nodiscard]] bool has_form_of(const Number& other) const {
    return digits_ == other.digits_ && scale_ == other.scale_;
  }

  /// Within a few steps of the nearest double, and quicker to find.
  [[nodiscard]] double roughly() const {
    static constexpr std::array<double, 10> tenths = {1,    1e-1, 1e-2, 1e-3, 1e-4,
                                                      1e-5, 1e-6, 1e-7, 1e-8, 1e-9};
    const auto places = static_cast<unsigned>(-exponent());
    if (places >= tenths.size() || digits_ >> 63 != 0) return to_double(*this);
    const double size = static_cast<double>(static_cast<std::int64_t>(digits_)) * tenths[places];
    return (scale_ & 1) != 0 ? -size : size;
  }

  /// Sets `units` to the number as a multiple of 10^place, without 128-bit arithmetic. Returns
  /// false if it is no such multiple, or if 62 bits do not hold the count.
  [[gnu::always_inline]] bool count_in(int place, std::int64_t& units) const {
    std::uint64_t size = digits_;
    units = static_cast<std::int64_t>(size);
    if (scale_ == 2 * place) return size >> 62 == 0;
    if (const auto shift = static_cast<unsigned>(exponent() - place); shift != 0) {
      if (shift > 18) return false;
      const auto power = static_cast<std::uint64_t>(powers_of_ten[shift]);
      if (__builtin_mul_overflow(size, power, &size)) return false;
    }
    units = static_cast<std::int64_t>((scale_ & 1) != 0 ? -size : size);
    return size >> 62 == 0;
  }

  /// Negative, zero or positive, as `one` is less than `other`, equal, or more.
  [[gnu::always_inline]] friend int compare(const Number& one, const Number& other) {
    if (one.scale_ == other.scale_) {
      const int larger = (one.digits_ > other.digits_) - (one.digits_ < other.digits_);
      return (one.scale_ & 1) != 0 ? -larger : larger;
    }
    const int place = std::min(one.exponent(), other.exponent());
    std::int64_t first = 0;
    std::int64_t second = 0;
    if (!one.count_in(place, first) || !other.count_in(place, second))
      return compare_any(one, other);
    return (first > second) - (first < second);
  }

  [[gnu::always_inline]] friend bool operator<(const Number& one, const Number& other) {
    // Most neighbours in a column have the same decimal places and no minus sign.
    if (one.scale_ == other.scale_ && (one.scale_ & 1) == 0) return one.digits_ < other.digits_;
    return compare(one, other) < 0;
  }
  friend bool operator==(const Number& one, const Number& other) {
    return compare(one, other) == 0;
  }

 private:
  /// The slow comparison, for any two numbers. It takes copies, so that a caller's numbers can stay
  /// in registers.
  [[nodiscard]] static int compare_any(Number one, Number other);

  std::uint64_t digits_ = 0;
  std::int16_t scale_ = 0;  // Twice the exponent, plus 1 if negative.
};

}  // namespace spillpoint
