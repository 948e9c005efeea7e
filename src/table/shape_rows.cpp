#include "table/shape_rows.hpp"

#include <optional>
#include <utility>

#include "files/errors.hpp"
#include "table/columns.hpp"
#include "table/names.hpp"
#include "table/slices.hpp"

namespace spillpoint::table {
namespace {

/// Returns the column of WKT, or those of x and y, or none.
std::vector<Column> shape_columns(const Fields& header) {
  std::optional<Column> wkt;
  std::optional<Column> geometry;
  std::optional<Column> x;
  std::optional<Column> y;
  for (std::size_t i = 0; i < header.size(); ++i) {
    const std::string_view field = header[i].substr(header[i].starts_with('#') ? 1 : 0);
    const Column column = {i, name_in(field), {}, {}};
    const std::string name = lower_case(column.name);
    if (!wkt && (name == "wkt" || name.starts_with("_wkt"))) wkt = column;
    if (name == "geometry") geometry = column;  // GeoPandas calls it so.
    if (is_one_of(name, {"x", "easting"})) x = column;
    if (is_one_of(name, {"y", "northing"})) y = column;
  }
  if (wkt) return {*wkt};
  if (x && y) return {*x, *y};
  return geometry ? std::vector{*geometry} : std::vector<Column>();
}

/// Looks for the header under one delimiter, and takes the rows below it as the sample.
std::vector<Column> find_shape_header(Head head, Layout& layout) {
  std::vector<Column> columns;
  Fields fields;
  std::uint64_t line = 1;
  for (std::size_t at = head.text.starts_with("\uFEFF") ? 3 : 0; at < head.text.size();) {
    const RowSpan row = split_row(head.text, at, layout.delimiter, fields);
    if (row.fault != RowFault::none || (row.end == head.text.size() && !head.is_whole_file)) break;
    at = row.next;
    line += row.lines;
    if (columns.empty()) {
      // NumPy begins a header with "# ", which between spaces is a field of its own.
      if (layout.delimiter == ' ' && fields[0] == "#") fields.erase(fields.begin());
      columns = shape_columns(fields);
      layout.width = fields.size();
      layout.body_offset = at;
      layout.body_line = line;
    } else if (fields.size() == layout.width && !all_empty(fields)) {
      layout.sample.push_back(fields);
    }
  }
  return columns;
}

bool begins_like_number(std::string_view field) {
  return field.find_first_of("0123456789+-.,") == 0;
}

class ShapeRowParser {
 public:
  ShapeRowParser(std::string file_name, std::vector<Column> columns, std::size_t width)
      : file_name_(std::move(file_name)), columns_(std::move(columns)), width_(width) {}

  [[nodiscard]] std::string wkt_of(const Fields& row, std::uint64_t line) const {
    const std::string_view first = field_of(row, columns_.front());
    if (columns_.size() == 1)
      return std::string(first.find('(') == std::string_view::npos || first[0] == '#' ? "" : first);
    if (first.starts_with('#') ||
        (!begins_like_number(first) && !begins_like_number(field_of(row, columns_[1]))))
      return "";
    const std::size_t after = std::max(columns_[0].index, columns_[1].index) + 1;
    if (row.size() > width_ && !row[after].empty() && std::ranges::all_of(row[after], is_digit)) {
      throw failure(
          "{}: line {}: it has {} fields, and the header has {}; does a number hold the "
          "delimiter?",
          file_name_, line, row.size(), width_);
    }
    const std::string x = coordinate(row, columns_[0], line);
    return fmt::format("POINT ({} {})", x, coordinate(row, columns_[1], line));
  }

 private:
  static std::string_view field_of(const Fields& row, const Column& column) {
    return column.index < row.size() ? row[column.index] : "";
  }

  [[nodiscard]] std::string coordinate(const Fields& row, const Column& column,
                                       std::uint64_t line) const {
    const std::string_view field = field_of(row, column);
    Parsed number = read_number(field, column.style);
    // No option settles this file's decimal mark, so in doubt a number's last mark is that.
    if (number.fault == NumberFault::ambiguous || number.fault == NumberFault::other_mark)
      number = parse_number(field, field[field.find_last_of(".,")]);
    if (number) return to_string(number.value);
    throw failure("{}: line {}: {} in column {} is not a coordinate", file_name_, line,
                  in_quotes(to_utf8(field)), in_quotes(column.name));
  }

  std::string file_name_;
  std::vector<Column> columns_;
  std::size_t width_;
};

}  // namespace

bool read_shape_rows(const std::string& file_name, ByteSource source, const TakeShapeRow& take) {
  Decoder decoder(file_name, std::move(source));
  SliceReader slices(file_name, [&](std::span<char> buffer) { return decoder.read(buffer); });
  Layout layout;
  std::vector<Column> columns;
  for (const char delimiter : delimiters) {
    layout = {.delimiter = delimiter};
    columns = find_shape_header(slices.head(), layout);
    if (!columns.empty()) break;
  }
  if (columns.empty()) return false;
  for (Column& column : columns) {
    // GDAL also takes GeoJSON and hexadecimal WKB in such a column.
    const Fields values = values_of(layout, column.index, {});
    if (columns.size() == 1 && !values.empty() && values[0].find_first_of("{0") == 0) return false;
    column.style = guess_style(layout, column.index, {});
    column.style.station_digits = 0;
  }

  const ShapeRowParser parser(file_name, std::move(columns), layout.width);
  slices.start_at(layout);
  Fields fields;
  for (Slice slice; slices.next(slice);) {
    std::uint64_t line = slice.first_line;
    for (std::size_t at = 0; at < slice.text.size();) {
      const RowSpan row = split_row(slice.text, at, layout.delimiter, fields);
      if (row.fault != RowFault::none)
        throw failure("{}: line {}: {}", file_name, line, explain(row.fault));
      if (!all_empty(fields)) take(line, parser.wkt_of(fields, line));
      at = row.next;
      line += row.lines;
    }
  }
  return true;
}

}  // namespace spillpoint::table
