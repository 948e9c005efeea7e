// The first rows of a table under one delimiter, and what each of them could be.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "table/fields.hpp"

namespace spillpoint::table {

/// What the user says about a table. Whatever is empty is guessed.
struct Choices {
  std::optional<char> delimiter = {};
  std::optional<char> decimal_mark = {};
  std::string column = {};
  std::string distance = {};
  std::vector<std::string> by = {};
  std::vector<std::string> nodata = {};
  /// A workbook's numbers always have a decimal point.
  bool is_workbook = false;
  /// Two columns of coordinates from which the distance is summed, as "X,Y".
  std::string xy = {};
  /// Gives the metres between two places, each a longitude and a latitude.
  std::function<double(std::array<double, 2>, std::array<double, 2>)> metres_between = {};
  /// Each row is a profile, over the columns whose names begin with a digit.
  bool is_wide = false;
  /// The column that names the reach below each row's own.
  std::string flows_to = {};
};

/// The start of a table's text.
struct Head {
  std::string_view text;
  bool is_whole_file;
};

struct SampleRow {
  Fields fields;
  std::vector<bool> is_number;
  std::size_t start;
  RowSpan span;
  std::uint64_t line;
  bool follows_gap;

  [[nodiscard]] bool has_number() const { return std::ranges::count(is_number, true) > 0; }
  [[nodiscard]] bool is_comment() const { return fields[0].starts_with('#'); }
  [[nodiscard]] std::size_t filled() const {
    return fields.size() - std::ranges::count(fields, std::string_view());
  }

  /// Whether the row is a line of dashes.
  [[nodiscard]] bool is_rule() const;
  /// Whether the row gives each column's width and type, as USGS's RDB files do: 5s 15s 20d.
  [[nodiscard]] bool has_rdb_formats() const;
  /// Whether the row has column names such as 2019, 2020, 2021.
  [[nodiscard]] bool has_years() const;
};

class Sample {
 public:
  Sample(Head head, char delimiter, const Choices& choices);

  /// The rows that are not empty, up to the first that cannot be split.
  [[nodiscard]] const std::vector<SampleRow>& rows() const { return rows_; }
  [[nodiscard]] bool is_whole() const { return is_whole_; }
  [[nodiscard]] char delimiter() const { return delimiter_; }
  /// How many fields a data row has.
  [[nodiscard]] std::size_t width() const { return numeric_.size(); }
  [[nodiscard]] bool begins_with_numbers() const { return numeric_[0]; }

  /// A note such as "Stage,12.2" above the table is no data if the data begins with a number.
  [[nodiscard]] bool is_data(const SampleRow& row) const;
  /// In a table with no header, a row that resembles data counts as data, so its fault is reported.
  [[nodiscard]] bool may_be_data(const SampleRow& row) const;

  [[nodiscard]] Fields names_of(const SampleRow& row) const;
  /// Whether there is one name for each column, apart from empty fields at the end.
  [[nodiscard]] bool fits(const Fields& names) const;
  /// How well a row would do as the header: 0 if not at all.
  [[nodiscard]] std::size_t names_over_numbers(const SampleRow& row) const;
  [[nodiscard]] bool has_expected_name(const SampleRow& row) const;

  /// Whether the row has text in its first field alone, while the data fills several.
  [[nodiscard]] bool is_note(const SampleRow& row) const;
  [[nodiscard]] bool looks_like_title(const SampleRow& row) const;
  /// Whether the row looks like units. Below the header any words count as units, unless they could
  /// be a row of data with one bad value.
  [[nodiscard]] bool holds_units(const SampleRow& row, bool is_below_header) const;

 private:
  void read_rows(Head head);
  [[nodiscard]] std::size_t vote_on_width() const;
  void vote_on_numeric_columns();
  [[nodiscard]] bool is_absent(std::string_view field) const;

  char delimiter_;
  const Choices& choices_;
  std::vector<SampleRow> rows_;
  bool is_whole_ = false;
  std::vector<bool> numeric_;
  std::size_t used_width_ = 0;  // Up to the last field that any data row fills.
};

/// Whether this is a name that the user asked for, or a usual one for heights.
bool is_expected_name(std::string_view field, const Choices& choices);

}  // namespace spillpoint::table
