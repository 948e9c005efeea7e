#include "support/decimal.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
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

/// Returns `value` with exactly this exponent, at which its digits must fit.
Decimal at_place(Decimal value, int exponent) {
  if (value.exponent < exponent) return round_to_place(value, exponent, Round::nearest);
  return {value.digits * powers_of_ten[value.exponent - exponent], exponent};
}

}  // namespace

constinit const std::array<std::uint32_t, 10000> detail::four_digits = [] {
  std::array<std::uint32_t, 10000> table{};
  for (std::uint32_t number = 1; number < table.size(); ++number)
    table[number] = table[number / 10] >> 8 | number % 10 << 24;
  return table;
}();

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
  // Nineteen digits at a time, since dividing 128 bits is slow.
  constexpr auto chunk = static_cast<std::uint64_t>(powers_of_ten[19]);
  std::array<char, 40> buffer;
  char* const end = buffer.data() + buffer.size();
  char* first = end;
  for (__uint128_t rest = magnitude(value.digits); rest != 0;) {
    auto part = static_cast<std::uint64_t>(rest < chunk ? rest : rest % chunk);
    rest = rest < chunk ? 0 : rest / chunk;
    for (int i = 0; rest != 0 ? i < 19 : part != 0; ++i, part /= 10) {
      *--first = static_cast<char>('0' + part % 10);
    }
  }

  const std::ptrdiff_t whole = end - first + value.exponent;
  if (value.exponent >= 0) return std::fill_n(std::copy(first, end, text), value.exponent, '0');
  char* const fraction = first + std::max<std::ptrdiff_t>(whole, 0);
  char* last = end;
  while (last != fraction && last[-1] == '0') --last;
  text = whole > 0 ? std::copy(first, fraction, text) : std::fill_n(text, 1, '0');
  if (last == fraction) return text;
  *text++ = decimal_mark;
  return std::copy(fraction, last, std::fill_n(text, std::max<std::ptrdiff_t>(-whole, 0), '0'));
}

std::string to_string(Decimal value) {
  std::array<char, longest_decimal> text;
  return {text.data(), write_decimal(text.data(), value, '.')};
}

int Number::compare_any(Number one, Number other) {
  const Decimal difference = one - other;
  return (difference.digits > 0) - (difference.digits < 0);
}

Number::Number(Decimal value, Round way) {
  if (magnitude(value.digits) >> 64 != 0) value = round_to_digits(value, 19, way);
  *this = {value.digits < 0, static_cast<std::uint64_t>(magnitude(value.digits)), value.exponent};
}

}  // namespace spillpoint
