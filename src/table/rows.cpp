#include "table/rows.hpp"
#include <cstring>
#include <utility>
#include "files/errors.hpp"
#include "table/names.hpp"

namespace spillpoint::table {
namespace {

void append_label(std::string& keys, std::string_view label) {
  const auto size = static_cast<std::uint32_t>(label.size());
  keys.append(reinterpret_cast<const char*>(&size), sizeof size).append(label);
}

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

void RowParser::read_fields(const Fields& fields, std::uint64_t line, Row& row) const {
  if (fields.size() != roles_.size()) {
    throw failure(
        "{}: line {}: it has {} field{}, and {} {}; if the split is wrong, give --delimiter",
        file_name_, line, fields.size(), fields.size() == 1 ? "" : "s",
        has_header_ ? "the table has" : "the other rows have", roles_.size());
  }
  const std::string_view field = fields[columns_.heights.index];
  const Parsed height = read_number(field, columns_.heights.style);
  row.height = height.value;
  const bool has_value = height || height.fault == NumberFault::too_long;
  if ((has_value && is_nodata(height.value)) ||
      (!height && (is_missing(field) || std::ranges::count(nodata_words_, to_utf8(field)) > 0))) {
    row.kind = Row::Kind::missing;
  } else if (!height) {
    const bool is_word = std::ranges::none_of(field, is_digit);
    refuse(line, columns_.heights, field,
           fmt::format("{}{}", explain(height.fault),
                       is_word ? "; if it means missing, give it to --nodata" : ""));
  }

  if (!columns_.distance) return;
  const std::string_view place = fields[columns_.distance->index];
  const Parsed distance = read_number(place, columns_.distance->style);
  row.distance = distance.value;
  row.has_distance = !!distance;
  if (distance || (row.kind == Row::Kind::missing && is_missing(place))) return;
  const bool is_station = distance.fault == NumberFault::not_a_number && station_digits(place) > 0;
  refuse(line, *columns_.distance, place,
         is_missing(place) ? "gives no distance for this row's height"
         : is_station      ? "is not written like the first rows' stations"
                           : explain(distance.fault));
}

void RowParser::parse(Batch& batch, Path path) const {
  const std::string& text = batch.slice.text;
  // Where a comma is both, only quotes tell a decimal mark from a delimiter.
  const Column& distance = columns_.distance ? *columns_.distance : columns_.heights;
  if (columns_.heights.style.decimal_mark == delimiter_ ||
      distance.style.decimal_mark == delimiter_) {
    path = Path::general;
  }
  batch.rows.clear();
  batch.keys.clear();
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
      if (row.kind != Row::Kind::empty) read_fields(fields, line_number, row);
      const bool is_blank = fields.size() != roles_.size() || fields.size() == 1;
      fields.resize(roles_.size());
      if (row.kind == Row::Kind::empty) {
        if (is_blank) batch.rows.pop_back();
        continue;
      }
    }
    for (const Column& by : columns_.by) append_label(batch.keys, trimmed(fields[by.index]));
    row.key_end = batch.keys.size();
    if (row.kind == Row::Kind::value) last_value = start;
  }
  if (last_value) split_row(text, *last_value, delimiter_, fields);
  batch.ends_with_total = last_value && names_a_total(fields[0]);
}

Groups::Groups(std::string file_name, const Columns& columns)
    : file_name_(std::move(file_name)),
      has_distances_(columns.distance.has_value()),
      has_labels_(!columns.by.empty()) {
  if (!has_labels_) number_of("");
}

std::uint32_t Groups::number_of(std::string_view key) {
  if (const auto found = numbers_.find(key); found != numbers_.end()) return found->second;
  if (keys_.size() == UINT32_MAX) throw failure("{}: it has too many groups", file_name_);
  courses_.emplace_back();
  return numbers_[keys_.emplace_back(key)] = courses_.size() - 1;
}

inline void Groups::follow(Course& course, const Number& distance, std::uint64_t line) const {
  const int step = course.line == 0 ? 0 : compare(distance, course.distance);
  if (step * course.direction < 0) {
    throw failure("{}: line {}: the distance turns back to {}, from {} on line {}; sort the rows{}",
                  file_name_, line, to_string(distance), to_string(course.distance), course.line,
                  has_labels_ ? "" : ", or give --by if they are several profiles");
  }
  if (step != 0) course.direction = step;
  course.distance = distance;
  course.line = line;
}

void Groups::locate(Batch& batch) {
  std::size_t key_start = 0;
  for (Row& row : batch.rows) {
    if (row.kind == Row::Kind::empty) continue;
    if (has_labels_) {
      row.group = number_of({batch.keys.data() + key_start, row.key_end - key_start});
      key_start = row.key_end;
    }
    Course& course = courses_[row.group];
    if (!has_distances_) row.distance = Number(false, ++course.rows, 0);
    if (row.has_distance) follow(course, row.distance, batch.slice.first_line + row.line);
  }
}

std::vector<std::string> Groups::labels(std::uint32_t group) const {
  std::string_view key = keys_[group];
  std::vector<std::string> labels;
  for (std::uint32_t size = 0; !key.empty(); key.remove_prefix(sizeof size + size)) {
    std::memcpy(&size, key.data(), sizeof size);
    labels.push_back(to_utf8(unescaped(key.substr(sizeof size, size))));
  }
  return labels;
}

}  // namespace spillpoint::table
