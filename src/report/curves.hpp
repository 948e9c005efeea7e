// The stage-storage curves of pools, as a table or as a picture.
#pragma once

#include <span>
#include <string>

#include "report/summary.hpp"

namespace spillpoint::report {

/// Draws the first few curves if `path` names an SVG file. Otherwise it writes them all as CSV.
void write_curves(std::span<const CurvePoint> points, const Summary& summary,
                  const std::string& path, files::Output& file);

}  // namespace spillpoint::report
