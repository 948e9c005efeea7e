// A table of shapes, with well-known text (WKT) in one column or a point's x and y in two. GDAL
// reads such a table too, but only with its header in the first line, and it passes over a row that
// it cannot read without a word.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "table/text.hpp"

namespace spillpoint::table {

/// `wkt` is empty for a row that has no shape, such as a note below the table.
using TakeShapeRow = std::function<void(std::uint64_t line, const std::string& wkt)>;

/// Hands `take` every row that is not empty, with points too as WKT. Returns false if no header
/// names such columns, or if they hold shapes in another form.
bool read_shape_rows(const std::string& file_name, ByteSource source, const TakeShapeRow& take,
                     std::vector<std::string>& warnings);

}  // namespace spillpoint::table
