// The columns of a tile's row that pass a test, listed without a branch.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "ground/ground.hpp"

namespace spillpoint::terrain {

/// The columns for which `test(column)` is true, in order. The answers are first gathered as flags,
/// and then turned into columns eight at a time. Storing each column straight after its test is
/// slower, because the processor cannot know where a store goes until that test has ended.
class ChosenColumns {
 public:
  template <typename Test>
  ChosenColumns(std::size_t columns, Test test) {
    std::array<std::uint8_t, tile_columns> flags{};
    for (std::size_t i = 0; i < columns; ++i) flags[i] = test(i);
    std::size_t size = 0;
    for (std::size_t first = 0; first < columns; first += 8) {
      std::uint64_t eight = 0;
      std::memcpy(&eight, &flags[first], sizeof eight);
      // The product moves the lowest bit of each byte into the highest byte.
      const SetBits& set = set_bits[eight * 0x0102040810204080 >> 56];
      std::memcpy(&eight, set.places.data(), sizeof eight);
      eight += first * 0x0101010101010101;
      std::memcpy(&columns_[size], &eight, sizeof eight);
      size += set.count;
    }
    size_ = size;
  }

  [[nodiscard]] const std::uint8_t* begin() const { return columns_.data(); }
  [[nodiscard]] const std::uint8_t* end() const { return columns_.data() + size_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t operator[](std::size_t i) const { return columns_[i]; }

 private:
  struct SetBits {
    std::array<std::uint8_t, 8> places;
    std::uint8_t count;
  };
  static constexpr auto set_bits = [] {
    std::array<SetBits, 256> table{};
    for (unsigned byte = 0; byte < 256; ++byte) {
      for (std::uint8_t place = 0; place < 8; ++place) {
        if ((byte >> place & 1) != 0) table[byte].places[table[byte].count++] = place;
      }
    }
    return table;
  }();

  std::array<std::uint8_t, tile_columns> columns_;
  std::size_t size_;
};

}  // namespace spillpoint::terrain
