// Splitting delimited text into rows and fields, without copying it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace spillpoint::table {

inline constexpr std::size_t longest_row = 16 << 20;
inline constexpr std::size_t most_columns = 100'000;

/// A row's fields, without outer quotes or the spaces around them. Inner quotes are still doubled.
using Fields = std::vector<std::string_view>;

enum class RowFault { none, open_quote, stray_quote, too_wide };

struct RowSpan {
  std::size_t end;   // Before the line end.
  std::size_t next;  // After it.
  std::uint32_t lines;
  RowFault fault;
};

/// Reads the row at `start`. The delimiter ' ' stands for any run of spaces and tabs.
RowSpan split_row(std::string_view text, std::size_t start, char delimiter, Fields& fields);

/// LF, CR LF and a lone CR each end a line.
std::size_t count_line_ends(std::string_view text);

bool all_empty(const Fields& fields);

/// Returns a field's text with its doubled quotes made single.
std::string unescaped(std::string_view field);

/// `text` as a field, in quotes if it needs them.
std::string escaped(std::string_view text, char delimiter);

/// A user's text as a field of a report. An apostrophe goes before what a spreadsheet would take
/// for a formula.
std::string as_csv_text(const std::string& text);

std::string explain(RowFault fault);

}  // namespace spillpoint::table
