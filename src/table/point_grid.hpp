// A grid that is written as rows of x, y and z. GDAL places its points, but reads any word as 0,
// can give 0 to a cell that has no row, and takes the first three columns unless it knows all three
// names. So the rows are read here too, to find the missing cells and to refuse what it would
// misread. Linear time.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "table/text.hpp"

namespace spillpoint::table {

/// Calls `take(x, y)` for each row that has a height. Returns the name of the heights' column, if
/// there is a header.
std::string check_point_grid(const std::string& file_name, ByteSource source,
                             const std::function<void(double x, double y)>& take,
                             std::vector<std::string>& warnings);

}  // namespace spillpoint::table
