#include "table/shape_rows.hpp"

#include <optional>
#include <utility>

#include "files/errors.hpp"
#include "table/columns.hpp"
#include "table/names.hpp"
#include "table/slices.hpp"

namespace spillpoint::table {
namespace {

bool begins_like_number(std::string_view field) {
  return field.find_first_of("0123456789+-.,") == 0;
}

/// The columns of a header that could hold shapes.
struct ShapeHeader {
  explicit ShapeHeader(const Fields& fields) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const Column column = {
          i, name_in(fields[i].substr(fields[i].starts_with('#') ? 1 : 0)), {}, {}};
      const std::string name = lower_case(column.name);
      if (!wkt && (name == "wkt" || name.starts_with("_wkt"))) wkt = column;
      if (is_one_of(name, {"geometry", "wkt_geom"})) geometry = column;
      // A plain name wins over one with a unit, or one that ArcGIS gives.
      const auto offer = [&](std::vector<Column>& all, const char* letter, const char* word) {
        const std::string_view bare =
            trimmed(std::string_view(name).substr(0, name.find_first_of("([")));
        if (is_one_of(bare, {letter, word, std::string("point_") + letter}))
          all.insert(is_one_of(name, {letter, word}) ? all.end() : all.begin(), column);
      };
      offer(x, "x", "easting");
      offer(y, "y", "northing");
    }
  }

  [[nodiscard]] bool has_points() const { return !x.empty() && !y.empty(); }
  [[nodiscard]] bool has_shapes() const { return wkt || geometry || has_points(); }

  /// Returns the column of WKT, or those of x and y. Beside a column of lines or polygons, x and y
  /// are only their centres.
  [[nodiscard]] std::vector<Column> choose(const Layout& layout) const {
    if (wkt) return {*wkt};
    const auto is_more_than_point = [](std::string_view shape) {
      return shape.find('(') != std::string_view::npos && !lower_case(shape).starts_with("point");
    };
    if (geometry && (!has_points() || std::ranges::any_of(values_of(layout, geometry->index, {}),
                                                          is_more_than_point)))
      return {*geometry};
    return {x.back(), y.back()};
  }

  std::optional<Column> wkt;
  std::optional<Column> geometry;  // GeoPandas and QGIS write WKT under these other names.
  std::vector<Column> x;
  std::vector<Column> y;
};

/// Looks for the header under one delimiter, and takes the rows below it as the sample. A title
/// may name the columns too, so the header is the last such row before any data.
std::optional<ShapeHeader> find_shape_header(Head head, Layout& layout) {
  std::optional<ShapeHeader> header;
  Fields fields;
  std::uint64_t line = 1;
  bool has_data = false;
  for (std::size_t at = head.text.starts_with("\uFEFF") ? 3 : 0; at < head.text.size();) {
    const RowSpan row = split_row(head.text, at, layout.delimiter, fields);
    if (row.fault != RowFault::none || (row.end == head.text.size() && !head.is_whole_file)) break;
    at = row.next;
    line += row.lines;
    // NumPy begins a header with "# ", which between spaces is a field of its own.
    if (layout.delimiter == ' ' && fields[0] == "#") fields.erase(fields.begin());
    if (!has_data && ShapeHeader(fields).has_shapes()) {
      header.emplace(fields);
      layout = {.delimiter = layout.delimiter,
                .width = fields.size(),
                .body_offset = at,
                .body_line = line};
    } else if (header && !all_empty(fields)) {
      has_data |= std::ranges::any_of(fields, [](std::string_view field) {
        return begins_like_number(field) || field.find('(') != std::string_view::npos;
      });
      if (fields.size() == layout.width) layout.sample.push_back(fields);
    }
  }
  return header;
}

class ShapeRowParser {
 public:
  ShapeRowParser(std::string file_name, std::vector<Column> columns, std::size_t width)
      : file_name_(std::move(file_name)), columns_(std::move(columns)), width_(width) {}

  [[nodiscard]] std::string wkt_of(const Fields& row, std::uint64_t line) {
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
    const bool is_long = row.size() > width_ && !all_empty({row.begin() + width_, row.end()});
    if (first_misfit_ == 0 && (is_long || row.size() < width_)) first_misfit_ = line;
    const std::string x = coordinate(row, columns_[0], line);
    return fmt::format("POINT ({} {})", x, coordinate(row, columns_[1], line));
  }

  /// The first line of a point that has more or fewer fields than the header, or 0.
  [[nodiscard]] std::uint64_t first_misfit() const { return first_misfit_; }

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
  std::uint64_t first_misfit_ = 0;
};

}  // namespace

bool read_shape_rows(const std::string& file_name, ByteSource source, const TakeShapeRow& take,
                     std::vector<std::string>& warnings) {
  Decoder decoder(file_name, std::move(source));
  SliceReader slices(file_name, [&](std::span<char> buffer) { return decoder.read(buffer); });
  Layout layout;
  std::optional<ShapeHeader> header;
  for (const char delimiter : delimiters) {
    layout = {.delimiter = delimiter};
    header = find_shape_header(slices.head(), layout);
    if (header) break;
  }
  if (!header) return false;
  std::vector<Column> columns = header->choose(layout);
  if (columns.size() == 2 && header->x.size() + header->y.size() > 2) {
    warnings.push_back(fmt::format(
        "{} has several columns of coordinates, of which {} and {} are read; rename the others",
        printable(file_name), in_quotes(columns[0].name), in_quotes(columns[1].name)));
  }
  for (Column& column : columns) {
    // GDAL also takes GeoJSON and hexadecimal WKB in such a column.
    const Fields values = values_of(layout, column.index, {});
    if (columns.size() == 1 && !values.empty() && values[0].find_first_of("{0") == 0) return false;
    column.style = guess_style(layout, column.index, {});
    column.style.station_digits = 0;
  }

  ShapeRowParser parser(file_name, std::move(columns), layout.width);
  slices.start_at(layout);
  slices.each_row(
      [&](std::uint64_t line, const Fields& row) { take(line, parser.wkt_of(row, line)); });
  if (parser.first_misfit() != 0) {
    warnings.push_back(
        fmt::format("line {} of {} has another number of fields than the header, so its x and y "
                    "may be in other columns",
                    parser.first_misfit(), printable(file_name)));
  }
  return true;
}

}  // namespace spillpoint::table
