// Reading digits eight at a time.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace spillpoint::table {

struct Digits {
  std::uint64_t value;
  unsigned count;
};

/// Reads the digits that begin the eight bytes at `text`, all at once.
inline Digits leading_eight(const char* text) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  std::uint64_t word = 0;
  std::memcpy(&word, text, sizeof word);
  word ^= '0' * each_byte;
  const std::uint64_t over_nine = (word | (word + 0x76 * each_byte)) & 0x80 * each_byte;
  const unsigned count = std::countr_zero(over_nine) / 8;
  if (count == 0) return {0, 0};
  // Neighbours are joined three times: digits into pairs, pairs into fours, and fours into eight.
  word <<= 64 - 8 * count;
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
  return {(word * 10000 + (word >> 32)) & 0xFFFFFFFF, count};
}

/// `digits`, followed by those that begin the 24 bytes at `text`. Past 19 the value is wrong.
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

}  // namespace spillpoint::table
