// Numbers as people write them: with either decimal mark, thousands separators, or as stations.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include "support/decimal.hpp"
#include "table/text.hpp"

namespace spillpoint::table {

struct Digits {
  std::uint64_t value;
  unsigned count;
};

inline constexpr std::uint64_t each_byte = 0x0101010101010101;

/// Eight bytes, of which the first is the lowest.
inline std::uint64_t load_eight(const char* text) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  return word;
}

/// The number whose eight digits are the bytes of `word`. Neighbours are joined three times: digits
/// into pairs, pairs into fours, and fours into eight.
inline std::uint64_t join_digits(std::uint64_t word) {
  word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
  word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
  return word * (10000ULL << 32 | 1) >> 32;
}

/// Reads the digits that begin the eight bytes at `text`, all at once.
inline Digits leading_eight(const char* text) {
  const std::uint64_t word = load_eight(text) ^ '0' * each_byte;
  const std::uint64_t over_nine = (word | (word + 0x76 * each_byte)) & 0x80 * each_byte;
  const unsigned count = std::countr_zero(over_nine) / 8;
  if (count == 0) return {0, 0};
  return {join_digits(word << (64 - 8 * count)), count};
}

/// Appends the digits that begin the 24 bytes at `text`. Past 19 digits only the count is right.
inline Digits append_digits(Digits digits, const char* text) {
  static constexpr std::array<std::uint64_t, 9> powers = {
      1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
  for (const char* const end = text + 24; text != end; text += 8) {
    const Digits more = leading_eight(text);
    digits = {digits.value * powers[more.count] + more.value, digits.count + more.count};
    if (more.count < 8) break;
  }
  return digits;
}

enum class NumberFault { none, not_a_number, out_of_range, too_long, other_mark, ambiguous };

struct Parsed {
  Number value;
  NumberFault fault = NumberFault::none;

  explicit operator bool() const { return fault == NumberFault::none; }
};

/// How a column writes its numbers.
struct NumberStyle {
  char decimal_mark = '.';
  /// The marks that, before three digits, could be either a decimal mark or a thousands separator.
  std::string doubted = {};
  /// How many whole digits follow the plus of a station; 0 if there are no stations.
  int station_digits = 0;
  /// A star may follow a number, as HEC-RAS marks the stations that it interpolated.
  bool allows_star = false;
};

/// Whether a field says that it has no value.
bool is_missing(std::string_view field);

/// The whole field as one number in the range of a double. Fractions are rounded to 19 digits.
Parsed parse_number(std::string_view field, char decimal_mark = '.');

/// As parse_number, but it also reads stations, and refuses what the style doubts or contradicts.
Parsed read_number(std::string_view field, const NumberStyle& style);

/// If the field is shaped like a station, such as 12+50.3: how many whole digits follow the plus.
int station_digits(std::string_view field);

/// Whether some style reads the field.
bool looks_numeric(std::string_view field);

/// What is wrong with a field, and the way out.
const char* explain(NumberFault fault);

/// Shortens a fraction that is only a double printed in full: 0.10000000000000001 becomes 0.1.
Number without_noise(Number value);

/// How many bytes the fast paths may look at, from the start of a number.
inline constexpr std::size_t number_look_ahead = 52;

/// A fast path: an optional minus, and up to 19 digits around an optional mark. Returns the end of
/// that; or null if there is none, or if it has three places and `doubts_thousands`.
const char* scan_plain_number(const char* at, char decimal_mark, bool doubts_thousands,
                              Number& value);

}  // namespace spillpoint::table
