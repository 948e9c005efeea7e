// Numbers as tables hold them: in decimal, where 0.3 - 0.1 is 0.2.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/tally.hpp"

namespace spillpoint::table {

struct Number {
  double nearest;
  /// If `exact`, the number is digits / 10^places.
  bool exact;
  std::int64_t digits;
  int places;
};

/// Whether a field says that it has no value.
bool is_missing(std::string_view field);

/// Nothing, unless the whole field is one finite number.
std::optional<Number> parse_number(std::string_view field);

/// digits / 10^places, with no exponent and no trailing zeros.
std::string format_decimal(bool negative, ExactSum digits, int places);

/// The fewest digits that read back as `value`.
std::string format_shortest(double value);

/// `value` without the digits that lie more than 15 below the first of `magnitude`: the noise that
/// binary arithmetic leaves on numbers of that size.
std::string format_rounded(double value, double magnitude);

inline std::string format_rounded(double value) {
  return format_rounded(value, value);
}

}  // namespace spillpoint::table
