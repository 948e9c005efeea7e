#include "table/delimiter.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "files/errors.hpp"
#include "table/names.hpp"
#include "table/numbers.hpp"

namespace spillpoint::table {
namespace {

/// Among equals the earlier wins, since it is the less likely to stand inside a field.
constexpr std::array delimiters = {'\t', ';', '|', ',', ' '};

struct Candidate {
  Layout layout;
  std::size_t numeric_rows = 0;
  std::size_t numbers = 0;
  std::size_t texts = 0;
};

Candidate judge(Layout layout) {
  Candidate candidate = {std::move(layout)};
  for (const Fields& row : candidate.layout.sample) {
    const std::size_t numbers = std::ranges::count_if(row, looks_numeric);
    candidate.numeric_rows += numbers > 0;
    candidate.numbers += numbers;
    candidate.texts += row.size() - numbers - std::ranges::count_if(row, is_missing);
  }
  return candidate;
}

/// A spreadsheet's first line "sep=;".
std::optional<char> declared_delimiter(std::string_view text) {
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  if (text.starts_with('"')) text.remove_prefix(1);
  if (!text.starts_with("sep=") || text.size() < 5) return std::nullopt;
  return std::ranges::count(delimiters, text[4]) > 0 ? std::optional(text[4]) : std::nullopt;
}

/// The best of those that have several columns.
const Candidate* best_split(const std::vector<Candidate>& candidates, const Choices& choices) {
  std::size_t most_rows = 0;
  for (const Candidate& one : candidates) {
    if (one.layout.width > 1) most_rows = std::max(most_rows, one.numeric_rows);
  }
  const bool any_number =
      std::ranges::any_of(candidates, [](auto& one) { return one.numbers > 0; });
  const auto merit = [&](const Candidate& one) {
    const auto& header = one.layout.header;
    const bool is_expected = header && std::ranges::any_of(header->fields, [&](auto& name) {
                               return is_expected_name(name, choices);
                             });
    const bool has_rows = one.numeric_rows > 0 && 2 * one.numeric_rows >= most_rows;
    const bool is_spaces = one.layout.delimiter == ' ';
    return std::tuple(has_rows, header && (is_expected || !is_spaces),
                      1.0 * one.numbers / std::max<std::size_t>(one.numbers + one.texts, 1),
                      header.has_value());
  };
  const Candidate* best = nullptr;
  for (const Candidate& one : candidates) {
    // Words are no proof of a table with spaces, but a header is proof of any other.
    const bool has_proof =
        one.numeric_rows > 0 || (one.layout.delimiter != ' ' && (one.layout.header || !any_number));
    if (one.layout.width > 1 && has_proof && (best == nullptr || merit(one) > merit(*best))) {
      best = &one;
    }
  }
  return best;
}

bool has_comma_in_data(const Layout& layout) {
  return std::ranges::any_of(
      layout.sample, [](const Fields& row) { return row[0].find(',') != std::string_view::npos; });
}

/// The reading as one column. Its delimiter is for the added columns, and must not be in the data.
const Candidate* single_column(const std::vector<Candidate>& candidates) {
  const Candidate* single = nullptr;
  for (const Candidate& one : candidates) {
    if (one.layout.width > 1) continue;
    if (one.layout.delimiter == ';' && has_comma_in_data(one.layout)) single = &one;
    if (one.layout.delimiter == ',' && (single == nullptr || one.numbers >= single->numbers)) {
      single = &one;
    }
  }
  return single;
}

/// Whether rows such as "10,5" or "1 250" are one number each, and not the two of `split`.
bool is_one_column(const std::string& file_name, const Candidate& single, const Candidate& split,
                   const Choices& choices) {
  const std::optional<Heading>& header = single.layout.header;
  if (single.numeric_rows == 0 || single.numeric_rows < split.numeric_rows) return false;
  if (split.layout.header && split.layout.header->fields.size() > 1) {
    return header && header->line > split.layout.header->line;
  }
  if (choices.decimal_mark == ',' && split.layout.delimiter == ',') return true;
  if (!header) return false;
  const std::string& name = header->fields[0];
  if (is_expected_name(name, choices) || names_depths(name)) return true;
  if (single.numeric_rows > split.numeric_rows || choices.decimal_mark) return true;
  if (!choices.distance.empty() || (!choices.column.empty() && choices.column != "1")) return false;
  throw failure(
      "{}: line {}: {} could be one number or several; give --decimal , or --decimal . for one, "
      "or --delimiter for several",
      file_name, single.layout.body_line, in_quotes(to_utf8(single.layout.sample.front()[0])));
}

}  // namespace

Layout guess_layout(const std::string& file_name, Head head, const Choices& choices) {
  const auto given = choices.delimiter ? choices.delimiter : declared_delimiter(head.text);
  std::vector<Candidate> candidates;
  for (const char delimiter : given ? std::span<const char>(&*given, 1) : delimiters) {
    const bool is_used = delimiter == ',' || head.text.find(delimiter) != std::string_view::npos;
    if (!given && !is_used && delimiter != ';') continue;
    if (auto layout = find_layout(head, delimiter, choices)) candidates.push_back(judge(*layout));
  }
  if (given && !candidates.empty()) return candidates.front().layout;

  const Candidate* split = best_split(candidates, choices);
  const Candidate* single = single_column(candidates);
  if (single != nullptr &&
      (split == nullptr || is_one_column(file_name, *single, *split, choices))) {
    return single->layout;
  }
  if (split != nullptr) return split->layout;

  // No reading has a first row, so that row's fault is the cause.
  Fields fields;
  std::uint64_t line = 1;
  for (std::size_t at = head.text.starts_with("\uFEFF") ? 3 : 0; at < head.text.size(); ++line) {
    const RowSpan row = split_row(head.text, at, given.value_or(','), fields);
    if (row.fault != RowFault::none) {
      throw failure("{}: line {}: {}", file_name, line, explain(row.fault));
    }
    if (row.end == head.text.size() && !head.is_whole_file) {
      throw failure("{}: line {}: no row ends in the first {} MiB", file_name, line,
                    longest_row >> 20);
    }
    at = row.next;
  }
  throw failure("{}: the table is empty", file_name);
}

}  // namespace spillpoint::table
