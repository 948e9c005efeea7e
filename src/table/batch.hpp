// A slice of a table on its way from text to text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/likely_nodata.hpp"
#include "table/numbers.hpp"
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
  bool has_distance : 1 = false;
  bool drains_to_first : 1 = false;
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

/// Calls `visit(rows)` for each run of neighbouring rows that are values of one group.
template <typename Visit>
void each_run_of_values(Batch& batch, Visit visit) {
  const auto last = batch.rows.end();
  for (auto first = batch.rows.begin(); first != last;) {
    const auto end = std::find_if(first, last, [group = first->group](const Row& row) {
      return row.kind != Row::Kind::value || row.group != group;
    });
    if (end != first) visit(std::span(first, end));
    first = std::max(end, first + 1);
  }
}

inline void append_label(std::string& keys, std::string_view label) {
  const auto size = static_cast<std::uint32_t>(label.size());
  keys.append(reinterpret_cast<const char*>(&size), sizeof size).append(label);
}

}  // namespace spillpoint::table
