#include "table/sample.hpp"

#include <map>
#include <utility>

#include "table/names.hpp"
#include "table/numbers.hpp"

namespace spillpoint::table {
namespace {

constexpr std::size_t most_rows = 2000;
constexpr std::size_t most_fields = 500'000;

/// Between spaces a name can be several words: "# x", "Height (m)", or "Bed level" set off by two.
Fields join_words(const Fields& words, bool across_one_space) {
  Fields names;
  for (const std::string_view word : words) {
    const bool joins =
        !names.empty() && (across_one_space ? word.begin() - names.back().end() == 1
                                            : word.starts_with('(') || word.starts_with('['));
    if (joins) names.back() = {names.back().begin(), word.end()};
    if (!joins && !(names.empty() && word == "#" && words.size() > 1)) names.push_back(word);
  }
  return names;
}

/// Whether the field is nearly a number, as "7m" and "<5" are.
bool is_spoilt_number(std::string_view field) {
  const std::size_t first = field.find_first_not_of("<>~+-.( ");
  return first < 2 && is_digit(field[first]) && field.size() < 12;
}

std::size_t used_width(const Fields& fields) {
  return std::find_if_not(fields.rbegin(), fields.rend(), [](auto field) { return field.empty(); })
             .base() -
         fields.begin();
}

}  // namespace

bool SampleRow::is_rule() const {
  const auto is_dashes = [](std::string_view field) {
    return field.find_first_not_of("-=_+|: ") == std::string_view::npos;
  };
  return std::ranges::all_of(fields, is_dashes) &&
         std::ranges::any_of(fields, [](auto field) { return field.size() >= 3; });
}

bool SampleRow::has_rdb_formats() const {
  return fields.size() > 1 && std::ranges::all_of(fields, [](std::string_view field) {
           return field.size() > 1 && field.find_first_not_of("0123456789") == field.size() - 1 &&
                  is_one_of(field.substr(field.size() - 1), {"s", "d", "n", "S", "D", "N"});
         });
}

bool SampleRow::has_years() const {
  Decimal year;
  std::size_t years = 0;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (!is_number[i]) continue;
    const Decimal value = parse_number(fields[i]).value;
    const bool is_year = fields[i].size() == 4 && Decimal(1800) < value && value < Decimal(2200);
    if (!is_year || (years++ > 0 && value != year + Decimal(1))) return false;
    year = value;
  }
  return years >= 2 && years < fields.size();
}

Sample::Sample(Head head, char delimiter, const Choices& choices)
    : delimiter_(delimiter), choices_(choices) {
  read_rows(head);
  if (rows_.empty()) return;
  numeric_.resize(vote_on_width());
  vote_on_numeric_columns();
  for (const SampleRow& row : rows_) {
    if (is_data(row)) used_width_ = std::max(used_width_, used_width(row.fields));
  }
  if (used_width_ == 0) used_width_ = width();
}

void Sample::read_rows(Head head) {
  SampleRow row{};
  row.start = head.text.starts_with("\uFEFF") ? 3 : 0;
  row.line = 1;
  std::size_t fields = 0;
  while (row.start < head.text.size() && rows_.size() < most_rows && fields < most_fields) {
    row.span = split_row(head.text, row.start, delimiter_, row.fields);
    const bool is_cut_short = row.span.end == head.text.size() && !head.is_whole_file;
    if (row.span.fault != RowFault::none || is_cut_short) return;
    const bool is_empty = all_empty(row.fields);
    if (!is_empty) {
      row.is_number.clear();
      for (const std::string_view field : row.fields) row.is_number.push_back(looks_numeric(field));
      fields += row.fields.size();
      rows_.push_back(row);
    }
    row.follows_gap = is_empty;
    row.start = row.span.next;
    row.line += row.span.lines;
  }
  is_whole_ = head.is_whole_file && row.start == head.text.size();
}

/// A width that has a header comes first. Then later rows count for more, since titles stand at
/// the top.
std::size_t Sample::vote_on_width() const {
  const bool any_number = std::ranges::any_of(rows_, &SampleRow::has_number);
  std::map<std::size_t, std::pair<bool, std::size_t>> votes;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (any_number && !rows_[i].has_number()) continue;
    auto& [has_header, weight] = votes[rows_[i].fields.size()];
    weight += i + 1;
    has_header |= any_number && delimiter_ != ' ' && i > 0 && !rows_[i - 1].has_number() &&
                  rows_[i - 1].fields.size() == rows_[i].fields.size();
  }
  return std::ranges::max_element(votes, {}, [](auto vote) { return vote.second; })->first;
}

void Sample::vote_on_numeric_columns() {
  const bool any_number = std::ranges::any_of(rows_, &SampleRow::has_number);
  std::vector<std::ptrdiff_t> lead(width());
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const SampleRow& row = rows_[i];
    if (row.fields.size() != width() || !row.has_number()) continue;
    for (std::size_t column = 0; column < width(); ++column) {
      const int vote = row.is_number[column] ? 1 : is_absent(row.fields[column]) ? 0 : -1;
      lead[column] += vote * static_cast<std::ptrdiff_t>(i + 1);
    }
  }
  for (std::size_t i = 0; i < width(); ++i) numeric_[i] = !any_number || lead[i] > 0;
}

bool Sample::is_absent(std::string_view field) const {
  return is_missing(field) || std::ranges::count(choices_.nodata, field) > 0;
}

bool Sample::is_data(const SampleRow& row) const {
  return row.fields.size() == width() && row.has_number() && !row.is_comment() &&
         (!numeric_[0] || row.is_number[0] || is_absent(row.fields[0]));
}

bool Sample::may_be_data(const SampleRow& row) const {
  const bool has_width = row.fields.size() == width();
  if (row.is_comment()) return false;
  if (is_data(row) || row.is_number[0] || (has_width && is_spoilt_number(row.fields[0])))
    return true;
  if (row.has_number()) return delimiter_ != ' ';
  return has_width && names_over_numbers(row) == 0 && !is_note(row);
}

Fields Sample::names_of(const SampleRow& row) const {
  if (delimiter_ != ' ' || (row.fields.size() == width() && row.fields[0] != "#"))
    return row.fields;
  const Fields names = join_words(row.fields, false);
  const Fields longer_names = join_words(row.fields, true);
  return names.size() != width() && longer_names.size() == width() ? longer_names : names;
}

bool Sample::fits(const Fields& names) const {
  if (names.size() >= width()) return used_width(names) <= width();
  return names.size() + 1 == width() && used_width_ < width();
}

std::size_t Sample::names_over_numbers(const SampleRow& row) const {
  const Fields names = names_of(row);
  if (row.has_number() || !fits(names)) return 0;
  const bool is_lone = std::ranges::count(numeric_, true) == 1;
  std::size_t count = 0;
  for (std::size_t i = 0; i < std::min(names.size(), width()); ++i) {
    count += numeric_[i] && !is_absent(names[i]) && !(is_lone && is_spoilt_number(names[i]));
  }
  return count;
}

bool Sample::has_expected_name(const SampleRow& row) const {
  return std::ranges::any_of(names_of(row), [&](std::string_view field) {
    const bool numbers_a_column = field.size() < 4 && looks_numeric(field);
    return !numbers_a_column && is_expected_name(field, choices_);
  });
}

bool Sample::is_note(const SampleRow& row) const {
  return used_width_ > 1 && used_width(row.fields) == 1;
}

bool Sample::looks_like_title(const SampleRow& row) const {
  const std::string_view first = row.fields[0];
  return is_note(row) || first.starts_with("sep=") || (row.is_comment() && first.size() > 1) ||
         (used_width_ == 1 && first.find_first_of(" :") != std::string_view::npos);
}

bool Sample::holds_units(const SampleRow& row, bool is_below_header) const {
  if (row.has_number() || !fits(row.fields)) return false;
  if (row.has_rdb_formats()) return true;
  std::size_t units = 0;
  std::size_t words = 0;
  for (std::size_t i = 0; i < std::min(row.fields.size(), width()); ++i) {
    if (!numeric_[i] || is_absent(row.fields[i])) continue;
    if (is_spoilt_number(row.fields[i])) return false;
    ++(is_unit(row.fields[i]) ? units : words);
  }
  const bool has_label = !numeric_[0] && !row.fields[0].empty() && !is_unit(row.fields[0]);
  // A dash beside a label is a missing value that nobody has declared.
  if (has_label && std::ranges::count(row.fields, "-") > 0) return false;
  if (words == 0) return units > 0;
  return is_below_header && (units + words >= 2 || (row.filled() == 1 && used_width_ > 1));
}

bool is_expected_name(std::string_view field, const Choices& choices) {
  if (field.empty() || field.size() > 1000) return false;
  const std::string name = name_in(field);
  const auto is_name = [&](const std::string& wanted) { return same_name(name, wanted); };
  const std::string_view xy = choices.xy;
  const bool is_coordinate = !xy.empty() && same_name(name, xy.substr(0, xy.find(',')));
  return !name.empty() && (is_coordinate || names_heights(name) || is_name(choices.column) ||
                           is_name(choices.distance) || std::ranges::any_of(choices.by, is_name));
}

}  // namespace spillpoint::table
