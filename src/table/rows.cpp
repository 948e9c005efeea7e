#include "table/rows.hpp"
#include <cstring>
#include <utility>
#include "files/errors.hpp"
#include "table/dates.hpp"
#include "table/names.hpp"

namespace spillpoint::table {
namespace {

bool names_a_total(std::string_view field) {
  if (field.ends_with(':')) field.remove_suffix(1);
  return field.size() < 12 &&
         is_one_of(lower_case(field), {"total", "totals", "grand total", "sum", "summe", "totale",
                                       "gesamt", "mean", "average"});
}

PlainFormat plain_format(const Layout& layout, const Columns& columns) {
  PlainFormat format = {layout.delimiter, columns.distance.has_value(),
                        std::vector<PlainFormat::Column>(layout.width)};
  const auto add_numbers = [&](const Column& column, Number Row::*value) {
    const char mark = column.style.decimal_mark;
    format.columns[column.index] = {value, mark,
                                    std::ranges::count(column.style.doubted, mark) > 0};
  };
  add_numbers(columns.heights, &Row::height);
  if (columns.distance) add_numbers(*columns.distance, &Row::distance);
  for (const unsigned char byte : {layout.delimiter, '\n', '\r', '"', '\0'})
    format.ends_field[byte] = true;
  format.ends_field['\t'] |= layout.delimiter == ' ';
  return format;
}

}  // namespace

RowParser::RowParser(std::string file_name, const Layout& layout, Columns columns,
                     const std::vector<std::string>& nodata)
    : file_name_(std::move(file_name)),
      has_header_(layout.header.has_value()),
      columns_(std::move(columns)),
      format_(plain_format(layout, columns_)) {
  for (const std::string& word : nodata) {
    nodata_words_.emplace_back(trimmed(word));
    const bool has_comma = word.find(',') != std::string::npos;
    const Parsed number = parse_number(word, has_comma ? columns_.heights.style.decimal_mark : '.');
    if (number || number.fault == NumberFault::too_long) nodata_numbers_.push_back(number.value);
  }
}

bool RowParser::means_missing(std::string_view field) const {
  return is_missing(field) || std::ranges::count(nodata_words_, to_utf8(field)) > 0;
}

inline bool RowParser::is_nodata(const Number& height) const {
  return !nodata_numbers_.empty() &&
         std::ranges::any_of(nodata_numbers_, [&](Number value) { return value == height; });
}

void RowParser::refuse(std::uint64_t line, const Column& column, std::string_view field,
                       std::string_view cause) const {
  throw failure("{}: line {}: {} in column {} {}", file_name_, line,
                in_quotes(to_utf8(field.substr(0, 4096))), in_quotes(column.name), cause);
}

void RowParser::read_height(std::string_view field, const Column& column, std::uint64_t line,
                            Row& row) const {
  const Parsed height = read_number(field, column.style);
  row.height = height.value;
  const bool has_value = height || height.fault == NumberFault::too_long;
  if ((has_value && is_nodata(height.value)) || (!height && means_missing(field))) {
    row.kind = Row::Kind::missing;
  } else if (field == "#UNCALCULATED") {
    refuse(line, column, field,
           "is a formula with no stored value; open the workbook in a spreadsheet, and save it");
  } else if (!height) {
    const bool is_word = std::ranges::none_of(field, is_digit);
    refuse(line, column, field,
           fmt::format("{}{}", explain(height.fault),
                       is_word ? "; if it means missing, give it to --nodata" : ""));
  }
}

/// Reads a distance or a coordinate. Returns false if a row with no height has none either.
bool RowParser::read_position(std::string_view field, const Column& column, std::uint64_t line,
                              const Row& row, Number& value) const {
  if (is_missing(field)) {
    if (row.kind == Row::Kind::missing) return false;
    refuse(line, column, field, "gives no distance for this row's height");
  }
  if (column.date_format != nullptr) {
    const std::optional<double> date = read_date(field, column.date_format);
    if (!date)
      refuse(line, column, field, "is no date, or is not written like the first rows' dates");
    value = Number(Decimal(std::llround((*date - column.first_date) / seconds_a_day * 1e12), -12));
    return true;
  }
  const Parsed number = read_number(field, column.style);
  const bool is_station = number.fault == NumberFault::not_a_number && station_digits(field) > 0;
  if (!number)
    refuse(line, column, field,
           is_station ? "is not written like the first rows' stations" : explain(number.fault));
  value = number.value;
  return true;
}

/// Replaces the batch's last row by one for each value of its series. They are a group of their
/// own.
void RowParser::read_series(const Fields& fields, std::uint64_t line, Batch& batch) const {
  const Row whole = batch.rows.back();
  batch.rows.pop_back();
  for (const Column& column : columns_.series) {
    const std::string_view field = fields[column.index];
    Row& row = batch.rows.emplace_back(whole);
    read_height(field, column, line, row);
    batch.starts.push_back(field.data() - batch.slice.text.data());
    row.end = batch.starts.back() + field.size();
    for (const Column& by : columns_.by) append_label(batch.keys, trimmed(fields[by.index]));
    append_label(batch.keys, std::to_string(line));
    row.key_end = batch.keys.size();
  }
}

void RowParser::read_fields(const Fields& fields, std::uint64_t line, Batch& batch) const {
  if (fields.size() != format_.columns.size()) {
    throw failure(
        "{}: line {}: it has {} field{}, and {} {}; if the split is wrong, give --delimiter",
        file_name_, line, fields.size(), fields.size() == 1 ? "" : "s",
        has_header_ ? "the table has" : "the other rows have", format_.columns.size());
  }
  if (!columns_.series.empty()) return read_series(fields, line, batch);
  Row& row = batch.rows.back();
  read_height(fields[columns_.heights.index], columns_.heights, line, row);
  if (columns_.distance)
    row.has_distance = read_position(fields[columns_.distance->index], *columns_.distance, line,
                                     row, row.distance);
  if (!columns_.north) return;
  batch.norths.resize(batch.rows.size());
  row.has_distance &=
      read_position(fields[columns_.north->index], *columns_.north, line, row, batch.norths.back());
  // Many programs write a missing place as a pair of their nodata value. 0 is a real place.
  const Number& north = batch.norths.back();
  if (!row.has_distance || !is_nodata(north) || !(north == row.distance) || north == Number())
    return;
  row.has_distance = false;
  if (row.kind != Row::Kind::missing)
    refuse(line, *columns_.north, fields[columns_.north->index],
           "gives no distance for this row's height");
}

/// The general path. Returns whether it added one row that is not empty.
bool RowParser::read_any_row(RowStart& next, Batch& batch, Fields& fields) const {
  const std::uint64_t line = batch.slice.first_line + next.line;
  const RowSpan span = split_row(batch.slice.text, next.offset, format_.delimiter, fields);
  if (span.fault != RowFault::none)
    throw failure("{}: line {}: {}", file_name_, line, explain(span.fault));
  Row& row = batch.rows.emplace_back();
  row.line = next.line;
  row.end = span.end;
  next = {span.next, next.line + span.lines};
  const bool is_wide = !columns_.series.empty();
  if (!all_empty(fields)) {
    read_fields(fields, line, batch);
    return !is_wide;
  }
  row.kind = Row::Kind::empty;
  if (fields.size() != format_.columns.size() || fields.size() == 1 || is_wide)
    batch.rows.pop_back();
  fields.resize(format_.columns.size());
  return false;
}

/// Notes the group and the date of the batch's last row.
void RowParser::read_labels(const Fields& fields, Batch& batch) const {
  for (const Column& by : columns_.by) append_label(batch.keys, trimmed(fields[by.index]));
  if (columns_.flows_to) append_label(batch.keys, trimmed(fields[columns_.flows_to->index]));
  batch.rows.back().key_end = batch.keys.size();
  if (!columns_.dates || batch.rows.back().kind != Row::Kind::value) return;
  batch.dates.resize(batch.rows.size(), NAN);
  batch.dates.back() =
      read_date(trimmed(fields[columns_.dates->index]), columns_.dates->date_format).value_or(NAN);
}

void RowParser::parse(Batch& batch, Path path, Target target) const {
  const std::string& text = batch.slice.text;
  // Where a comma is both, only quotes tell a decimal mark from a delimiter.
  const Column& distance = columns_.distance ? *columns_.distance : columns_.heights;
  if (columns_.heights.style.decimal_mark == format_.delimiter ||
      distance.style.decimal_mark == format_.delimiter || distance.date_format != nullptr ||
      columns_.north || !columns_.series.empty()) {
    path = Path::general;
  }
  const bool has_labels = !columns_.by.empty() || columns_.flows_to || columns_.dates;
  std::vector<Row>& rows = batch.rows;
  rows.clear();
  batch.keys.clear();
  batch.dates.clear();
  batch.starts.clear();
  Fields fields(format_.columns.size());
  std::optional<std::size_t> last_value;  // Where its row begins.
  for (RowStart next; next.offset < text.size();) {
    const std::size_t start = next.offset;
    const std::size_t first = rows.size();
    if (path == Path::fast)
      next = read_plain_rows(target, format_, next, has_labels, batch, fields);
    for (std::size_t i = first; !nodata_numbers_.empty() && i < rows.size(); ++i) {
      if (is_nodata(rows[i].height)) rows[i].kind = Row::Kind::missing;
    }
    if (rows.size() == first && !read_any_row(next, batch, fields)) continue;
    if (has_labels) read_labels(fields, batch);
    std::size_t end = rows.size();
    while (end > first && rows[end - 1].kind != Row::Kind::value) --end;
    if (end > first)
      last_value = end == first + 1 ? start : after_line_end(text.data(), rows[end - 2].end);
  }
  for (const Row& row : rows) {
    if (row.kind == Row::Kind::value) batch.likely_nodata.add(row.height.roughly());
  }
  if (last_value) split_row(text, *last_value, format_.delimiter, fields);
  batch.ends_with_total = last_value && names_a_total(fields[0]);
}

}  // namespace spillpoint::table
