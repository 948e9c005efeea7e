// Every format is written by CreateCopy from a dataset that wraps the cells where they lie.
#include <array>
#include <cmath>

#include "files/errors.hpp"
#include "raster/gdal/parts.hpp"
#include "raster/gdal/session.hpp"

namespace spillpoint::raster {
namespace {

void copy_georeferencing(GDALDataset& from, GDALDataset& to) {
  // A file with no transform reports a default one, which must not be written out.
  std::array<double, 6> transform{};
  if (from.GetGeoTransform(transform.data()) == CE_None) to.SetGeoTransform(transform.data());
  to.SetSpatialRef(from.GetSpatialRef());
  if (from.GetGCPCount() > 0)
    to.SetGCPs(from.GetGCPCount(), from.GetGCPs(), from.GetGCPSpatialRef());
  if (char** polynomials = from.GetMetadata("RPC")) to.SetMetadata(polynomials, "RPC");
  if (const char* anchor = from.GetMetadataItem(GDALMD_AREA_OR_POINT)) {
    to.SetMetadataItem(GDALMD_AREA_OR_POINT, anchor);
  }
}

void set_nodata(GDALRasterBand& band, const Description& description) {
  const auto set = [&]<typename T>(T nodata) {
    if constexpr (std::is_same_v<T, std::int64_t>) {
      band.SetNoDataValueAsInt64(nodata);
    } else if constexpr (std::is_same_v<T, std::uint64_t>) {
      band.SetNoDataValueAsUInt64(nodata);
    } else {
      band.SetNoDataValue(description.nodata_is_nan ? NAN : static_cast<double>(nodata));
    }
  };
  std::visit(set, description.nodata);
}

/// Other metadata is left behind, since statistics among it would be stale.
GDALDatasetUniquePtr wrap(GDALRasterBand& model, const Description& original, const void* cells,
                          const Description& description) {
  const GDALDataType type = type_of(model, description.nodata);
  GDALDatasetUniquePtr dataset = wrap_cells(cells, model.GetXSize(), model.GetYSize(), type);
  copy_georeferencing(*model.GetDataset(), *dataset);

  GDALRasterBand& band = *dataset->GetRasterBand(1);
  // A tag that names no cell is kept too.
  if (description.nodata == original.nodata && description.has_nodata == original.has_nodata &&
      description.nodata_is_nan == original.nodata_is_nan) {
    GDALCopyNoDataValue(&band, &model);
  } else if (description.has_nodata || description.nodata_is_nan) {
    set_nodata(band, description);
  }
  if (description.scale != 1 || description.offset != 0) {
    band.SetScale(description.scale);
    band.SetOffset(description.offset);
  }
  band.SetUnitType(model.GetUnitType());
  band.SetDescription(model.GetDescription());
  if (std::holds_alternative<std::int8_t>(description.nodata) && type == GDT_Byte) {
    band.SetMetadataItem("PIXELTYPE", "SIGNEDBYTE", "IMAGE_STRUCTURE");
  }
  if (description.has_mask && dataset->CreateMaskBand(GMF_PER_DATASET) == CE_None) {
    // The caller checks for failures.
    std::ignore = GDALRasterBandCopyWholeRaster(model.GetMaskBand(), band.GetMaskBand(), nullptr,
                                                nullptr, nullptr);
  }
  return dataset;
}

int CPL_STDCALL tell_progress(double share, const char*, void* destination) {
  if (const Progress& progress = static_cast<const Destination*>(destination)->progress)
    progress(share);
  return TRUE;
}

void copy_to_file(GDALDataset& dataset, CPLStringList options, Destination destination) {
  GDALDatasetUniquePtr written(driver_for(destination)
                                   .CreateCopy(destination.path.c_str(), &dataset, FALSE,
                                               options.List(), tell_progress, &destination));
  const bool created = written != nullptr;
  written.reset();
  check(created, destination.name, "cannot write it");
}

}  // namespace

GDALDataType type_of(GDALRasterBand& model, const Cell& type) {
  if (std::holds_alternative<float>(type)) return GDT_Float32;
  return std::holds_alternative<double>(type) ? GDT_Float64 : model.GetRasterDataType();
}

GDALDatasetUniquePtr wrap_cells(const void* cells, int columns, int rows, GDALDataType type,
                                int bands) {
  GDALDatasetUniquePtr dataset(
      named_driver("MEM")->Create("", columns, rows, 0, GDT_Byte, nullptr));
  const std::size_t size = GDALGetDataTypeSizeBytes(type);
  for (int band = 0; band < bands; ++band) {
    CPLStringList options;
    const void* first = static_cast<const char*>(cells) + band * size;
    options.SetNameValue("DATAPOINTER", fmt::format("{}", first).c_str());
    options.SetNameValue("PIXELOFFSET", std::to_string(bands * size).c_str());
    dataset->AddBand(type, options.List());
  }
  return dataset;
}

void write_cells(GDALRasterBand& model, const Description& original, const void* cells,
                 const Description& description, const Destination& destination) {
  const GDALDatasetUniquePtr wrapped = wrap(model, original, cells, description);
  check(true, destination.name, "cannot prepare it");
  copy_to_file(*wrapped, creation_options(*model.GetDataset(), destination), destination);
  // A GeoTIFF with our own options holds everything. Others drop or round things without a word.
  if (!EQUAL(driver_for(destination).GetDescription(), "GTiff") || !destination.options.empty()) {
    require_faithful(*wrapped->GetRasterBand(1), destination);
  }
}

void write_picture(const void* pixels, int width, int height, const Destination& destination) {
  copy_to_file(*wrap_cells(pixels, width, height, GDT_Byte, 3), {}, destination);
  // The driver does not see a write fail at the very end.
  const GDALDatasetUniquePtr written = open_dataset(destination.path, destination.name);
  std::vector<std::uint8_t> row(width);
  read_rows(*written->GetRasterBand(1), height - 1, 1, destination.name, row.data());
}

}  // namespace spillpoint::raster
