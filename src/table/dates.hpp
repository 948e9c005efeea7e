// Dates as people write them, each perhaps with a time of day and a zone.
#pragma once

#include <optional>
#include <string_view>

#include "table/fields.hpp"

namespace spillpoint::table {

constexpr double seconds_a_day = 86400;

/// Returns the seconds since 1970 began. `format` is strptime's, for the day alone. A time with no
/// zone counts as UTC.
std::optional<double> read_date(std::string_view field, const char* format);

struct DateFormat {
  const char* format = nullptr;  // Null if the first value is no date.
  /// The day and the month could be either way round, as in 03/04/2024.
  bool is_ambiguous = false;
};

DateFormat guess_date_format(const Fields& values);

}  // namespace spillpoint::table
