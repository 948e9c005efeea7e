// Telling how a column writes its numbers, from the first rows.
#pragma once

#include "table/layout.hpp"
#include "table/numbers.hpp"

namespace spillpoint::table {

/// The decimal mark is the one given; else the first that a number of the column proves; else the
/// one that the other columns prove. Failing all that, doubtful numbers will be errors.
NumberStyle guess_style(const Layout& layout, std::size_t column, const Choices& choices);

}  // namespace spillpoint::table
