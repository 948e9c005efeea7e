// Writing a table as it came, with the result and the change added to each row.
#pragma once

#include <string>

#include "table/rows.hpp"

namespace spillpoint::table {

class RowWriter {
 public:
  RowWriter(const Layout& layout, const Column& heights);

  /// `before_body` with the new columns' names, which are the heights' with these endings.
  [[nodiscard]] std::string headings(std::string before_body, std::string_view result_ending,
                                     std::string_view change_ending) const;

  /// Sets the batch's output. Safe to call from several threads.
  void write(Batch& batch) const;

 private:
  template <typename... Value>
  char* write_number(char* text, Value... value) const;
  char* write_result(char* text, const Row& row) const;

  char delimiter_;
  char decimal_mark_;
  std::size_t column_;
  std::optional<Heading> header_;
  std::optional<Heading> units_;
  std::size_t width_;    // Of the widest of the headings and the data.
  std::string padding_;  // What brings a data row to that width.
  std::string no_value_;
};

}  // namespace spillpoint::table
