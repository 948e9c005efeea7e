// Giving rows their group and their position along its profile.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "profile/network.hpp"
#include "table/keys.hpp"
#include "table/rows.hpp"

namespace spillpoint::table {

class Groups {
 public:
  /// Keeps references to `columns` and `parser`, which must outlive it.
  Groups(std::string file_name, const Columns& columns, const RowParser& parser);

  /// Sets each row's group, numbered from 0 as they first appear. With no column of distances, its
  /// distance is its number within the group. Fails where a distance turns back. Batches must come
  /// in order.
  void locate(Batch& batch);

  /// Prepares for another pass over the same rows.
  void rewind() {
    courses_.assign(courses_.size(), {});
    trails_.clear();
  }

  /// Call it once every group is known. The next pass then finds the reach below each.
  void expect_reaches_below() { reaches_below_.assign(size(), profile::nowhere); }
  [[nodiscard]] std::vector<profile::Link> take_reaches_below() {
    return std::exchange(reaches_below_, {});
  }

  /// The first line at which the dates of a group turn back, or 0.
  [[nodiscard]] std::uint64_t line_out_of_order() const { return line_out_of_order_; }

  /// The first line that has a height but no label, or 0.
  [[nodiscard]] std::uint64_t line_without_label() const { return line_without_label_; }

  /// The first two groups whose labels differ only in letter case. A table with more than 100,000
  /// groups was not typed by hand, and is not searched.
  [[nodiscard]] std::optional<std::array<std::uint32_t, 2>> find_alike_groups() const;

  [[nodiscard]] std::size_t size() const { return courses_.size(); }
  [[nodiscard]] std::vector<std::string> labels(std::uint32_t group) const;

 private:
  struct [[gnu::packed]] Course {
    /// The line of the last distance. With no column of distances, it counts the rows.
    std::uint64_t line = 0;
    Number distance;
    std::int8_t direction = 0;
  };

  /// What a group has passed so far, if its rows have coordinates or dates.
  struct Trail {
    std::array<double, 2> place = {NAN, NAN};
    double length = 0;
    double date = NAN;
    int direction = 0;
  };

  void number_rows(Batch& batch);
  void follow_trails(Batch& batch);
  void walk(Trail& trail, Row& row, Number north, std::uint64_t line) const;
  void follow_date(Trail& trail, double date, std::uint64_t line);
  std::uint32_t number_of(std::string_view key);
  void note_reach_below(std::uint32_t group, std::string_view key, std::uint64_t line);
  void expect_names(const Batch& batch, std::span<const Row> rows, std::size_t start) const;
  void follow(Course& course, const Number& distance, std::uint64_t line) const;

  std::string file_name_;
  const Columns& columns_;
  const RowParser& parser_;
  bool has_distances_;
  bool has_labels_;
  std::vector<Trail> trails_;
  std::uint64_t line_out_of_order_ = 0;
  std::uint64_t line_without_label_ = 0;
  Keys keys_;
  std::vector<profile::Link> reaches_below_;
  std::vector<Course> courses_;
};

}  // namespace spillpoint::table
