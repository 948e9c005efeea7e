// Reading the heights, distances and group labels out of a slice of rows.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>
#include "support/likely_nodata.hpp"
#include "table/columns.hpp"
#include "table/slices.hpp"

namespace spillpoint::table {

/// A row that gets fields added to it, or with a profile in each row, one value of that.
struct Row {
  enum class Kind : std::uint8_t { value, missing, empty };

  std::uint32_t end = 0;      // In the slice's text, before the line end.
  std::uint32_t line = 0;     // Counted from the slice's first.
  std::uint32_t key_end = 0;  // In the batch's keys.
  std::uint32_t group = 0;
  Number height;
  Number distance;
  Number result;
  Kind kind = Kind::value;
  bool has_distance = false;
};

/// One thread's slice, and all that is made of it.
struct Batch {
  Slice slice;
  std::vector<Row> rows;
  /// The fields that name each row's group. Each field follows its length. The name of the reach
  /// below, if there is one, comes after them.
  std::string keys;
  /// By row, if the columns call for them: a date in seconds or NaN, a y or latitude, and where a
  /// value of a series begins in the text.
  std::vector<double> dates;
  std::vector<Number> norths;
  std::vector<std::uint32_t> starts;
  /// Of all the slices that this batch has held.
  LikelyNodata likely_nodata;
  /// Whether the last value is in a row that calls itself a total.
  bool ends_with_total = false;
  std::string output;
};

inline void append_label(std::string& keys, std::string_view label) {
  const auto size = static_cast<std::uint32_t>(label.size());
  keys.append(reinterpret_cast<const char*>(&size), sizeof size).append(label);
}

class RowParser {
 public:
  enum class Path { fast, general };

  RowParser(std::string file_name, const Layout& layout, Columns columns,
            const std::vector<std::string>& nodata);

  /// Whether a field is empty, or means missing in another way.
  [[nodiscard]] bool means_missing(std::string_view field) const;

  /// Both paths give the same rows. Several threads may call it at once.
  void parse(Batch& batch, Path path = Path::fast) const;

 private:
  enum class Role : std::uint8_t { none, height, distance };

  [[nodiscard]] bool is_nodata(const Number& height) const;
  const char* read_plain_row(const char* at, const char* end, Row& row, Fields& fields) const;
  void read_fields(const Fields& fields, std::uint64_t line, Batch& batch) const;
  void read_height(std::string_view field, const Column& column, std::uint64_t line,
                   Row& row) const;
  bool read_position(std::string_view field, const Column& column, std::uint64_t line,
                     const Row& row, Number& value) const;
  void read_series(const Fields& fields, std::uint64_t line, Batch& batch) const;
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
