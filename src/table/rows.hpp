// Reading the heights, distances and group labels out of a slice of rows.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "table/columns.hpp"
#include "table/plain.hpp"

namespace spillpoint::table {

class RowParser {
 public:
  enum class Path { fast, general };

  RowParser(std::string file_name, const Layout& layout, Columns columns,
            const std::vector<std::string>& nodata);

  /// Whether a field is empty, or means missing in another way.
  [[nodiscard]] bool means_missing(std::string_view field) const;

  /// Both paths give the same rows. Several threads may call it at once.
  void parse(Batch& batch, Path path = Path::fast, Target target = best_target()) const;

 private:
  [[nodiscard]] bool is_nodata(const Number& height) const;
  bool read_any_row(RowStart& next, Batch& batch, Fields& fields) const;
  void read_labels(const Fields& fields, Batch& batch) const;
  void read_fields(const Fields& fields, std::uint64_t line, Batch& batch) const;
  void read_height(std::string_view field, const Column& column, std::uint64_t line,
                   Row& row) const;
  bool read_position(std::string_view field, const Column& column, std::uint64_t line,
                     const Row& row, Number& value) const;
  void read_series(const Fields& fields, std::uint64_t line, Batch& batch) const;
  [[noreturn]] void refuse(std::uint64_t line, const Column& column, std::string_view field,
                           std::string_view cause) const;

  std::string file_name_;
  bool has_header_;
  Columns columns_;
  PlainFormat format_;
  std::vector<std::string> nodata_words_;
  std::vector<Number> nodata_numbers_;
};

}  // namespace spillpoint::table
