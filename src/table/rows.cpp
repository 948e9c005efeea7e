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

}  // namespace

RowParser::RowParser(std::string file_name, const Layout& layout, Columns columns,
                     const std::vector<std::string>& nodata)
    : file_name_(std::move(file_name)),
      delimiter_(layout.delimiter),
      has_header_(layout.header.has_value()),
      columns_(std::move(columns)),
      roles_(layout.width) {
  roles_[columns_.heights.index] = Role::height;
  if (columns_.distance) roles_[columns_.distance->index] = Role::distance;
  for (const unsigned char byte : {delimiter_, '\n', '\r', '"', '\0'})
    ends_plain_field_[byte] = true;
  ends_plain_field_['\t'] |= delimiter_ == ' ';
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

/// The fast path: plain numbers, and no quotes. Returns the line end, or null at anything else; so
/// it never has to report an error. The text ends with a NUL, at which it stops.
inline const char* RowParser::read_plain_row(const char* at, const char* end, Row& row,
                                             Fields& fields) const {
  for (std::size_t column = 0;; ++at) {
    while (*at == ' ') ++at;
    const char* const start = at;
    if (roles_[column] == Role::height) {
      at = scan_plain_number(at, end, columns_.heights.style, row.height);
    } else if (roles_[column] == Role::distance) {
      at = scan_plain_number(at, end, columns_.distance->style, row.distance);
    } else {
      while (!ends_plain_field_[static_cast<unsigned char>(*at)]) ++at;
      if (at == start && delimiter_ == ' ') return nullptr;
      fields[column] = {start, at};
    }
    if (at == nullptr) return nullptr;
    if (++column == roles_.size()) break;
    if (*at != delimiter_) return nullptr;
  }
  if (*at != '\n' && *at != '\r') return nullptr;
  row.has_distance = columns_.distance.has_value();
  if (is_nodata(row.height)) row.kind = Row::Kind::missing;
  return at;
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
  if (fields.size() != roles_.size()) {
    throw failure(
        "{}: line {}: it has {} field{}, and {} {}; if the split is wrong, give --delimiter",
        file_name_, line, fields.size(), fields.size() == 1 ? "" : "s",
        has_header_ ? "the table has" : "the other rows have", roles_.size());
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
}

void RowParser::parse(Batch& batch, Path path) const {
  const std::string& text = batch.slice.text;
  const bool is_wide = !columns_.series.empty();
  // Where a comma is both, only quotes tell a decimal mark from a delimiter.
  const Column& distance = columns_.distance ? *columns_.distance : columns_.heights;
  if (columns_.heights.style.decimal_mark == delimiter_ ||
      distance.style.decimal_mark == delimiter_ || distance.date_format != nullptr ||
      columns_.north || is_wide) {
    path = Path::general;
  }
  batch.rows.clear();
  batch.keys.clear();
  batch.dates.clear();
  batch.starts.clear();
  Fields fields(roles_.size());
  std::optional<std::size_t> last_value;
  std::uint32_t line = 0;
  for (std::size_t at = 0; at < text.size();) {
    Row& row = batch.rows.emplace_back();
    row.line = line;
    const std::size_t start = at;
    if (const char* end = path == Path::fast
                              ? read_plain_row(&text[at], text.data() + text.size(), row, fields)
                              : nullptr) {
      row.end = end - text.data();
      at = row.end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
      ++line;
    } else {
      const std::uint64_t line_number = batch.slice.first_line + line;
      const RowSpan span = split_row(text, at, delimiter_, fields);
      if (span.fault != RowFault::none) {
        throw failure("{}: line {}: {}", file_name_, line_number, explain(span.fault));
      }
      row.end = span.end;
      at = span.next;
      line += span.lines;
      if (all_empty(fields)) row.kind = Row::Kind::empty;
      if (row.kind == Row::Kind::empty) {
        if (fields.size() != roles_.size() || fields.size() == 1 || is_wide) batch.rows.pop_back();
        fields.resize(roles_.size());
        continue;
      }
      read_fields(fields, line_number, batch);
      if (is_wide) continue;
    }
    for (const Column& by : columns_.by) append_label(batch.keys, trimmed(fields[by.index]));
    if (columns_.flows_to) append_label(batch.keys, trimmed(fields[columns_.flows_to->index]));
    row.key_end = batch.keys.size();
    if (row.kind != Row::Kind::value) continue;
    last_value = start;
    if (!columns_.dates) continue;
    batch.dates.resize(batch.rows.size(), NAN);
    batch.dates.back() =
        read_date(trimmed(fields[columns_.dates->index]), columns_.dates->date_format)
            .value_or(NAN);
  }
  for (const Row& row : batch.rows) {
    if (row.kind == Row::Kind::value) batch.likely_nodata.add(row.height.roughly());
  }
  if (last_value) split_row(text, *last_value, delimiter_, fields);
  batch.ends_with_total = last_value && names_a_total(fields[0]);
}

}  // namespace spillpoint::table
