// A table's delimiter, and where its header, units and data are, as told from its first rows.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "table/sample.hpp"

namespace spillpoint::table {

/// Of two equally good delimiters the earlier wins, since it is less likely to be inside a field.
inline constexpr std::array delimiters = {'\t', ';', '|', ',', ' '};

/// The header or the units row.
struct Heading {
  std::size_t end;  // In the text, before the line end.
  std::uint64_t line;
  std::vector<std::string> fields;  // Unescaped, in the file's encoding.
};

struct Layout {
  char delimiter = ',';
  std::size_t width = 1;  // The fields of a data row.
  std::optional<Heading> header = {};
  std::optional<Heading> units = {};
  /// Every row from here on is data, or empty.
  std::size_t body_offset = 0;
  std::uint64_t body_line = 1;

  /// The first data rows that have the right width. They point into the head.
  std::vector<Fields> sample = {};
  bool sample_is_whole = false;
};

/// Tries each delimiter, and keeps the most sensible layout. Fails if the table is empty, or if two
/// readings would give different numbers.
Layout guess_layout(const std::string& file_name, Head head, const Choices& choices);

}  // namespace spillpoint::table
