// Which columns of a table are used, and how they write their numbers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/layout.hpp"
#include "table/numbers.hpp"

namespace spillpoint::table {

struct Column {
  std::size_t index = 0;
  std::string name;  // In UTF-8. With no header it is the column's number.
  std::string unit;  // Of length, if the header or the units row gives one.
  NumberStyle style;
};

struct Columns {
  Column heights;
  std::optional<Column> distance;
  std::vector<Column> by;
};

Columns choose_columns(const std::string& file_name, const Layout& layout, const Choices& choices);

}  // namespace spillpoint::table
