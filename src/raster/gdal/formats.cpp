// Which driver writes a raster, and with which options.
#include <algorithm>
#include <array>
#include <bit>

#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

bool writes_rasters(GDALDriverH driver) {
  const auto can = [&](const char* what) {
    return GDALGetMetadataItem(driver, what, nullptr) != nullptr;
  };
  return can(GDAL_DCAP_RASTER) && (can(GDAL_DCAP_CREATE) || can(GDAL_DCAP_CREATECOPY));
}

bool lists(GDALDriverH driver, const char* key, const char* word) {
  const Owned<char**, CSLDestroy> words(
      CSLTokenizeString(GDALGetMetadataItem(driver, key, nullptr)));
  return CSLFindString(words, word) >= 0;
}

GDALDriverH driver_by_extension(const std::string& name) {
  // Standard output has no extension to go by.
  const std::string extension = name == "-" || name == "/dev/stdout" || name.starts_with("/dev/fd/")
                                    ? "tif"
                                    : CPLGetExtension(name.c_str());
  // These come first where several drivers share an extension, or where none claims it.
  constexpr std::array<std::array<const char*, 2>, 8> preferred = {{{"tif", "GTiff"},
                                                                    {"tiff", "GTiff"},
                                                                    {"txt", "AAIGrid"},
                                                                    {"dat", "ENVI"},
                                                                    {"bsq", "ENVI"},
                                                                    {"flt", "EHdr"},
                                                                    {"zarr", "Zarr"},
                                                                    {"nc", "netCDF"}}};
  for (const auto& [ending, driver_name] : preferred) {
    if (EQUAL(ending, extension.c_str())) return require_driver(driver_name, name);
  }
  for (int i = 0; i < GDALGetDriverCount(); ++i) {
    GDALDriverH driver = GDALGetDriver(i);
    if (writes_rasters(driver) && lists(driver, GDAL_DMD_EXTENSIONS, extension.c_str()))
      return driver;
  }
  throw failure("{}: its extension names no raster format that can be written; try .tif", name);
}

bool is_among(const char* word, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words, [&](const char* one) { return EQUAL(one, word); });
}

bool is_lossless(const char* compression) {
  return is_among(compression,
                  {"DEFLATE", "LZW", "ZSTD", "LZMA", "LERC", "LERC_DEFLATE", "LERC_ZSTD"});
}

/// Compresses the output as the input was, but never with loss.
void add_compression(GDALDatasetH source, const Destination& destination, bool is_cog,
                     DriverOptions& options) {
  const char* compression = GDALGetMetadataItem(source, "COMPRESSION", "IMAGE_STRUCTURE");
  if (!options.has("COMPRESS") && compression != nullptr && !EQUAL(compression, "NONE")) {
    const bool keep = is_lossless(compression) || (EQUAL(compression, "PACKBITS") && !is_cog);
    options.set("COMPRESS", keep ? compression : "DEFLATE");
    const char* predictor = GDALGetMetadataItem(source, "PREDICTOR", "IMAGE_STRUCTURE");
    if (predictor != nullptr && !EQUAL(predictor, "1"))
      options.set_default("PREDICTOR", is_cog ? "YES" : predictor);
  }
  if (options.has("COMPRESS"))
    options.set_default("NUM_THREADS", std::to_string(destination.threads));
}

/// Tiles are 256 cells square, unless that would pad a long, thin raster to many times its size.
/// Then they are smaller, or without compression to hide the padding, the file has strips.
void choose_layout(GDALDatasetH source, DriverOptions& options) {
  if (options.has("BLOCKXSIZE") || options.has("BLOCKYSIZE")) {
    options.set_default("TILED", "YES");
    return;
  }
  const auto rows = static_cast<unsigned>(GDALGetRasterYSize(source));
  const auto columns = static_cast<unsigned>(GDALGetRasterXSize(source));
  const bool is_long = std::max(rows, columns) > 4096;
  const bool is_thin = is_long && std::min(rows, columns) < 16;
  const bool is_packed = !EQUAL(options.get("COMPRESS", "NONE"), "NONE");
  options.set_default("TILED", is_thin && !is_packed ? "NO" : "YES");
  const auto side = [&](unsigned cells) {
    return std::to_string(std::clamp<unsigned>(std::bit_ceil(cells), is_long ? 16 : 256, 256));
  };
  if (CPLTestBoolean(options.get("TILED", "")) != 0) {
    options.set("BLOCKXSIZE", side(columns));
    options.set("BLOCKYSIZE", side(rows));
  } else if (is_thin) {
    options.set("BLOCKYSIZE", rows < columns ? "1" : side(rows));
  }
}

}  // namespace

GDALDriverH require_driver(const char* driver, std::string_view name) {
  if (GDALDriverH found = GDALGetDriverByName(driver)) return found;
  throw failure("{}: the GDAL in use, {}, was built without its {} driver", name,
                GDALVersionInfo("RELEASE_NAME"), driver);
}

GDALDriverH driver_for(const Destination& destination) {
  GDALDriverH driver = destination.driver.empty() ? driver_by_extension(destination.name)
                                                  : GDALGetDriverByName(destination.driver.c_str());
  if (driver == nullptr || !writes_rasters(driver) || EQUAL(GDALGetDescription(driver), "MEM")) {
    throw failure("{}: --format {} is no GDAL driver that writes rasters; try GTiff or COG",
                  destination.name, in_quotes(destination.driver));
  }
  if (EQUAL(GDALGetDescription(driver), "VRT")) {
    throw failure("{}: a VRT holds no cells; name a .tif file instead", destination.name);
  }
  return driver;
}

DriverOptions creation_options(GDALDatasetH source, const Destination& destination) {
  DriverOptions options(destination.options);
  const std::string driver = GDALGetDescription(driver_for(destination));
  if (driver == "GTiff" || driver == "COG") {
    options.set_default("BIGTIFF", "IF_SAFER");
    add_compression(source, destination, driver == "COG", options);
  }
  if (driver == "GTiff") choose_layout(source, options);
  // The history would name the hidden folder in which the file is written.
  if (driver == "netCDF") options.set_default("WRITE_GDAL_HISTORY", "NO");
  if (driver == "AAIGrid" && !options.has("DECIMAL_PRECISION"))
    options.set_default("SIGNIFICANT_DIGITS", "17");
  return options;
}

bool is_plain_geotiff(const Destination& destination) {
  const auto is_harmless = [](const std::string& option) {
    const std::string name = option.substr(0, option.find('='));
    const char* value = option.c_str() + name.size() + 1;
    return is_among(name.c_str(),
                    {"PREDICTOR", "ZLEVEL", "ZSTD_LEVEL", "BIGTIFF", "NUM_THREADS"}) ||
           is_among(option.c_str(), {"TILED=YES", "COMPRESS=NONE"}) ||
           (EQUAL(name.c_str(), "COMPRESS") && is_lossless(value));
  };
  return EQUAL(GDALGetDescription(driver_for(destination)), "GTiff") &&
         std::ranges::all_of(destination.options, is_harmless);
}

WritingNeeds GdalRaster::needs_of(const Destination& destination) const {
  const DriverOptions options = creation_options(dataset_, destination);
  const char* compression = options.get("COMPRESS", "NONE");
  const bool is_cog = EQUAL(GDALGetDescription(driver_for(destination)), "COG");
  constexpr std::size_t megabyte = 1 << 20;
  const std::size_t encoder = is_among(compression, {"ZSTD", "LERC_ZSTD", "LZMA"}) ? 32
                              : EQUAL(compression, "NONE") && !is_cog              ? 0
                                                                                   : 4;
  // A copy and its check hold some rows, and a COG's overviews some more.
  const std::size_t copy = (is_cog ? 48 : 32) * megabyte + std::size_t{128} * description_.columns;
  // A strip is held whole while its parts arrive.
  const std::size_t strip =
      CPLTestBoolean(options.get("TILED", "YES")) != 0 ? 0 : 16 * description_.columns;
  return {encoder * megabyte + strip, is_plain_geotiff(destination) ? 0 : copy};
}

void GdalRaster::require_format(const Destination& destination, terrain::CellType cell_type) const {
  const GDALDataType type = gdal_type(band_, cell_type);
  GDALDriverH driver = driver_for(destination);
  // Text holds any number whatever its driver lists, and the lists leave out 64-bit integers.
  const bool is_text =
      lists(driver, GDAL_DMD_EXTENSIONS, "asc") || lists(driver, GDAL_DMD_EXTENSIONS, "xyz");
  if (GDALGetMetadataItem(driver, GDAL_DMD_CREATIONDATATYPES, nullptr) != nullptr && !is_text &&
      type != GDT_Int64 && type != GDT_UInt64 &&
      !lists(driver, GDAL_DMD_CREATIONDATATYPES, GDALGetDataTypeName(type))) {
    throw failure("{}: the {} format cannot hold {} cells; name a .tif file instead",
                  destination.name, GDALGetDescription(driver), GDALGetDataTypeName(type));
  }
  for (const std::string& option : destination.options) {
    const std::array<const char*, 2> one = {option.c_str(), nullptr};
    if (option.find('=') == std::string::npos ||
        GDALGetMetadataItem(driver, GDAL_DMD_CREATIONOPTIONLIST, nullptr) == nullptr ||
        GDALValidateCreationOptions(driver, one.data()) == 0) {
      throw failure(
          "{0}: the {1} format does not take --co {2}; gdalinfo --format {1} lists what it does",
          destination.name, GDALGetDescription(driver), in_quotes(option));
    }
  }
}

}  // namespace spillpoint::raster
