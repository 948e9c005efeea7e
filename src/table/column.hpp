// Choosing a table's column of heights, and reading it.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "table/table.hpp"

namespace spillpoint::table {

/// The column that `wanted` names or numbers; if that is empty, the only one that can be meant.
std::size_t choose_column(const Table& table, const std::string& wanted);

/// The values that are not missing, in order.
struct Heights {
  /// Integers, to be divided by 10^places, wherever 64 bits hold them all: those are exact.
  std::variant<std::vector<std::int64_t>, std::vector<double>> values;
  int places = 0;
};

Heights read_heights(const Table& table, std::size_t column);

}  // namespace spillpoint::table
