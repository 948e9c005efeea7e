// What the names of columns say.
#pragma once

#include <string>
#include <string_view>

namespace spillpoint::table {

/// A header's field as UTF-8.
std::string name_in(std::string_view field);

/// Whether this is a usual name for heights, perhaps with a unit: "Elevation (m)", "z_ft".
bool names_heights(std::string_view name);

/// Whether one of the name's words is "depth".
bool names_depths(std::string_view name);

enum class Coordinate { none, x, y, longitude, latitude };
Coordinate coordinate_named(std::string_view name);

/// Whether a field of the row below the header gives a unit, or says that there is none.
bool is_unit(std::string_view field);

/// The unit of length that a name or a unit holds, in its short form; or nothing.
std::string length_unit(std::string_view name);

}  // namespace spillpoint::table
