#include "table/groups.hpp"

#include <cmath>
#include <cstring>
#include <utility>

#include "files/errors.hpp"

namespace spillpoint::table {

namespace {

std::size_t first_label_end(std::string_view key) {
  std::uint32_t size = 0;
  std::memcpy(&size, key.data(), sizeof size);
  return sizeof size + size;
}

}  // namespace

Groups::Groups(std::string file_name, const Columns& columns, const RowParser& parser)
    : file_name_(std::move(file_name)),
      columns_(columns),
      parser_(parser),
      has_distances_(columns.distance.has_value()),
      has_labels_(columns.has_groups()) {
  if (!has_labels_) number_of("");
}

std::uint32_t Groups::number_of(std::string_view key) {
  const std::uint32_t number = keys_.add(key);
  if (number == Keys::none) throw failure("{}: it has too many groups", file_name_);
  if (number == courses_.size()) courses_.emplace_back();
  return number;
}

void Groups::note_reach_below(std::uint32_t group, std::string_view key, std::uint64_t line) {
  const std::string_view name = key.substr(sizeof(std::uint32_t));
  if (name.empty()) return;
  std::uint32_t below = keys_.find(key);
  // A column of whole numbers that has gaps is often saved as fractions, as by pandas.
  if (below == Keys::none && (name.ends_with(".0") || name.ends_with(",0"))) {
    std::string whole;
    append_label(whole, name.substr(0, name.size() - 2));
    below = keys_.find(whole);
  }
  if (below == Keys::none && parser_.means_missing(name)) return;
  if (below == Keys::none) {
    throw failure("{}: line {}: {} in column {} names no reach; leave it empty at a mouth",
                  file_name_, line, in_quotes(to_utf8(unescaped(name))),
                  in_quotes(columns_.flows_to->name));
  }
  const profile::Link before = std::exchange(reaches_below_[group], below);
  if (before != profile::nowhere && before != below) {
    throw failure("{}: line {}: reach {} flows to both {} and {}, and a network cannot fork",
                  file_name_, line, in_quotes(labels(group)[0]), in_quotes(labels(before)[0]),
                  in_quotes(labels(below)[0]));
  }
}

inline void Groups::follow(Course& course, const Number& distance, std::uint64_t line) const {
  const int step = course.line == 0 ? 0 : compare(distance, course.distance);
  if (step * course.direction < 0) {
    throw failure("{}: line {}: the distance turns back to {}, from {} on line {}; sort the rows{}",
                  file_name_, line, to_string(distance), to_string(course.distance),
                  std::uint64_t{course.line},
                  has_labels_ ? "" : ", or give --by if they are several profiles");
  }
  if (step != 0) course.direction = step;
  course.distance = distance;
  course.line = line;
}

/// Replaces a row's first coordinate by the length of the way to it.
void Groups::walk(Trail& trail, Row& row, Number north, std::uint64_t line) const {
  const std::array place = {to_double(row.distance), to_double(north)};
  if (columns_.metres_between && std::abs(place[1]) > 90)
    throw failure("{}: line {}: {} is no latitude", file_name_, line, place[1]);
  if (columns_.metres_between && std::abs(place[0]) > 720)
    throw failure("{}: line {}: {} is no longitude", file_name_, line, place[0]);
  if (!std::isnan(trail.place[0]))
    trail.length += columns_.metres_between
                        ? columns_.metres_between(trail.place, place)
                        : std::hypot(place[0] - trail.place[0], place[1] - trail.place[1]);
  trail.place = place;
  const Parsed length = parse_number(fmt::format("{:.14e}", trail.length));
  if (!length)
    throw failure("{}: line {}: the distance is beyond the range of a 64-bit float", file_name_,
                  line);
  row.distance = length.value;
}

void Groups::follow_date(Trail& trail, double date, std::uint64_t line) {
  if (std::isnan(date)) return;
  const int step = (date > trail.date) - (date < trail.date);
  if (step * trail.direction < 0 && line_out_of_order_ == 0) line_out_of_order_ = line;
  if (step != 0) trail.direction = step;
  trail.date = date;
}

/// Warns the keys of the names that some rows will look for. The first row's keys begin at `start`.
void Groups::expect_names(const Batch& batch, std::span<const Row> rows, std::size_t start) const {
  std::vector<std::string_view> names;
  names.reserve(rows.size());
  for (const Row& row : rows) {
    if (row.kind == Row::Kind::empty) continue;
    const std::string_view key(batch.keys.data() + start, row.key_end - start);
    const std::size_t own = first_label_end(key);
    names.push_back(reaches_below_.empty() ? key.substr(0, own) : key.substr(own));
    start = row.key_end;
  }
  keys_.expect(names);
}

void Groups::number_rows(Batch& batch) {
  constexpr std::size_t ahead = 64;
  std::size_t key_start = 0;
  for (Row& row : batch.rows) {
    if (const std::size_t i = &row - batch.rows.data(); columns_.flows_to && i % ahead == 0)
      expect_names(batch, std::span(batch.rows).subspan(i, std::min(ahead, batch.rows.size() - i)),
                   key_start);
    if (row.kind == Row::Kind::empty) continue;
    const std::string_view key(batch.keys.data() + key_start, row.key_end - key_start);
    const std::size_t own = columns_.flows_to ? first_label_end(key) : key.size();
    row.group = number_of(key.substr(0, own));
    // A key holds the size of each label, and then its text.
    const bool has_no_text = own == columns_.by.size() * sizeof(std::uint32_t);
    if (has_no_text && row.kind == Row::Kind::value && line_without_label_ == 0)
      line_without_label_ = batch.slice.first_line + row.line;
    if (!reaches_below_.empty())
      note_reach_below(row.group, key.substr(own), batch.slice.first_line + row.line);
    key_start = row.key_end;
  }
}

void Groups::follow_trails(Batch& batch) {
  trails_.resize(courses_.size());
  for (std::size_t i = 0; i < batch.rows.size(); ++i) {
    Row& row = batch.rows[i];
    if (row.kind == Row::Kind::empty) continue;
    const std::uint64_t line = batch.slice.first_line + row.line;
    if (columns_.north && row.has_distance) walk(trails_[row.group], row, batch.norths[i], line);
    if (i < batch.dates.size()) follow_date(trails_[row.group], batch.dates[i], line);
  }
}

/// The other threads wait for this, so each job has a pass of its own, which most tables skip.
void Groups::locate(Batch& batch) {
  if (has_labels_) number_rows(batch);
  if (columns_.north || columns_.dates) follow_trails(batch);
  const std::uint64_t first_line = batch.slice.first_line;
  const auto end = batch.rows.end();
  for (auto row = batch.rows.begin(); row != end; ++row) {
    if (row->kind == Row::Kind::empty) continue;
    Course& course = courses_[row->group];
    if (!has_distances_) row->distance = Number(false, ++course.line, 0);
    if (!row->has_distance) continue;
    follow(course, row->distance, first_line + row->line);
    // While a group's distances keep rising, or keep falling, none of them can turn back. So only
    // the last row of such a run is recorded in the group's course.
    const auto first = row;
    const bool rises = course.direction > 0;
    while (course.direction != 0 && row + 1 != end && row[1].has_distance &&
           row[1].group == first->group &&
           (rises ? row->distance < row[1].distance : row[1].distance < row->distance))
      ++row;
    if (row != first) follow(course, row->distance, first_line + row->line);
  }
}

std::optional<std::array<std::uint32_t, 2>> Groups::find_alike_groups() const {
  if (!columns_.series.empty() || size() > 100'000) return std::nullopt;
  Keys folded;
  for (std::uint32_t group = 0; group < size(); ++group) {
    std::string key;
    for (const std::string& label : labels(group)) append_label(key, case_folded(label));
    if (const std::uint32_t first = folded.add(key); first != group)
      return std::array{first, group};
  }
  return std::nullopt;
}

std::vector<std::string> Groups::labels(std::uint32_t group) const {
  std::string_view key = keys_[group];
  std::vector<std::string> labels;
  for (std::uint32_t size = 0; !key.empty(); key.remove_prefix(sizeof size + size)) {
    std::memcpy(&size, key.data(), sizeof size);
    labels.push_back(to_utf8(unescaped(key.substr(sizeof size, size))));
  }
  labels.resize(columns_.by.size());  // The key of a series ends with its line.
  return labels;
}

}  // namespace spillpoint::table
