#include "table/groups.hpp"

#include <utility>

#include "files/errors.hpp"

namespace spillpoint::table {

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
    if (row.has_distance) follow(course, row.distance, batch.block.first_line + row.line);
  }
}

std::vector<std::string> Groups::labels(std::uint32_t group) const {
  return labels_in(keys_[group]);
}

}  // namespace spillpoint::table
