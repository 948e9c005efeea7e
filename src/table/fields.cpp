#include "table/fields.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "table/numbers.hpp"

namespace spillpoint::table {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// The position after the quote that closes the one at `open`.
std::size_t after_closing_quote(std::string_view text, std::size_t open) {
  for (std::size_t at = open; (at = text.find('"', at + 1)) != nowhere;) {
    if (++at == text.size() || text[at] != '"') return at;
  }
  return nowhere;
}

}  // namespace

RowSpan split_row(std::string_view text, std::size_t start, char delimiter, Fields& fields) {
  const auto is_line_end = [&](std::size_t i) {
    return i == text.size() || text[i] == '\n' || text[i] == '\r';
  };
  const auto is_blank = [&](char letter) {
    return letter == ' ' || (letter == '\t' && delimiter != '\t');
  };
  const char second_delimiter = delimiter == ' ' ? '\t' : delimiter;
  fields.clear();
  std::uint32_t lines = 1;
  std::size_t at = start;
  for (;; ++at) {
    while (at < text.size() && is_blank(text[at])) ++at;
    if (delimiter == ' ' && is_line_end(at) && !fields.empty()) break;
    if (fields.size() == most_columns) return {at, text.size(), lines, RowFault::too_wide};

    const std::size_t first = at;
    const bool quoted = at < text.size() && text[at] == '"';
    if (quoted) at = after_closing_quote(text, at);
    if (at == nowhere) return {first, text.size(), lines, RowFault::open_quote};
    const std::string_view quotation = text.substr(first, at - first);
    while (!is_line_end(at) && text[at] != delimiter && text[at] != second_delimiter) ++at;
    std::string_view field = trimmed(text.substr(first, at - first));
    if (quoted) {
      const std::size_t inner_lines = count_line_ends(quotation);
      const bool is_whole = field.size() == quotation.size();
      // A quote that was left open would swallow the rows down to the next one.
      if (!is_whole && inner_lines > 0) return {at, text.size(), lines, RowFault::stray_quote};
      if (is_whole) field = trimmed(field.substr(1, field.size() - 2));
      lines += inner_lines;
    }
    fields.push_back(field);
    if (is_line_end(at)) break;
  }
  const std::size_t next = at + (text.substr(at).starts_with("\r\n") ? 2 : 1);
  return {at, std::min(next, text.size()), lines, RowFault::none};
}

std::size_t count_line_ends(std::string_view text) {
  if (text.empty()) return 0;
  std::size_t count = text.back() == '\n' || text.back() == '\r';
  // Counters of one byte let the compiler count a whole vector at a time.
  constexpr std::size_t stretch = 240;
  for (std::size_t start = 0; start + 1 < text.size(); start += stretch) {
    const std::size_t size = std::min(stretch, text.size() - 1 - start);
    const char* const bytes = text.data() + start;
    std::uint8_t ends = 0;
    for (std::size_t i = 0; i < size; ++i) {
      ends += (bytes[i] == '\n') | ((bytes[i] == '\r') & (bytes[i + 1] != '\n'));
    }
    count += ends;
  }
  return count;
}

bool all_empty(const Fields& fields) {
  // DOS ends a file with Ctrl-Z.
  return std::ranges::all_of(fields, [](auto field) { return field.empty() || field == "\x1A"; });
}

std::string unescaped(std::string_view field) {
  std::string text;
  for (std::size_t i = 0; i < field.size(); i += field.substr(i).starts_with("\"\"") ? 2 : 1) {
    text += field[i];
  }
  return text;
}

std::string escaped(std::string_view text, char delimiter) {
  if (text.find_first_of(std::string{delimiter, '"', '\t', '\r', '\n'}) == nowhere) {
    return std::string(text);
  }
  std::string field = "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

std::string as_csv_text(const std::string& text) {
  const bool is_formula = text.find_first_of("=+-@\t\r\n") == 0 && !parse_number(text);
  const std::string shown = is_formula ? "'" + text : text;
  // Some spreadsheets split at semicolons, after which a formula could begin.
  return escaped(shown, shown.find(';') == std::string::npos ? ',' : ';');
}

std::string explain(RowFault fault) {
  if (fault == RowFault::too_wide) return fmt::format("it has more than {} fields", most_columns);
  return fault == RowFault::open_quote
             ? "a quote is never closed"
             : "a quote is not closed on this line, and text follows where a later line closes it";
}

}  // namespace spillpoint::table
