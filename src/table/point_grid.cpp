#include "table/point_grid.hpp"

#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "files/errors.hpp"
#include "table/names.hpp"
#include "table/slices.hpp"
#include "table/text_grid.hpp"

namespace spillpoint::table {
namespace {

/// The delimiter under which an early row has three fields, of which two are numbers. Spaces
/// stand for tabs too, and come before commas, which may be decimal marks.
std::optional<char> delimiter_of_points(std::string_view head) {
  Fields fields;
  for (std::size_t at = 0, rows = 0; at < head.size() && rows < 100; ++rows) {
    std::size_t next = 0;
    for (const char delimiter : {';', ' ', ','}) {
      next = split_row(head, at, delimiter, fields).next;
      const auto is_number = [](std::string_view field) {
        return !field.ends_with(',') && read_double(field).has_value();
      };
      if (fields.size() >= 3 && std::ranges::count_if(fields, is_number) >= 2) return delimiter;
    }
    at = next;
  }
  return std::nullopt;
}

/// The columns of x, y and z that GDAL takes under this header.
std::array<std::size_t, 3> columns_taken(const std::string& file_name, const Fields& header,
                                         std::vector<std::string>& warnings) {
  std::array<std::size_t, 3> named = {SIZE_MAX, SIZE_MAX, SIZE_MAX};
  for (std::size_t i = 0; i < header.size(); ++i) {
    const std::string name = lower_case(header[i]);
    if (name == "x" || name.starts_with("lon") || name.starts_with("east")) named[0] = i;
    if (name == "y" || name.starts_with("lat") || name.starts_with("north")) named[1] = i;
    if (name == "z" || name.starts_with("alt") || name == "height") named[2] = i;
  }
  if (std::ranges::count(named, SIZE_MAX) == 0) return named;
  constexpr const char* rule =
      "a grid's first three columns are x, y and the height, unless they are named x, y and z";
  const auto holds_heights = [](std::string_view field) { return names_heights(name_in(field)); };
  if (const auto heights = std::ranges::find_if(header, holds_heights);
      heights != header.end() && !holds_heights(header[2])) {
    throw failure("{}: {} is its column {}, but {}", file_name, in_quotes(name_in(*heights)),
                  heights - header.begin() + 1, rule);
  }
  if (named[1] == 0)
    warnings.push_back(
        fmt::format("{} is read as x, since {}", in_quotes(name_in(header[0])), rule));
  return {0, 1, 2};
}

}  // namespace

std::string check_point_grid(const std::string& file_name, ByteSource source,
                             const std::function<void(double x, double y)>& take,
                             std::vector<std::string>& warnings) {
  SliceReader slices(file_name, std::move(source));
  const std::optional<char> delimiter = delimiter_of_points(slices.head().text);
  if (!delimiter)
    throw failure("{}: its rows of x, y and z must all have one kind of delimiter", file_name);
  slices.start_at({.delimiter = *delimiter});
  std::optional<std::array<std::size_t, 3>> columns;
  std::string heights;
  slices.each_row([&](std::uint64_t line, Fields& fields) {
    const auto is_word = [](std::string_view field) {
      return !read_double(field) && !means_missing(field);
    };
    const bool is_comment = fields[0].find_first_of("#/") == 0;
    if (!columns && fields.size() >= 3 && !is_comment && is_word(fields[0])) {
      columns = columns_taken(file_name, fields, warnings);
      heights = name_in(fields[columns->back()]);
      return;
    }
    if (is_comment || (!columns && is_word(fields[0]))) return;
    if (!columns) columns = {0, 1, 2};
    fields.resize(std::max(fields.size(), std::ranges::max(*columns) + 1));
    std::array<double, 3> values{};
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::string_view field = fields[(*columns)[i]];
      if (i == 2 && means_missing(field)) return;
      const std::optional<double> value = read_double(field);
      if (!value || slices.is_quoted(field)) {
        throw failure("{}: line {}: {} is {}; a missing height is NA, nan or left out", file_name,
                      line, in_quotes(to_utf8(field)),
                      value ? "in quotes, which a grid's numbers cannot be" : "not a number");
      }
      values[i] = *value;
    }
    if (!std::isnan(values[2])) take(values[0], values[1]);
  });
  return heights;
}

}  // namespace spillpoint::table
