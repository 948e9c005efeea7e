// Writing the records of pools or cuts as text. The text is the same for any number of threads.
#pragma once

#include <optional>

#include "files/streams.hpp"
#include "raster/raster.hpp"

namespace spillpoint::report {

void write_csv(const raster::Layer& layer, unsigned threads, files::Output& file);

/// GDAL's driver for this is slow, and reports success on a full disk.
void write_geojson(const raster::Layer& layer, std::optional<int> epsg_code, unsigned threads,
                   files::Output& file);

}  // namespace spillpoint::report
