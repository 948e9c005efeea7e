#pragma once

#include <optional>
#include <string>
#include <vector>

namespace spillpoint::table {

/// What the user says about a table. Whatever is empty is guessed.
struct Choices {
  std::optional<char> delimiter = {};
  std::optional<char> decimal_mark = {};
  std::string column = {};
  std::string distance = {};
  std::vector<std::string> by = {};
  std::vector<std::string> nodata = {};
  /// Its cells have a decimal point, unless they are text.
  bool is_workbook = false;
};

}  // namespace spillpoint::table
