// The parts of the raster module, one to a file.
#pragma once

#include <gdal_priv.h>

#include <optional>
#include <string>

#include "raster/raster.hpp"
#include "raster/workbook.hpp"

namespace spillpoint::raster {

// describe.cpp
GDALRasterBand& band_of(GDALDataset& dataset, int number, const std::string& name);
Description describe(GDALRasterBand& band, const std::string& name);

// geometry.cpp
/// Whether `found` lies where `wanted` does, if that says.
bool same_place(GDALDataset& wanted, GDALDataset& found);
Geometry measure_cells(GDALDataset& dataset, const std::string& height_unit);

// storage.cpp
/// How many of a VRT's files stay open once the cache is limited.
constexpr std::size_t open_sources = 8;
Storage measure_storage(GDALRasterBand& band);

// read.cpp
void require_whole_file(GDALRasterBand& band, const std::string& name);
/// `type` is that of `cells`. GDAL converts to it, so a band of another type cannot overrun them.
void read_window(GDALRasterBand& band, const Window& window, const std::string& name,
                 GDALDataType type, void* cells);
Mask read_cells(GDALRasterBand& band, const Description& description, const Window& window,
                const std::string& name, void* cells);

// sinks.cpp
/// A raster with no CRS is taken to be in the other's, and a vertical datum does not matter.
bool same_crs(const OGRSpatialReference* one, const OGRSpatialReference* other);
Sinks open_raster_sinks(GDALDataset& terrain, const std::string& path);

// vector_sinks.cpp
/// Nothing, if this is no vector file.
std::optional<Sinks> open_vector_sinks(GDALDataset& terrain, const Geometry& geometry,
                                       const std::string& path);

// formats.cpp
GDALDriver* named_driver(const char* name);
GDALDriver& driver_for(const Destination& destination);
CPLStringList creation_options(GDALDataset& source, const Destination& destination);
/// A GeoTIFF in our own tiles, with no option that could lose anything.
bool is_plain_geotiff(const Destination& destination);
WritingNeeds needs_of(GDALDataset& source, const Destination& destination);
void require_format(const Destination& destination, GDALDataType type);

// labels.cpp
GDALDataType type_of(GDALRasterBand& model, const Cell& type);
/// Gives `dataset` the model's place, and what `description` says of its cells.
void label_like(GDALRasterBand& model, const Description& original, const Description& description,
                GDALDataset& dataset);

// write.cpp
/// A dataset over cells where they lie, with the bands of a pixel together.
GDALDatasetUniquePtr wrap_cells(const void* cells, int columns, int rows, GDALDataType type,
                                int bands = 1);
std::unique_ptr<Writer> create_like(GDALRasterBand& model, const Description& original,
                                    const Description& description, const Destination& destination);
void write_picture(const void* pixels, int width, int height, const Destination& destination);

// layer.cpp
std::optional<int> epsg_code(GDALDataset& terrain, const std::string& name);
void write_geopackage(GDALDataset& terrain, const Layer& layer, const Destination& destination);

// write_sheet.cpp
void write_sheet(const std::string& name, const std::string& path,
                 const std::function<bool(SheetRow&)>& next);

// verify.cpp
/// Fails unless the file just written reads back as `wanted`.
void require_faithful(GDALRasterBand& wanted, const Destination& destination);

}  // namespace spillpoint::raster
