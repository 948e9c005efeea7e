// Every format is written by CreateCopy from a dataset that wraps the cells where they lie.
#include <algorithm>
#include <array>

#include "files/errors.hpp"
#include "raster/gdal/parts.hpp"
#include "raster/gdal/session.hpp"

namespace spillpoint::raster {
namespace {

GDALDriver* named_driver(const char* name) {
  return GetGDALDriverManager()->GetDriverByName(name);
}

bool writes_extension(GDALDriver& driver, const std::string& extension) {
  const auto can = [&](const char* what) { return driver.GetMetadataItem(what) != nullptr; };
  const CPLStringList extensions(CSLTokenizeString(driver.GetMetadataItem(GDAL_DMD_EXTENSIONS)));
  return can(GDAL_DCAP_RASTER) && (can(GDAL_DCAP_CREATE) || can(GDAL_DCAP_CREATECOPY)) &&
         extensions.FindString(extension.c_str()) >= 0;
}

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

/// Other metadata is left behind, since statistics among it would be stale.
GDALDatasetUniquePtr wrap(GDALRasterBand& model, const Description& description, const void* cells,
                          Cell type) {
  GDALDatasetUniquePtr dataset(
      named_driver("MEM")->Create("", model.GetXSize(), model.GetYSize(), 0, GDT_Byte, nullptr));
  CPLStringList options;
  options.SetNameValue("DATAPOINTER", fmt::format("{}", cells).c_str());
  const bool widened = type.index() != description.nodata.index();
  const GDALDataType as_float = std::holds_alternative<float>(type) ? GDT_Float32 : GDT_Float64;
  dataset->AddBand(widened ? as_float : model.GetRasterDataType(), options.List());
  copy_georeferencing(*model.GetDataset(), *dataset);

  GDALRasterBand& band = *dataset->GetRasterBand(1);
  if (!widened) {
    GDALCopyNoDataValue(&band, &model);
  } else if (description.has_nodata) {
    band.SetNoDataValue(
        std::visit([](auto value) { return static_cast<double>(value); }, description.nodata));
  }
  if (model.GetScale() != 1 || model.GetOffset() != 0) {
    band.SetScale(model.GetScale());
    band.SetOffset(model.GetOffset());
  }
  band.SetUnitType(model.GetUnitType());
  band.SetDescription(model.GetDescription());
  if (std::holds_alternative<std::int8_t>(type) && model.GetRasterDataType() == GDT_Byte) {
    band.SetMetadataItem("PIXELTYPE", "SIGNEDBYTE", "IMAGE_STRUCTURE");
  }
  if (has_mask_band(model) && dataset->CreateMaskBand(GMF_PER_DATASET) == CE_None) {
    // The caller checks for failures.
    std::ignore = GDALRasterBandCopyWholeRaster(model.GetMaskBand(), band.GetMaskBand(), nullptr,
                                                nullptr, nullptr);
  }
  return dataset;
}

/// Tiled, and compressed as the input was, but never with loss.
CPLStringList geotiff_options(GDALRasterBand& model, unsigned threads) {
  CPLStringList options;
  options.SetNameValue("TILED", "YES");
  options.SetNameValue("BIGTIFF", "IF_SAFER");
  GDALDataset& source = *model.GetDataset();
  const char* compression = source.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE");
  if (compression == nullptr || EQUAL(compression, "NONE")) return options;

  constexpr std::array lossless = {"DEFLATE",  "LZW",  "ZSTD",         "LZMA",
                                   "PACKBITS", "LERC", "LERC_DEFLATE", "LERC_ZSTD"};
  const bool keep =
      std::ranges::any_of(lossless, [&](const char* one) { return EQUAL(one, compression); });
  options.SetNameValue("COMPRESS", keep ? compression : "DEFLATE");
  options.SetNameValue("PREDICTOR", source.GetMetadataItem("PREDICTOR", "IMAGE_STRUCTURE"));
  options.SetNameValue("NUM_THREADS", std::to_string(threads).c_str());
  return options;
}

CPLStringList creation_options(GDALDriver& driver, GDALRasterBand& model, unsigned threads) {
  if (EQUAL(driver.GetDescription(), "GTiff")) return geotiff_options(model, threads);
  CPLStringList options;
  if (EQUAL(driver.GetDescription(), "AAIGrid")) options.SetNameValue("SIGNIFICANT_DIGITS", "17");
  return options;
}

}  // namespace

GDALDriver& driver_for(const std::string& name) {
  const std::string extension = CPLGetExtension(name.c_str());
  if (EQUAL(extension.c_str(), "vrt")) {
    throw failure("{}: a VRT holds no cells; name a .tif file instead", name);
  }
  // These come first where several drivers share an extension, or where none claims it.
  constexpr std::array<std::array<const char*, 2>, 7> preferred = {{{"tif", "GTiff"},
                                                                    {"tiff", "GTiff"},
                                                                    {"txt", "AAIGrid"},
                                                                    {"dat", "ENVI"},
                                                                    {"bsq", "ENVI"},
                                                                    {"flt", "EHdr"},
                                                                    {"nc", "netCDF"}}};
  for (const auto& [ending, driver_name] : preferred) {
    GDALDriver* driver = named_driver(driver_name);
    if (driver != nullptr && EQUAL(ending, extension.c_str())) return *driver;
  }
  GDALDriverManager& manager = *GetGDALDriverManager();
  for (int i = 0; i < manager.GetDriverCount(); ++i) {
    if (writes_extension(*manager.GetDriver(i), extension)) return *manager.GetDriver(i);
  }
  throw failure("{}: its extension names no raster format that can be written; try .tif", name);
}

void write_cells(GDALRasterBand& model, const Description& description, const void* cells,
                 Cell type, const Destination& destination) {
  GDALDriver& driver = driver_for(destination.name);
  const GDALDatasetUniquePtr wrapped = wrap(model, description, cells, type);
  check(true, destination.name, "cannot prepare it");
  CPLStringList options = creation_options(driver, model, destination.threads);
  GDALDatasetUniquePtr written(driver.CreateCopy(destination.path.c_str(), wrapped.get(), FALSE,
                                                 options.List(), nullptr, nullptr));
  const bool created = written != nullptr;
  written.reset();
  check(created, destination.name, "cannot write it");
  // GeoTIFF holds everything. Other formats drop or round things without a word.
  if (!EQUAL(driver.GetDescription(), "GTiff"))
    require_faithful(*wrapped->GetRasterBand(1), destination);
}

}  // namespace spillpoint::raster
