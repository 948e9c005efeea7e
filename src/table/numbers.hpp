// Numbers as people write them: with either decimal mark, thousands separators, or as stations.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/decimal.hpp"
#include "table/digits.hpp"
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
/// of that; or null if there is none, if the style doubts it, or if it is near the text's `end`.
[[gnu::always_inline]] inline const char* scan_plain_number(const char* at, const char* end,
                                                            const NumberStyle& style,
                                                            Number& value) {
  constexpr std::ptrdiff_t look_ahead = 52;
  if (end - at < look_ahead) return nullptr;
  const bool negative = *at == '-';
  at += negative;
  const Digits whole = append_digits({}, at);
  at += whole.count;
  Digits all = whole;
  if (*at == style.decimal_mark) {
    all = append_digits(whole, at + 1);
    if (all.count == whole.count) return nullptr;
    at += 1 + all.count - whole.count;
  }
  const int places = static_cast<int>(all.count - whole.count);
  const bool is_doubted = places == 3 && std::ranges::count(style.doubted, style.decimal_mark) > 0;
  if (whole.count == 0 || all.count > 19 || is_doubted) return nullptr;
  value = Number(negative, all.value, -places);
  if (all.count > 16) value = without_noise(value);
  return at;
}

}  // namespace spillpoint::table
