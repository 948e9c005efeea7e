#include "table/column.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "files/errors.hpp"
#include "table/numbers.hpp"
#include "table/text.hpp"

namespace spillpoint::table {
namespace {

std::string listed(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + in_quotes(name);
  return list;
}

/// A usual name for heights, perhaps followed by a unit: "Elevation (m)", "z_ft".
bool names_heights(const std::string& name) {
  constexpr std::array words = {"elevation", "elev", "height", "altitude", "alt", "level", "z"};
  constexpr std::array units = {"", "m", "cm", "mm", "ft", "feet", "metres", "meters", "masl"};
  const std::string lowered = lower_case(name);
  const std::size_t end = std::min(lowered.find_first_of(" _.([/"), lowered.size());
  const std::string unit =
      lowered.substr(std::min(lowered.find_first_not_of(" _./", end), lowered.size()));
  return std::ranges::count(words, lowered.substr(0, end)) > 0 &&
         (unit.starts_with('(') || unit.starts_with('[') || std::ranges::count(units, unit) > 0);
}

template <typename Matches>
std::vector<std::size_t> columns_that(const Table& table, Matches matches) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    if (matches(column)) columns.push_back(column);
  }
  return columns;
}

std::size_t guess_column(const Table& table) {
  const auto& names = table.names();
  if (names.size() == 1) return 0;
  // One number makes a column numeric, so that a typing slip in the heights cannot shift the
  // choice.
  std::vector<bool> has_number(names.size());
  table.each_row([&](const Row& row) {
    for (std::size_t i = 0; row.kind == Row::Kind::data && i < names.size(); ++i) {
      has_number[i] = has_number[i] || parse_number(row.fields[i]);
    }
  });
  const auto named = columns_that(table, [&](std::size_t i) { return names_heights(names[i]); });
  if (named.size() == 1) return named.front();
  const auto numeric = columns_that(table, [&](std::size_t i) -> bool { return has_number[i]; });
  if (numeric.size() == 1) return numeric.front();
  throw failure("{}: which column holds the heights? Give --column one of {}", table.file_name(),
                listed(names));
}

bool rescale(std::int64_t& digits, int from, int to) {
  for (; from < to; ++from) {
    if (__builtin_mul_overflow(digits, 10, &digits)) return false;
  }
  return true;
}

}  // namespace

std::size_t choose_column(const Table& table, const std::string& wanted) {
  if (wanted.empty()) return guess_column(table);
  const auto& names = table.names();
  auto found = columns_that(table, [&](std::size_t i) { return names[i] == wanted; });
  if (found.empty()) {
    found = columns_that(table, [&](std::size_t i) {
      return lower_case(names[i]) == lower_case(wanted) || std::to_string(i + 1) == wanted;
    });
  }
  if (found.size() == 1) return found.front();
  throw failure("{}: {} column is {}; give --column a number from 1 to {}, or one of {}",
                table.file_name(), found.empty() ? "no" : "more than one", in_quotes(wanted),
                names.size(), listed(names));
}

Heights read_heights(const Table& table, std::size_t column) {
  const auto each_number = [&](auto take) {
    table.each_row([&](const Row& row) {
      if (row.kind != Row::Kind::data || is_missing(row.fields[column])) return;
      const std::optional<Number> number = parse_number(row.fields[column]);
      if (const char* fault = number ? take(*number, row.fields[column]) : "is not a number") {
        throw failure("{}: line {}: {} in column {} {}", table.file_name(), row.line,
                      in_quotes(row.fields[column]), in_quotes(table.names()[column]), fault);
      }
    });
  };

  std::vector<std::int64_t> scaled;
  int places = 0;
  bool exact = true;
  each_number([&](Number number, std::string_view) -> const char* {
    exact = exact && number.exact && rescale(number.digits, number.places, places);
    if (exact && number.places > places) {
      for (std::int64_t& earlier : scaled) exact = exact && rescale(earlier, places, number.places);
      places = number.places;
    }
    if (exact) scaled.push_back(number.digits);
    return nullptr;
  });
  if (exact) return {std::move(scaled), places};

  std::vector<double> nearest;
  each_number([&](const Number& number, std::string_view field) -> const char* {
    nearest.push_back(number.nearest);
    const bool rounded = std::abs(number.nearest) >= 0x1p53 &&
                         field.find_first_of(".eE") == std::string_view::npos &&
                         !field.ends_with(format_shortest(std::abs(number.nearest)));
    return rounded ? "has too many digits to stay exact among the other values" : nullptr;
  });
  return {std::move(nearest), 0};
}

}  // namespace spillpoint::table
