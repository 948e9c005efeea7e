// A comma-separated table, kept as the bytes it came in so that it goes out unchanged.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace spillpoint::table {

struct Row {
  std::uint64_t line;
  std::string_view bytes;  // Without the line end.
  std::string_view line_end;
  std::vector<std::string_view> fields;  // Without their quotes and the spaces around them.
  enum class Kind { empty, header, data } kind;
};

class Table {
 public:
  Table(std::string file_name, std::string bytes);

  [[nodiscard]] const std::string& file_name() const { return file_name_; }

  /// The header's names, or else the columns' numbers from 1.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// Visits every row in order. A data row with another number of fields than the first is an
  /// error.
  void each_row(const std::function<void(const Row&)>& visit) const;

 private:
  /// Reads the row at `position` and moves past it. `line` follows.
  void scan(std::size_t& position, std::uint64_t& line, Row& row) const;

  std::string file_name_;
  std::string bytes_;
  std::vector<std::string> names_;
  std::uint64_t header_line_ = 0;
};

}  // namespace spillpoint::table
