// Which columns of a table are used, and how they write their numbers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/layout.hpp"
#include "table/numbers.hpp"

namespace spillpoint::table {

struct Column {
  std::size_t index = 0;
  std::string name;  // In UTF-8. With no header it is the column's number.
  std::string unit;  // Of length, if the header or the units row gives one.
  NumberStyle style;
  /// For a column of dates: their format, and the first of them in seconds.
  const char* date_format = nullptr;
  double first_date = 0;
};

struct Columns {
  Column heights;
  std::optional<Column> distance;
  std::vector<Column> by;
  std::optional<Column> flows_to;
  /// With coordinates, `distance` is their x or longitude, and this their y or latitude.
  std::optional<Column> north;
  /// It is set if they are a longitude and a latitude.
  decltype(Choices::metres_between) metres_between;
  /// With a profile in each row, its columns. `heights` is then the first of them.
  std::vector<Column> series;
  /// A column of dates, by which rows with no distance should be in order.
  std::optional<Column> dates;
  /// The rows seem to be the cells of a grid, each with its x, y and z.
  bool looks_like_grid = false;
  /// The distances are numbers that seem to be dates, such as 20240131.
  bool has_dates_as_numbers = false;

  [[nodiscard]] bool has_groups() const { return !by.empty() || !series.empty(); }
};

/// Returns a column's fields in the first rows, without the missing ones.
Fields values_of(const Layout& layout, std::size_t column, const Choices& choices);

/// The decimal mark is the one given; else the first that a number of the column proves; else the
/// one that the other columns prove. Failing all that, doubtful numbers will be errors.
NumberStyle guess_style(const Layout& layout, std::size_t column, const Choices& choices);

Columns choose_columns(const std::string& file_name, const Layout& layout, const Choices& choices);

}  // namespace spillpoint::table
