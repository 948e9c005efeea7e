// Giving rows their group and their position along its profile.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "table/rows.hpp"

namespace spillpoint::table {

class Groups {
 public:
  Groups(std::string file_name, const Columns& columns);

  /// Sets each row's group, numbered from 0 as they first appear. With no column of distances, its
  /// distance is its number within the group. Fails where a distance turns back. Batches must come
  /// in order.
  void locate(Batch& batch);

  /// For another pass over the same rows.
  void rewind() { courses_.assign(courses_.size(), {}); }

  [[nodiscard]] std::size_t size() const { return courses_.size(); }
  [[nodiscard]] std::vector<std::string> labels(std::uint32_t group) const;

 private:
  struct Course {
    std::uint64_t rows = 0;
    std::uint64_t line = 0;  // Of the last distance.
    Number distance;
    int direction = 0;
  };

  std::uint32_t number_of(std::string_view key);
  void follow(Course& course, const Number& distance, std::uint64_t line) const;

  std::string file_name_;
  bool has_distances_;
  bool has_labels_;
  std::deque<std::string> keys_;
  std::unordered_map<std::string_view, std::uint32_t> numbers_;
  std::vector<Course> courses_;
};

}  // namespace spillpoint::table
