// Giving rows their group and their position along its profile.
#pragma once

#include <cmath>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "table/rows.hpp"

namespace spillpoint::table {

class Groups {
 public:
  /// Keeps a reference to `columns`, which must outlive it.
  Groups(std::string file_name, const Columns& columns);

  /// Sets each row's group, numbered from 0 as they first appear. With no column of distances, its
  /// distance is its number within the group. Fails where a distance turns back. Batches must come
  /// in order.
  void locate(Batch& batch);

  /// Prepares for another pass over the same rows.
  void rewind() {
    courses_.assign(courses_.size(), {});
    trails_.clear();
  }

  /// The first line at which the dates of a group turn back, or 0.
  [[nodiscard]] std::uint64_t line_out_of_order() const { return line_out_of_order_; }

  [[nodiscard]] std::size_t size() const { return courses_.size(); }
  [[nodiscard]] std::vector<std::string> labels(std::uint32_t group) const;

 private:
  struct Course {
    std::uint64_t rows = 0;
    std::uint64_t line = 0;  // Of the last distance.
    Number distance;
    int direction = 0;
  };

  /// What a group has passed so far, if its rows have coordinates or dates.
  struct Trail {
    std::array<double, 2> place = {NAN, NAN};
    double length = 0;
    double date = NAN;
    int direction = 0;
  };

  void walk(Trail& trail, Row& row, Number north, std::uint64_t line) const;
  void follow_date(Trail& trail, double date, std::uint64_t line);
  std::uint32_t number_of(std::string_view key);
  void follow(Course& course, const Number& distance, std::uint64_t line) const;

  std::string file_name_;
  const Columns& columns_;
  bool has_distances_;
  bool has_labels_;
  std::vector<Trail> trails_;
  std::uint64_t line_out_of_order_ = 0;
  std::deque<std::string> keys_;
  std::unordered_map<std::string_view, std::uint32_t> numbers_;
  std::vector<Course> courses_;
};

}  // namespace spillpoint::table
