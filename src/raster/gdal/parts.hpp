// The parts of the raster module, one to a file.
#pragma once

#include <gdal_priv.h>

#include <optional>
#include <string>

#include "raster/raster.hpp"

namespace spillpoint::raster {

// describe.cpp
GDALRasterBand& band_of(GDALDataset& dataset, int number, const std::string& name);
Description describe(GDALRasterBand& band, const std::string& name);

// geometry.cpp
/// Whether `found` lies where `wanted` does, if that says.
bool same_place(GDALDataset& wanted, GDALDataset& found);
Geometry measure_cells(GDALDataset& dataset, const std::string& height_unit);

// read.cpp
void read_rows(GDALRasterBand& band, std::size_t top, std::size_t rows, const std::string& name,
               void* cells);
Mask read_cells(GDALRasterBand& band, const Description& description, const std::string& name,
                void* cells, const Progress& progress = {});

// sinks.cpp
/// A raster with no CRS is taken to be in the other's, and a vertical datum does not matter.
bool same_crs(const OGRSpatialReference* one, const OGRSpatialReference* other);
Sinks read_raster_sinks(GDALDataset& terrain, const std::string& path);

// vector_sinks.cpp
/// Nothing, if this is no vector file.
std::optional<Sinks> read_vector_sinks(GDALDataset& terrain, const Geometry& geometry,
                                       const std::string& path);

// formats.cpp
GDALDriver* named_driver(const char* name);
GDALDriver& driver_for(const Destination& destination);
CPLStringList creation_options(GDALDataset& source, const Destination& destination);
void require_format(const Destination& destination, GDALDataType type);

// write.cpp
GDALDataType type_of(GDALRasterBand& model, const Cell& type);
/// A dataset over cells where they lie, with the bands of a pixel together.
GDALDatasetUniquePtr wrap_cells(const void* cells, int columns, int rows, GDALDataType type,
                                int bands = 1);
void write_cells(GDALRasterBand& model, const Description& original, const void* cells,
                 const Description& description, const Destination& destination);
void write_picture(const void* pixels, int width, int height, const Destination& destination);

// layer.cpp
std::optional<int> epsg_code(GDALDataset& terrain, const std::string& name);
void write_geopackage(GDALDataset& terrain, const Layer& layer, const Destination& destination);

// verify.cpp
/// Fails unless the file just written reads back as `wanted`.
void require_faithful(GDALRasterBand& wanted, const Destination& destination);

}  // namespace spillpoint::raster
