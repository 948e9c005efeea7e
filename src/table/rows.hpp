// Reading the heights, distances and group labels out of a block of rows.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "table/blocks.hpp"
#include "table/columns.hpp"

namespace spillpoint::table {

/// A row that gets fields added to it.
struct Row {
  enum class Kind : std::uint8_t { value, missing, empty };

  std::uint32_t end = 0;      // In the block's text, before the line end.
  std::uint32_t line = 0;     // Counted from the block's first.
  std::uint32_t key_end = 0;  // In the batch's keys.
  std::uint32_t group = 0;
  Number height;
  Number distance;
  Number result;
  Kind kind = Kind::value;
  bool has_distance = false;
};

/// One thread's block, and all that is made of it.
struct Batch {
  Block block;
  std::vector<Row> rows;
  /// Row after row, the fields that name its group, each behind its length.
  std::string keys;
  /// Whether the last value is in a row that calls itself a total.
  bool ends_with_total = false;
  std::string output;
};

/// The fields of a key, in UTF-8.
std::vector<std::string> labels_in(std::string_view key);

class RowParser {
 public:
  enum class Path { fast, general };

  RowParser(std::string file_name, const Layout& layout, Columns columns,
            const std::vector<std::string>& nodata);

  /// Both paths give the same. Safe to call from several threads.
  void parse(Batch& batch, Path path = Path::fast) const;

 private:
  enum class Role : std::uint8_t { none, height, distance };

  [[nodiscard]] bool is_nodata(const Number& height) const;
  const char* read_plain_row(const char* at, const char* end, Row& row, Fields& fields) const;
  void read_fields(const Fields& fields, std::uint64_t line, Row& row) const;
  [[noreturn]] void refuse(std::uint64_t line, const Column& column, std::string_view field,
                           std::string_view cause) const;

  std::string file_name_;
  char delimiter_;
  bool has_header_;
  Columns columns_;
  std::vector<Role> roles_;
  std::vector<std::string> nodata_words_;
  std::vector<Number> nodata_numbers_;
  std::array<bool, 256> ends_plain_field_{};
};

}  // namespace spillpoint::table
