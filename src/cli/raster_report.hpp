// A terrain's pools or cuts in real units: as a report, and as lines of the summary.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "cli/summary.hpp"
#include "raster/raster.hpp"
#include "terrain/features.hpp"

namespace spillpoint::cli {

using Features = std::variant<terrain::Pools, terrain::Cuts>;

/// It refers to its arguments.
raster::Layer to_layer(const Features& features, const raster::Description& raster,
                       const Summary& summary, bool with_shapes);

std::vector<std::string> list_largest(const terrain::Pools& pools,
                                      const raster::Description& raster, const Summary& summary);

}  // namespace spillpoint::cli
