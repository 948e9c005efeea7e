#include "table/columns.hpp"
#include <algorithm>
#include <set>
#include <utility>
#include "files/errors.hpp"
#include "table/names.hpp"

namespace spillpoint::table {
namespace {

/// The decimal mark, if only one reads the field.
std::optional<char> proven_mark(std::string_view field) {
  const int digits = station_digits(field);
  const bool by_point = !!read_number(field, {.decimal_mark = '.', .station_digits = digits});
  const bool by_comma = !!read_number(field, {.decimal_mark = ',', .station_digits = digits});
  return by_point == by_comma ? std::nullopt : std::optional(by_point ? '.' : ',');
}

Fields values_of(const Layout& layout, std::size_t column, const Choices& choices) {
  Fields values;
  for (const Fields& row : layout.sample) {
    if (!is_missing(row[column]) && std::ranges::count(choices.nodata, row[column]) == 0) {
      values.push_back(row[column]);
    }
  }
  return values;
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

/// The decimal mark is the one given; else the first that a number of the column proves; else the
/// one that the other columns prove. Failing all that, doubtful numbers will be errors.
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

class Chooser {
 public:
  Chooser(const std::string& file_name, const Layout& layout)
      : file_name_(file_name), layout_(layout), owners_(layout.width) {
    for (std::size_t i = 0; i < layout.width; ++i) {
      const bool is_named = layout.header && i < layout.header->fields.size();
      std::string name = is_named ? name_in(layout.header->fields[i]) : "";
      if (i == 0 && name.starts_with("# ")) name.erase(0, 2);
      names_.push_back(layout.header ? name : std::to_string(i + 1));
    }
  }

  /// The column that `wanted` names or numbers.
  Column take(const char* option, const std::string& wanted) {
    auto found = columns_that([&](std::size_t i) { return names_[i] == wanted; });
    if (found.empty()) {
      found = columns_that([&](std::size_t i) {
        return same_name(names_[i], wanted) || std::to_string(i + 1) == wanted;
      });
    }
    if (found.empty()) {
      found = columns_that([&](std::size_t i) { return same_name(without_unit(i), wanted); });
    }
    if (found.size() != 1) {
      throw failure("{}: {} column is {}; give {} a number from 1 to {}, or one of {}", file_name_,
                    found.empty() ? "no" : "more than one", in_quotes(wanted), option,
                    names_.size(), listed());
    }
    if (const char* owner = std::exchange(owners_[found[0]], option)) {
      throw failure("{}: both {} and {} name column {}", file_name_, owner, option,
                    in_quotes(names_[found[0]]));
    }
    return column(found[0]);
  }

  /// The only column that can be meant, of those not taken.
  [[nodiscard]] Column guess_heights() const {
    const auto is_free = [&](std::size_t i) { return owners_[i] == nullptr; };
    const auto named =
        columns_that([&](std::size_t i) { return is_free(i) && names_heights(names_[i]); });
    if (named.size() == 1 && !holds_only_words(named[0])) return column(named[0]);
    const auto numeric = columns_that([&](std::size_t i) { return is_free(i) && is_numeric(i); });
    if (numeric.size() == 1) return column(numeric[0]);
    if (named.size() == 1) return column(named[0]);
    if (const auto free = columns_that(is_free); free.size() == 1) return column(free[0]);
    throw failure("{}: which column holds the heights? Give --column one of {}{}", file_name_,
                  listed(),
                  layout_.header ? "" : "; if that is no table's split, give --delimiter");
  }

 private:
  template <typename Matches>
  [[nodiscard]] std::vector<std::size_t> columns_that(Matches matches) const {
    std::vector<std::size_t> columns;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (matches(i)) columns.push_back(i);
    }
    return columns;
  }

  template <typename Matches>
  [[nodiscard]] bool any_field(std::size_t index, Matches matches) const {
    return std::ranges::any_of(layout_.sample, [&](auto& row) { return matches(row[index]); });
  }

  [[nodiscard]] bool is_blank(std::size_t index) const {
    return !any_field(index, std::not_fn(is_missing));
  }

  /// One number makes a column numeric, so that a typing slip in the heights cannot shift the
  /// choice. A named column that is blank in the first rows counts too: its numbers may come later.
  [[nodiscard]] bool is_numeric(std::size_t index) const {
    return any_field(index, [](auto field) { return looks_numeric(field); }) ||
           (!layout_.sample_is_whole && !names_[index].empty() && is_blank(index));
  }

  [[nodiscard]] bool holds_only_words(std::size_t index) const {
    return !is_blank(index) &&
           !any_field(index, [](auto field) { return std::ranges::any_of(field, is_digit); });
  }

  [[nodiscard]] std::string_view without_unit(std::size_t index) const {
    return trimmed(std::string_view(names_[index]).substr(0, names_[index].find_first_of("([")));
  }

  [[nodiscard]] Column column(std::size_t index) const {
    const bool has_unit = layout_.units && index < layout_.units->fields.size();
    const std::string unit = has_unit ? length_unit(layout_.units->fields[index]) : "";
    return {index, names_[index], unit.empty() ? length_unit(names_[index]) : unit, {}};
  }

  [[nodiscard]] std::string listed() const {
    constexpr std::size_t most = 40;
    std::string list;
    for (std::size_t i = 0; i < std::min(names_.size(), most); ++i) {
      list += (i == 0 ? "" : ", ") + in_quotes(names_[i]);
    }
    return names_.size() > most ? fmt::format("{} and {} more", list, names_.size() - most) : list;
  }

  const std::string& file_name_;
  const Layout& layout_;
  std::vector<std::string> names_;
  std::vector<const char*> owners_;  // The option that has taken each column.
};

}  // namespace

Columns choose_columns(const std::string& file_name, const Layout& layout, const Choices& choices) {
  Chooser chooser(file_name, layout);
  Columns columns;
  if (!choices.distance.empty()) {
    columns.distance = chooser.take("--distance", choices.distance);
    columns.distance->style = guess_style(layout, columns.distance->index, choices);
  }
  for (const std::string& name : choices.by) columns.by.push_back(chooser.take("--by", name));
  columns.heights =
      choices.column.empty() ? chooser.guess_heights() : chooser.take("--column", choices.column);
  columns.heights.style = guess_style(layout, columns.heights.index, choices);
  columns.heights.style.station_digits = 0;
  return columns;
}

}  // namespace spillpoint::table
