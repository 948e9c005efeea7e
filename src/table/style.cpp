// Telling how a column writes its numbers, from the first rows.
#include <algorithm>
#include <set>

#include "table/columns.hpp"

namespace spillpoint::table {
namespace {

/// The decimal mark, if only one reads the field.
std::optional<char> proven_mark(std::string_view field) {
  if (field.ends_with('*')) field.remove_suffix(1);
  const int digits = station_digits(field);
  const bool by_point = !!read_number(field, {.decimal_mark = '.', .station_digits = digits});
  const bool by_comma = !!read_number(field, {.decimal_mark = ',', .station_digits = digits});
  return by_point == by_comma ? std::nullopt : std::optional(by_point ? '.' : ',');
}

std::optional<char> first_proven_mark(const Fields& values) {
  for (const std::string_view value : values) {
    if (const auto mark = proven_mark(value)) return mark;
  }
  return std::nullopt;
}

std::set<char> marks_of_numeric_columns(const Layout& layout, const Choices& choices) {
  std::set<char> marks;
  for (std::size_t column = 0; column < layout.width; ++column) {
    const Fields values = values_of(layout, column, choices);
    if (!std::ranges::all_of(values, looks_numeric)) continue;
    if (const auto mark = first_proven_mark(values)) marks.insert(*mark);
  }
  return marks;
}

/// Whether points seem to separate thousands, as they do where 990 stands beside 1.250.
bool looks_like_thousands(const Fields& values) {
  bool has_hundreds = false;
  bool has_whole = false;
  bool has_few_thousands = false;
  bool has_idle_zero = false;
  for (std::string_view value : values) {
    if (value.starts_with('-')) value.remove_prefix(1);
    const std::size_t point = value.find('.');
    const bool is_whole = point == std::string_view::npos;
    has_hundreds |= is_whole && value.size() == 3;
    has_whole |= is_whole && value != "0";
    has_few_thousands |= point == 1;
    has_idle_zero |= !is_whole && value.ends_with('0');
  }
  return (has_hundreds && has_few_thousands) || (has_whole && has_idle_zero);
}

}  // namespace

Fields values_of(const Layout& layout, std::size_t column, const Choices& choices) {
  Fields values;
  for (const Fields& row : layout.sample) {
    if (!is_missing(row[column]) && std::ranges::count(choices.nodata, row[column]) == 0) {
      values.push_back(row[column]);
    }
  }
  return values;
}

NumberStyle guess_style(const Layout& layout, std::size_t column, const Choices& choices) {
  const Fields values = values_of(layout, column, choices);
  const auto station = std::ranges::find_if(values, station_digits);
  const int digits = station == values.end() ? 0 : station_digits(*station);
  if (choices.decimal_mark) return {*choices.decimal_mark, "", digits};
  if (choices.is_workbook) return {'.', ",", digits};
  if (const auto mark = first_proven_mark(values)) return {*mark, "", digits};

  const std::set<char> marks = marks_of_numeric_columns(layout, choices);
  if (marks.size() == 1) return {*marks.begin(), "", digits};
  // Semicolons are what spreadsheets use where the decimal mark is a comma.
  if (layout.delimiter == ';') return {',', ".,", digits};
  const bool parts_at_commas = layout.delimiter == ',' && layout.width > 1;
  const bool doubts_point = !marks.empty() || (!parts_at_commas && looks_like_thousands(values));
  return {'.', doubts_point ? ".," : ",", digits};
}

}  // namespace spillpoint::table
