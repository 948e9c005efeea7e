// The fast paths for text as programs write it, which read digits a vector at a time. They stop
// before anything unusual, and so never have to report an error.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "support/target.hpp"
#include "table/batch.hpp"

namespace spillpoint::table {

/// How a table writes its rows.
struct PlainFormat {
  struct Column {
    /// Where its number goes in a row. Other columns are only noted as fields.
    Number Row::*value = nullptr;
    char decimal_mark = '.';
    /// A mark before exactly three digits could be a thousands separator.
    bool doubts_thousands = false;
  };

  char delimiter;
  bool has_distance;
  std::vector<Column> columns;
  std::array<bool, 256> ends_field{};
};

/// Where a row of a slice begins.
struct RowStart {
  std::size_t offset = 0;
  std::uint32_t line = 0;
};

/// Returns the offset after the line end at `end`.
inline std::size_t after_line_end(const char* text, std::size_t end) {
  return end + (text[end] == '\r' && text[end + 1] == '\n' ? 2 : 1);
}

/// Adds rows to the batch, for as long as they have plain numbers and no quotes, and returns where
/// the next begins. With `is_single` it stops after one row, and leaves its fields in `fields`.
RowStart read_plain_rows(Target target, const PlainFormat& format, RowStart start, bool is_single,
                         Batch& batch, Fields& fields);

struct ShortIntegers {
  std::size_t count = 0;
  std::size_t last_start = 0;  // The offset of the last one.
};

/// Reads numbers of up to 7 digits between the commonest kinds of space. It leaves the last few
/// bytes of `text`, and may overwrite any of `values`.
ShortIntegers read_short_integers(Target target, std::string_view text,
                                  std::span<std::int64_t> values);

}  // namespace spillpoint::table
