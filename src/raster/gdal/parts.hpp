// The parts of the raster module, one to a file.
#pragma once

#include <gdal_priv.h>

#include <string>

#include "raster/raster.hpp"

namespace spillpoint::raster {

// describe.cpp
GDALRasterBand& first_band(GDALDataset& dataset, const std::string& name);
Description describe(GDALRasterBand& band, const std::string& name);
/// Whether the band's mask is a band of its own, and not just its nodata value.
bool has_mask_band(GDALRasterBand& band);

// geometry.cpp
/// Whether `found` lies where `wanted` does, if that says.
bool same_place(GDALDataset& wanted, GDALDataset& found);
Geometry measure_cells(GDALDataset& dataset, const std::string& height_unit);

// read.cpp
void read_rows(GDALRasterBand& band, std::size_t top, std::size_t rows, const std::string& name,
               void* cells);
Mask read_cells(GDALRasterBand& band, const Description& description, const std::string& name,
                void* cells);

// sinks.cpp
Sinks read_sinks(GDALDataset& terrain, const std::string& path);

// write.cpp
GDALDriver& driver_for(const std::string& name);
void write_cells(GDALRasterBand& model, const Description& description, const void* cells,
                 Cell type, const Destination& destination);

// verify.cpp
/// Fails unless the file just written reads back as `wanted`.
void require_faithful(GDALRasterBand& wanted, const Destination& destination);

}  // namespace spillpoint::raster
