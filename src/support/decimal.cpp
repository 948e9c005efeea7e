#include "support/decimal.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

namespace spillpoint {
namespace {

constexpr int most_digits = 37;

__uint128_t magnitude(__int128_t digits) {
  return digits < 0 ? -static_cast<__uint128_t>(digits) : static_cast<__uint128_t>(digits);
}

int count_digits(__int128_t digits) {
  const __uint128_t size = magnitude(digits);
  const auto high = static_cast<std::uint64_t>(size >> 64);
  const int bits = high != 0 ? 128 - std::countl_zero(high)
                             : 64 - std::countl_zero(static_cast<std::uint64_t>(size));
  const int least = bits * 1233 >> 12;  // 1233 / 4096 is just under log10(2).
  return least + (size >= magnitude(powers_of_ten[least]));
}

/// With exactly this exponent, at which the digits must fit.
Decimal at_place(Decimal value, int exponent) {
  if (value.exponent < exponent) return round_to_place(value, exponent, Round::nearest);
  return {value.digits * powers_of_ten[value.exponent - exponent], exponent};
}

constexpr auto digit_pairs = [] {
  std::array<char, 200> pairs{};
  for (int i = 0; i < 100; ++i) {
    pairs[2 * i] = static_cast<char>('0' + i / 10);
    pairs[2 * i + 1] = static_cast<char>('0' + i % 10);
  }
  return pairs;
}();

/// Writes the last `count` digits so that they end at `end`, and returns the other digits.
template <typename Unsigned>
Unsigned write_last_digits(char* end, Unsigned digits, int count) {
  for (; count >= 2; count -= 2, digits /= 100) {
    std::memcpy(end -= 2, &digit_pairs[2 * static_cast<std::size_t>(digits % 100)], 2);
  }
  if (count == 0) return digits;
  end[-1] = static_cast<char>('0' + digits % 10);
  return digits / 10;
}

template <typename Unsigned>
char* write_digits(char* text, Unsigned digits, int count, int exponent, char decimal_mark) {
  const int places = std::max(-exponent, 0);
  const int whole = std::max(count - places, 1);
  char* end = text + whole;
  if (places > 0) {
    *end = decimal_mark;
    end += 1 + places;
    digits = write_last_digits(end, digits, places);
    while (end[-1] == '0') --end;
    end -= end[-1] == decimal_mark;
  }
  write_last_digits(text + whole, digits, whole);
  return exponent > 0 ? std::fill_n(end, exponent, '0') : end;
}

}  // namespace

Decimal detail::add_any(Decimal one, Decimal other) {
  if (one.digits == 0) return other;
  if (other.digits == 0) return one;
  const int exponent = std::max(std::min(one.exponent, other.exponent),
                                std::max(order_of(one), order_of(other)) - most_digits);
  return {at_place(one, exponent).digits + at_place(other, exponent).digits, exponent};
}

Decimal detail::multiply_any(Decimal one, Decimal other) {
  __int128_t product = 0;
  while (__builtin_mul_overflow(one.digits, other.digits, &product)) {
    Decimal& longer = magnitude(one.digits) > magnitude(other.digits) ? one : other;
    longer = round_to_place(longer, longer.exponent + 1, Round::nearest);
  }
  return {product, one.exponent + other.exponent};
}

int order_of(Decimal value) {
  return count_digits(value.digits) + value.exponent;
}

Decimal round_to_place(Decimal value, int exponent, Round way) {
  const int dropped = exponent - value.exponent;
  if (dropped <= 0) return value;
  const bool all_dropped = dropped >= std::ssize(powers_of_ten);
  __int128_t kept = all_dropped ? 0 : value.digits / powers_of_ten[dropped];
  const __int128_t rest = value.digits - (all_dropped ? 0 : kept * powers_of_ten[dropped]);
  const bool is_far = !all_dropped && magnitude(rest) >= magnitude(powers_of_ten[dropped]) / 2;
  kept += rest > 0 && (way == Round::up || (way == Round::nearest && is_far));
  kept -= rest < 0 && (way == Round::down || (way == Round::nearest && is_far));
  return {kept, exponent};
}

Decimal quotient(Decimal dividend, Decimal divisor) {
  if (dividend.digits == 0) return {};
  divisor = round_to_digits(divisor, 20, Round::down);
  dividend = at_place(dividend, order_of(dividend) - most_digits);
  return {(dividend.digits + divisor.digits - 1) / divisor.digits,
          dividend.exponent - divisor.exponent};
}

double to_double(Decimal value) {
  // One rounding, where both the digits and the power are exact doubles.
  if (magnitude(value.digits) < 1ULL << 53 && std::abs(value.exponent) <= 22) {
    const auto digits = static_cast<double>(static_cast<std::int64_t>(value.digits));
    const auto power = static_cast<double>(powers_of_ten[std::abs(value.exponent)]);
    return value.exponent < 0 ? digits / power : digits * power;
  }
  std::array<char, 64> text{};
  char* end = write_decimal(text.data(), {value.digits, 0}, '.');
  *end++ = 'e';
  end = std::to_chars(end, text.data() + text.size(), value.exponent).ptr;
  double nearest = order_of(value) > 0 ? std::copysign(HUGE_VAL, value.digits < 0 ? -1 : 1) : 0;
  std::from_chars(text.data(), end, nearest);  // Out of range, it leaves `nearest` as it is.
  return nearest;
}

char* write_decimal(char* text, Decimal value, char decimal_mark) {
  if (value.digits == 0) return std::fill_n(text, 1, '0');
  if (value.digits < 0) *text++ = '-';
  const __uint128_t digits = magnitude(value.digits);
  const int count = count_digits(value.digits);
  if (digits >> 64 != 0) return write_digits(text, digits, count, value.exponent, decimal_mark);
  return write_digits(text, static_cast<std::uint64_t>(digits), count, value.exponent,
                      decimal_mark);
}

std::string to_string(Decimal value) {
  std::array<char, longest_decimal> text;
  return {text.data(), write_decimal(text.data(), value, '.')};
}

Number::Number(Decimal value, Round way) {
  if (magnitude(value.digits) >> 64 != 0) value = round_to_digits(value, 19, way);
  *this = {value.digits < 0, static_cast<std::uint64_t>(magnitude(value.digits)), value.exponent};
}

}  // namespace spillpoint
