#include "table/numbers.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "table/text.hpp"

namespace spillpoint::table {
namespace {

constexpr int most_places = 18;

/// Rewrites the output of "{:e}" without its exponent.
std::string spell_out(const std::string& scientific) {
  const std::size_t mark = scientific.find('e');
  if (mark == std::string::npos) return scientific;  // inf or nan
  ExactSum digits = 0;
  int count = 0;
  for (const char letter : std::string_view(scientific).substr(0, mark)) {
    if (letter < '0') continue;
    digits = digits * 10 + (letter - '0');
    ++count;
  }
  return format_decimal(scientific[0] == '-', digits,
                        count - 1 - std::stoi(scientific.substr(mark + 1)));
}

}  // namespace

bool is_missing(std::string_view field) {
  if (field.size() > 4) return false;
  const std::string word = lower_case(field);
  return word.empty() || word == "na" || word == "n/a" || word == "nan" || word == "null";
}

std::optional<Number> parse_number(std::string_view field) {
  if (field.starts_with('+') && !field.starts_with("+-")) field.remove_prefix(1);
  Number number{};
  const auto parsed = fast_float::from_chars(field.begin(), field.end(), number.nearest);
  if (parsed.ec != std::errc{} || parsed.ptr != field.end() || !std::isfinite(number.nearest)) {
    return std::nullopt;
  }

  const std::size_t mark = field.find_first_of("eE");
  std::string_view mantissa = field.substr(0, mark);
  if (const std::size_t point = mantissa.find('.'); point != std::string_view::npos) {
    mantissa = mantissa.substr(0, mantissa.find_last_not_of('0') + 1);
    number.places = static_cast<int>(mantissa.size() - point - 1);
  }
  std::int16_t exponent = 0;
  if (mark != std::string_view::npos) {
    const std::string_view power = field.substr(mark + (field[mark + 1] == '+' ? 2 : 1));
    if (std::from_chars(power.begin(), power.end(), exponent).ec != std::errc{}) return number;
  }
  number.places -= exponent;

  const int sign = field.front() == '-' ? -1 : 1;
  const auto append = [&](int digit) {
    return !__builtin_mul_overflow(number.digits, 10, &number.digits) &&
           !__builtin_add_overflow(number.digits, sign * digit, &number.digits);
  };
  for (const char letter : mantissa) {
    if (letter >= '0' && !append(letter - '0')) return number;
  }
  for (; number.places < 0; ++number.places) {
    if (!append(0)) return number;
  }
  number.exact = number.places <= most_places;
  return number;
}

std::string format_decimal(bool negative, ExactSum digits, int places) {
  if (digits == 0) return "0";
  for (; places > 0 && digits % 10 == 0; --places) digits /= 10;
  std::string text = fmt::format("{:0{}}", digits, std::max(places, 0) + 1);
  if (places > 0) text.insert(text.size() - places, ".");
  if (places < 0) text.append(-places, '0');
  return negative ? "-" + text : text;
}

std::string format_shortest(double value) {
  std::array<char, 32> text{};
  char* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr;
  return spell_out({text.data(), end});
}

std::string format_rounded(double value, double magnitude) {
  if (value == 0 || !std::isfinite(value)) return format_shortest(value);
  const auto order = [](double of) {
    return static_cast<int>(std::floor(std::log10(std::abs(of))));
  };
  const int further_digits = 14 - std::max(0, order(magnitude) - order(value));
  return spell_out(fmt::format("{:.{}e}", value, std::max(further_digits, 0)));
}

}  // namespace spillpoint::table
