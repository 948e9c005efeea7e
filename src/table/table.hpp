// A delimited table to read, and to write again with its results.
#pragma once

#include <string>
#include "table/columns.hpp"
#include "table/rows.hpp"
#include "table/slices.hpp"

namespace spillpoint::table {

/// Writes a table as it came, with the result and the change added to each row.
class RowWriter {
 public:
  RowWriter(const Layout& layout, const Columns& columns);

  /// `before_body` with the new columns' names, which are the heights' with these endings.
  [[nodiscard]] std::string headings(std::string before_body, std::string_view result_ending,
                                     std::string_view change_ending) const;

  /// Sets the batch's output. Safe to call from several threads.
  void write(Batch& batch) const;

 private:
  struct LastResult;

  template <typename... Value>
  char* write_number(char* text, Value... value) const;
  void replace_values(Batch& batch) const;
  char* write_result(char* text, const Row& row, LastResult& last) const;

  char delimiter_;
  char decimal_mark_;
  std::size_t column_;
  bool replaces_;  // With a profile in each row, the results take the place of the values.
  std::optional<Heading> header_;
  std::optional<Heading> units_;
  std::size_t width_;    // Of the widest of the headings and the data.
  std::string padding_;  // What brings a data row to that width.
  std::string no_value_;
};

/// An open table, whose dialect is found and whose columns are chosen.
struct Table {
  Table(const std::string& file_name, ByteSource source, const Choices& choices,
        std::size_t slice_size = SliceReader::usual_slice_size);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  const std::string name;
  Decoder decoder;
  SliceReader slices;
  Layout layout;
  const Columns columns;
  const RowParser parser;
  const RowWriter writer;
  /// The titles, header and units.
  const std::string before_body;
};

}  // namespace spillpoint::table
