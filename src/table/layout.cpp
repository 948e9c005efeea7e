// The danger is to take a bad first row of data for a title or a header, and so to drop it without
// a word. So where two rows could be the header, the upper one is, and the lower is an error.
#include "table/layout.hpp"
#include <algorithm>
#include <array>
#include <tuple>
#include <utility>
#include "files/errors.hpp"
#include "table/names.hpp"
#include "table/numbers.hpp"

namespace spillpoint::table {
namespace {

using Index = std::optional<std::size_t>;

std::size_t first_row(const Sample& sample, bool (Sample::*is_wanted)(const SampleRow&) const) {
  const auto matches = [&](const SampleRow& row) { return (sample.*is_wanted)(row); };
  return std::ranges::find_if(sample.rows(), matches) - sample.rows().begin();
}

/// A row that has an expected name is the header, whatever notes stand above it.
Index expected_header(const Sample& sample, std::size_t first_data) {
  constexpr std::size_t most_titles = 200;
  const auto& rows = sample.rows();
  Index header;
  for (std::size_t i = 0; i < std::min(rows.size(), most_titles); ++i) {
    const SampleRow& row = rows[i];
    const bool may_name = !row.has_number() || (i == first_data && !header && sample.width() > 1);
    const bool may_replace = !header || row.follows_gap || sample.looks_like_title(rows[*header]);
    if (may_name && may_replace && !sample.is_note(row) && sample.fits(sample.names_of(row)) &&
        sample.has_expected_name(row)) {
      header = i;
    } else if (sample.is_data(row) && (header || sample.begins_with_numbers())) {
      break;
    }
  }
  return header;
}

/// With a profile in each row, the header is the first row of full width in which several fields
/// begin with a digit.
Index header_of_series(const Sample& sample) {
  const auto header = std::ranges::find_if(sample.rows(), [&](const SampleRow& row) {
    return sample.fits(row.fields) && !row.is_comment() &&
           std::ranges::count_if(row.fields, begins_with_digit) >= 2;
  });
  return header == sample.rows().end() ? Index() : header - sample.rows().begin();
}

/// Chooses the likeliest header among the rows that stand together above the data.
Index header_above(const Sample& sample, std::size_t first_data) {
  const auto& rows = sample.rows();
  Index header;
  std::pair<bool, std::size_t> best;
  // Where nothing is a number, the rows below the first are bad data, and no titles.
  for (std::size_t i = 0; first_data == rows.size() && i < rows.size(); ++i) {
    if (sample.names_over_numbers(rows[i]) > 0 && !sample.is_note(rows[i]) && !rows[i].is_comment())
      return i;
  }
  for (std::size_t i = first_data; i-- > 0;) {
    const SampleRow& row = rows[i];
    const bool is_units = i > 0 && sample.names_over_numbers(rows[i - 1]) > 0 &&
                          !sample.is_note(rows[i - 1]) && sample.holds_units(row, false);
    const std::pair merit(!sample.looks_like_title(row) && !is_units,
                          sample.names_over_numbers(row));
    const bool is_above_units = header && sample.holds_units(rows[*header], false);
    const bool wins = merit > best || (merit == best && (merit.first || is_above_units));
    if (merit.second > 0 && !sample.is_note(row) && wins)
      std::tie(header, best) = std::pair(i, merit);
    if (best.first && row.follows_gap) break;
  }
  return header;
}

/// A header that has too many or too few names must not pass for a title.
bool is_misfit_header(const Sample& sample, const SampleRow& row) {
  const bool has_names =
      sample.delimiter() == ' ' ? sample.has_expected_name(row) : !row.has_number();
  return has_names && !row.is_comment() && row.filled() >= 2;
}

/// Takes the header, and any units and rules below it. Returns the row after those.
std::size_t take_headings(const Sample& sample, std::size_t header, Layout& layout) {
  const auto& rows = sample.rows();
  const auto heading = [&](const SampleRow& row) {
    Heading made = {row.span.end, row.line, {}};
    for (const std::string_view name : sample.names_of(row)) made.fields.push_back(unescaped(name));
    return made;
  };
  layout.header = heading(rows[header]);
  std::size_t body = header + 1;
  for (; body < rows.size(); ++body) {
    if (rows[body].is_rule()) continue;
    if (layout.units || !sample.holds_units(rows[body], true)) break;
    layout.units = heading(rows[body]);
  }
  layout.body_offset = rows[body - 1].span.next;
  layout.body_line = rows[body - 1].line + rows[body - 1].span.lines;
  return body;
}

/// Finds the header, units and data under one delimiter. Returns nothing if all rows are empty.
std::optional<Layout> find_layout(Head head, char delimiter, const Choices& choices) {
  const Sample sample(head, delimiter, choices);
  const auto& rows = sample.rows();
  if (rows.empty()) return std::nullopt;
  Layout layout = {
      .delimiter = delimiter, .width = sample.width(), .sample_is_whole = sample.is_whole()};

  std::size_t body = first_row(sample, &Sample::is_data);
  Index header = choices.is_wide ? header_of_series(sample) : std::nullopt;
  if (!header) header = expected_header(sample, body);
  if (!header && body < rows.size() && rows[body].has_years()) header = body;
  if (!header) header = header_above(sample, body);
  if (!header) {
    body = std::min(first_row(sample, &Sample::may_be_data), rows.size() - 1);
    if (body > 0 && is_misfit_header(sample, rows[body - 1])) {
      header = body - 1;
      layout.width = sample.names_of(rows[body - 1]).size();
    }
  }
  if (header) {
    body = take_headings(sample, *header, layout);
  } else {
    layout.body_offset = rows[body].start;
    layout.body_line = rows[body].line;
  }
  for (; body < rows.size(); ++body) {
    if (rows[body].fields.size() == layout.width) layout.sample.push_back(rows[body].fields);
  }
  return layout;
}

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

/// Reads the line "sep=;" that some spreadsheets put first.
std::optional<char> declared_delimiter(std::string_view text) {
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  if (text.starts_with('"')) text.remove_prefix(1);
  if (!text.starts_with("sep=") || text.size() < 5) return std::nullopt;
  return std::ranges::count(delimiters, text[4]) > 0 ? std::optional(text[4]) : std::nullopt;
}

/// Chooses the best of the readings that give several columns.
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
