// Reading the heights, distances and group labels out of a slice of rows.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>
#include "table/columns.hpp"
#include "table/slices.hpp"

namespace spillpoint::table {

/// A row that gets fields added to it.
struct Row {
  enum class Kind : std::uint8_t { value, missing, empty };

  std::uint32_t end = 0;      // In the slice's text, before the line end.
  std::uint32_t line = 0;     // Counted from the slice's first.
  std::uint32_t key_end = 0;  // In the batch's keys.
  std::uint32_t group = 0;
  Number height;
  Number distance;
  Number result;
  Kind kind = Kind::value;
  bool has_distance = false;
};

/// One thread's slice, and all that is made of it.
struct Batch {
  Slice slice;
  std::vector<Row> rows;
  /// The fields that name each row's group. Each field follows its length.
  std::string keys;
  /// Whether the last value is in a row that calls itself a total.
  bool ends_with_total = false;
  std::string output;
};

class RowParser {
 public:
  enum class Path { fast, general };

  RowParser(std::string file_name, const Layout& layout, Columns columns,
            const std::vector<std::string>& nodata);

  /// Both paths give the same rows. Several threads may call it at once.
  void parse(Batch& batch, Path path = Path::fast) const;

 private:
  enum class Role : std::uint8_t { none, height, distance };

  [[nodiscard]] bool is_nodata(const Number& height) const;
  const char* read_plain_row(const char* at, const char* end, Row& row, Fields& fields) const;
  void read_fields(const Fields& fields, std::uint64_t line, Row& row) const;
  [[noreturn]] void refuse(std::uint64_t line, const Column& column, std::string_view field,
                           std::string_view cause) const;

  std::string file_name_;
  char delimiter_;
  bool has_header_;
  Columns columns_;
  std::vector<Role> roles_;
  std::vector<std::string> nodata_words_;
  std::vector<Number> nodata_numbers_;
  std::array<bool, 256> ends_plain_field_{};
};

/// Gives rows their group and their position along its profile.
class Groups {
 public:
  Groups(std::string file_name, const Columns& columns);

  /// Sets each row's group, numbered from 0 as they first appear. With no column of distances, its
  /// distance is its number within the group. Fails where a distance turns back. Batches must come
  /// in order.
  void locate(Batch& batch);

  /// Prepares for another pass over the same rows.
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
