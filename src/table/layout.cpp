// The danger is to take a bad first row of data for a title or a header, and so to drop it without
// a word. So where two rows could be the header, the upper one is, and the lower is an error.
#include "table/layout.hpp"

#include <tuple>
#include <utility>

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

/// The best of the rows that stand together above the data.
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

}  // namespace

std::optional<Layout> find_layout(Head head, char delimiter, const Choices& choices) {
  const Sample sample(head, delimiter, choices);
  const auto& rows = sample.rows();
  if (rows.empty()) return std::nullopt;
  Layout layout = {
      .delimiter = delimiter, .width = sample.width(), .sample_is_whole = sample.is_whole()};

  std::size_t body = first_row(sample, &Sample::is_data);
  Index header = expected_header(sample, body);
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

}  // namespace spillpoint::table
