// A layer of pools or cuts in the formats that are plain text.
#pragma once

#include <optional>

#include "files/output.hpp"
#include "raster/raster.hpp"

namespace spillpoint::cli {

void write_csv(const raster::Layer& layer, files::Output& file);

/// GDAL's driver for this is slow, and reports success on a full disk.
void write_geojson(const raster::Layer& layer, std::optional<int> epsg_code, files::Output& file);

}  // namespace spillpoint::cli
