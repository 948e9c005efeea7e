#include "table/columns.hpp"
#include <algorithm>
#include <utility>
#include "files/errors.hpp"
#include "table/dates.hpp"
#include "table/names.hpp"

namespace spillpoint::table {
namespace {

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

  /// The columns that no option has taken.
  [[nodiscard]] std::vector<Column> free_columns() const {
    std::vector<Column> columns;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (owners_[i] == nullptr) columns.push_back(column(i));
    }
    return columns;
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

/// Notes the format if a column holds dates, and returns whether that is in doubt.
bool note_dates(Column& column, const Layout& layout, const Choices& choices) {
  const Fields values = values_of(layout, column.index, choices);
  const auto [format, is_ambiguous] = guess_date_format(values);
  column.date_format = format;
  if (format != nullptr) column.first_date = read_date(values[0], format).value_or(0);
  return is_ambiguous;
}

void choose_coordinates(const std::string& file_name, Chooser& chooser, const Choices& choices,
                        Columns& columns) {
  const std::string_view both = choices.xy;
  const std::size_t comma = both.find(',');
  if (comma == std::string_view::npos)
    throw failure("{}: --xy takes two columns, such as x,y or lon,lat", file_name);
  Column east = chooser.take("--xy", std::string(trimmed(both.substr(0, comma))));
  Column north = chooser.take("--xy", std::string(trimmed(both.substr(comma + 1))));
  if (coordinate_named(east.name) == Coordinate::latitude ||
      coordinate_named(north.name) == Coordinate::longitude)
    std::swap(east, north);
  const bool has_longitude = coordinate_named(east.name) == Coordinate::longitude;
  if (has_longitude != (coordinate_named(north.name) == Coordinate::latitude))
    throw failure(
        "{}: of {} and {}, only one is named as a longitude or a latitude; name both, or neither",
        file_name, in_quotes(east.name), in_quotes(north.name));
  if (has_longitude) {
    east.unit = "m";
    columns.metres_between = choices.metres_between;
  }
  columns.distance = east;
  columns.north = north;
}

void choose_series(const std::string& file_name, const Layout& layout, const Chooser& chooser,
                   const Choices& choices, Columns& columns) {
  for (Column& column : chooser.free_columns()) {
    if (layout.header && begins_with_digit(column.name)) {
      column.style = guess_style(layout, column.index, choices);
      column.style.station_digits = 0;
      columns.series.push_back(column);
    } else if (columns.by.empty() && !column.name.empty()) {
      columns.by.push_back(column);  // It names the row in messages and reports.
    }
  }
  if (columns.series.empty())
    throw failure("{}: --rows needs columns whose names begin with a digit, such as years or dates",
                  file_name);
  columns.heights = columns.series[0];
}

/// Whether one coordinate stays the same while the other moves, and the other then starts again.
bool is_scanned_in_rows(const std::vector<Fields>& rows, std::size_t moving, std::size_t staying) {
  std::size_t width = 1;
  while (width < rows.size() && rows[width][staying] == rows[0][staying]) ++width;
  bool repeats = width >= 2 && rows.size() >= width + 2 && rows[0][moving] != rows[1][moving];
  for (std::size_t i = width; repeats && i < std::min(rows.size(), 3 * width); ++i)
    repeats = rows[i][moving] == rows[i - width][moving] &&
              rows[i][staying] == rows[i - i % width][staying];
  return repeats;
}

bool looks_like_grid(const Layout& layout, const std::vector<Column>& columns) {
  const auto find = [&](Coordinate flat, Coordinate round) {
    return std::ranges::find_if(columns, [&](const Column& one) {
      return coordinate_named(one.name) == flat || coordinate_named(one.name) == round;
    });
  };
  const auto x = layout.header || columns.size() != 3 ? find(Coordinate::x, Coordinate::longitude)
                                                      : columns.begin();
  const auto y = layout.header || columns.size() != 3 ? find(Coordinate::y, Coordinate::latitude)
                                                      : columns.begin() + 1;
  return x != columns.end() && y != columns.end() &&
         (is_scanned_in_rows(layout.sample, x->index, y->index) ||
          is_scanned_in_rows(layout.sample, y->index, x->index));
}

}  // namespace

Columns choose_columns(const std::string& file_name, const Layout& layout, const Choices& choices) {
  const bool is_told = !(choices.distance + choices.xy).empty() || !choices.by.empty();
  if (choices.is_wide && (is_told || !choices.column.empty()))
    throw failure(
        "{}: --rows makes each row a profile, so it takes no --column, --distance, --xy or --by",
        file_name);
  if (!choices.distance.empty() && !choices.xy.empty())
    throw failure("{}: both --distance and --xy give the distance; leave one out", file_name);
  if (!choices.flows_to.empty() && choices.by.size() != 1)
    throw failure("{}: --flows-to needs one --by, which names each row's own reach", file_name);
  Chooser chooser(file_name, layout);
  Columns columns;
  if (choices.is_wide) {
    choose_series(file_name, layout, chooser, choices, columns);
    return columns;
  }
  columns.looks_like_grid = !is_told && looks_like_grid(layout, chooser.free_columns());
  if (!choices.xy.empty()) choose_coordinates(file_name, chooser, choices, columns);
  if (!choices.distance.empty()) {
    columns.distance = chooser.take("--distance", choices.distance);
    if (note_dates(*columns.distance, layout, choices))
      throw failure(
          "{}: the dates in column {} could have the day or the month first; write them as "
          "2024-02-27",
          file_name, in_quotes(columns.distance->name));
    const Fields values = values_of(layout, columns.distance->index, choices);
    columns.has_dates_as_numbers =
        !values.empty() && std::ranges::all_of(values, [](std::string_view value) {
          return value.size() == 8 && is_one_of(value.substr(0, 2), {"19", "20"}) &&
                 read_date(value, "%Y%m%d");
        });
  }
  for (std::optional<Column>* column : {&columns.distance, &columns.north}) {
    if (!*column) continue;
    (*column)->style = guess_style(layout, (*column)->index, choices);
    (*column)->style.allows_star = true;
  }
  for (const std::string& name : choices.by) columns.by.push_back(chooser.take("--by", name));
  if (!choices.flows_to.empty()) columns.flows_to = chooser.take("--flows-to", choices.flows_to);
  columns.heights =
      choices.column.empty() ? chooser.guess_heights() : chooser.take("--column", choices.column);
  columns.heights.style = guess_style(layout, columns.heights.index, choices);
  columns.heights.style.station_digits = 0;
  for (Column& column : chooser.free_columns()) {
    if (!columns.distance && !columns.dates && !note_dates(column, layout, choices) &&
        column.date_format != nullptr)
      columns.dates = column;
  }
  return columns;
}

}  // namespace spillpoint::table
