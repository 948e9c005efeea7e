// Telling a table's delimiter, by which one gives the most sensible layout.
#pragma once

#include <string>

#include "table/layout.hpp"

namespace spillpoint::table {

/// Fails if the table is empty, or if two readings would give different numbers.
Layout guess_layout(const std::string& file_name, Head head, const Choices& choices);

}  // namespace spillpoint::table
