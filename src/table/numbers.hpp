// Numbers as people write them: with either decimal mark, thousands separators, or as stations.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/decimal.hpp"
#include "table/text.hpp"

namespace spillpoint::table {

enum class NumberFault { none, not_a_number, out_of_range, too_long, other_mark, ambiguous };

struct Parsed {
  Number value;
  NumberFault fault = NumberFault::none;

  explicit operator bool() const { return fault == NumberFault::none; }
};

/// How a column writes its numbers.
struct NumberStyle {
  char decimal_mark = '.';
  /// The marks for which nothing has settled whether, before three digits, they part thousands.
  std::string doubted = {};
  /// How many whole digits follow the plus of a station; 0 if there are no stations.
  int station_digits = 0;
};

/// Whether a field says that it has no value.
bool is_missing(std::string_view field);

/// The whole field as one number in the range of a double. Fractions are rounded to 19 digits.
Parsed parse_number(std::string_view field, char decimal_mark = '.');

/// The same with stations, and with a fault for what the style leaves in doubt or contradicts.
Parsed read_number(std::string_view field, const NumberStyle& style);

/// If the field is shaped like a station, such as 12+50.3: how many whole digits follow the plus.
int station_digits(std::string_view field);

/// Whether some style reads the field.
bool looks_numeric(std::string_view field);

/// What is wrong with a field, and the way out.
const char* explain(NumberFault fault);

/// 0.1 for 0.10000000000000001: a long fraction that is only a short one's double, printed in full.
Number without_noise(Number value);

/// The fast path: an optional minus, and up to 19 digits around an optional mark. Returns the end
/// of that, or null if there is none or the style doubts it.
inline const char* scan_plain_number(const char* at, const NumberStyle& style, Number& value) {
  const bool negative = *at == '-';
  const char* const start = at += negative;
  std::uint64_t digits = 0;
  for (; is_digit(*at); ++at) digits = 10 * digits + (*at - '0');
  const std::ptrdiff_t whole = at - start;
  std::ptrdiff_t places = 0;
  if (*at == style.decimal_mark) {
    for (++at; is_digit(*at); ++at) digits = 10 * digits + (*at - '0');
    places = at - start - whole - 1;
    if (places == 0) return nullptr;
    if (places == 3 && std::ranges::count(style.doubted, style.decimal_mark) > 0) return nullptr;
  }
  if (whole == 0 || whole + places > 19) return nullptr;
  value = Number(negative, digits, -static_cast<int>(places));
  if (whole + places > 16) value = without_noise(value);
  return at;
}

}  // namespace spillpoint::table
