// Which driver writes a raster, and with which options.
#include <algorithm>
#include <array>
#include <bit>

#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

bool writes_rasters(GDALDriver& driver) {
  const auto can = [&](const char* what) { return driver.GetMetadataItem(what) != nullptr; };
  return can(GDAL_DCAP_RASTER) && (can(GDAL_DCAP_CREATE) || can(GDAL_DCAP_CREATECOPY));
}

bool lists(GDALDriver& driver, const char* key, const char* word) {
  return CPLStringList(CSLTokenizeString(driver.GetMetadataItem(key))).FindString(word) >= 0;
}

GDALDriver& driver_by_extension(const std::string& name) {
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
    GDALDriver* driver = named_driver(driver_name);
    if (driver != nullptr && EQUAL(ending, extension.c_str())) return *driver;
  }
  GDALDriverManager& manager = *GetGDALDriverManager();
  for (int i = 0; i < manager.GetDriverCount(); ++i) {
    GDALDriver& driver = *manager.GetDriver(i);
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
void add_compression(GDALDataset& source, const Destination& destination, bool is_cog,
                     CPLStringList& options) {
  const char* compression = source.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE");
  if (options["COMPRESS"] == nullptr && compression != nullptr && !EQUAL(compression, "NONE")) {
    const bool keep = is_lossless(compression) || (EQUAL(compression, "PACKBITS") && !is_cog);
    options.SetNameValue("COMPRESS", keep ? compression : "DEFLATE");
    const char* predictor = source.GetMetadataItem("PREDICTOR", "IMAGE_STRUCTURE");
    if (options["PREDICTOR"] == nullptr && predictor != nullptr && !EQUAL(predictor, "1")) {
      options.SetNameValue("PREDICTOR", is_cog ? "YES" : predictor);
    }
  }
  if (options["COMPRESS"] != nullptr && options["NUM_THREADS"] == nullptr) {
    options.SetNameValue("NUM_THREADS", std::to_string(destination.threads).c_str());
  }
}

/// Tiles are 256 cells square, unless that would pad a long, thin raster to many times its size.
/// Then they are smaller, or without compression to hide the padding, the file has strips.
void choose_layout(GDALDataset& source, CPLStringList& options) {
  if (options["BLOCKXSIZE"] != nullptr || options["BLOCKYSIZE"] != nullptr) {
    if (options["TILED"] == nullptr) options.SetNameValue("TILED", "YES");
    return;
  }
  const auto rows = static_cast<unsigned>(source.GetRasterYSize());
  const auto columns = static_cast<unsigned>(source.GetRasterXSize());
  const bool is_long = std::max(rows, columns) > 4096;
  const bool is_thin = is_long && std::min(rows, columns) < 16;
  const bool is_packed = !EQUAL(options.FetchNameValueDef("COMPRESS", "NONE"), "NONE");
  if (options["TILED"] == nullptr)
    options.SetNameValue("TILED", is_thin && !is_packed ? "NO" : "YES");
  const auto side = [&](unsigned cells) {
    return std::to_string(std::clamp<unsigned>(std::bit_ceil(cells), is_long ? 16 : 256, 256));
  };
  if (CPLTestBool(options["TILED"])) {
    options.SetNameValue("BLOCKXSIZE", side(columns).c_str());
    options.SetNameValue("BLOCKYSIZE", side(rows).c_str());
  } else if (is_thin) {
    options.SetNameValue("BLOCKYSIZE", rows < columns ? "1" : side(rows).c_str());
  }
}

}  // namespace

GDALDriver* named_driver(const char* name) {
  return GetGDALDriverManager()->GetDriverByName(name);
}

GDALDriver& driver_for(const Destination& destination) {
  GDALDriver* driver = destination.driver.empty() ? &driver_by_extension(destination.name)
                                                  : named_driver(destination.driver.c_str());
  if (driver == nullptr || !writes_rasters(*driver) || EQUAL(driver->GetDescription(), "MEM")) {
    throw failure("{}: --format {} is no GDAL driver that writes rasters; try GTiff or COG",
                  destination.name, in_quotes(destination.driver));
  }
  if (EQUAL(driver->GetDescription(), "VRT")) {
    throw failure("{}: a VRT holds no cells; name a .tif file instead", destination.name);
  }
  return *driver;
}

CPLStringList creation_options(GDALDataset& source, const Destination& destination) {
  CPLStringList options;
  for (const std::string& option : destination.options) options.AddString(option.c_str());
  const auto by_default = [&](const char* name, const char* value) {
    if (options[name] == nullptr) options.SetNameValue(name, value);
  };
  const std::string driver = driver_for(destination).GetDescription();
  if (driver == "GTiff" || driver == "COG") {
    by_default("BIGTIFF", "IF_SAFER");
    add_compression(source, destination, driver == "COG", options);
  }
  if (driver == "GTiff") choose_layout(source, options);
  // The history would name the hidden folder in which the file is written.
  if (driver == "netCDF") by_default("WRITE_GDAL_HISTORY", "NO");
  if (driver == "AAIGrid" && options["DECIMAL_PRECISION"] == nullptr)
    by_default("SIGNIFICANT_DIGITS", "17");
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
  return EQUAL(driver_for(destination).GetDescription(), "GTiff") &&
         std::ranges::all_of(destination.options, is_harmless);
}

WritingNeeds GdalRaster::needs_of(const Destination& destination) const {
  const CPLStringList options = creation_options(*dataset_, destination);
  const char* compression = options.FetchNameValueDef("COMPRESS", "NONE");
  const bool is_cog = EQUAL(driver_for(destination).GetDescription(), "COG");
  constexpr std::size_t megabyte = 1 << 20;
  const std::size_t encoder = is_among(compression, {"ZSTD", "LERC_ZSTD", "LZMA"}) ? 32
                              : EQUAL(compression, "NONE") && !is_cog              ? 0
                                                                                   : 4;
  // A copy and its check hold some rows, and a COG's overviews some more.
  const std::size_t copy = (is_cog ? 48 : 32) * megabyte + std::size_t{128} * description_.columns;
  // A strip is held whole while its parts arrive.
  const std::size_t strip =
      CPLTestBool(options.FetchNameValueDef("TILED", "YES")) ? 0 : 16 * description_.columns;
  return {encoder * megabyte + strip, is_plain_geotiff(destination) ? 0 : copy};
}

void GdalRaster::require_format(const Destination& destination, terrain::CellType cell_type) const {
  const GDALDataType type = gdal_type(*band_, cell_type);
  GDALDriver& driver = driver_for(destination);
  // Text holds any number whatever its driver lists, and the lists leave out 64-bit integers.
  const bool is_text =
      lists(driver, GDAL_DMD_EXTENSIONS, "asc") || lists(driver, GDAL_DMD_EXTENSIONS, "xyz");
  if (driver.GetMetadataItem(GDAL_DMD_CREATIONDATATYPES) != nullptr && !is_text &&
      type != GDT_Int64 && type != GDT_UInt64 &&
      !lists(driver, GDAL_DMD_CREATIONDATATYPES, GDALGetDataTypeName(type))) {
    throw failure("{}: the {} format cannot hold {} cells; name a .tif file instead",
                  destination.name, driver.GetDescription(), GDALGetDataTypeName(type));
  }
  for (const std::string& option : destination.options) {
    const std::array<const char*, 2> one = {option.c_str(), nullptr};
    if (option.find('=') == std::string::npos ||
        driver.GetMetadataItem(GDAL_DMD_CREATIONOPTIONLIST) == nullptr ||
        GDALValidateCreationOptions(&driver, one.data()) == 0) {
      throw failure(
          "{0}: the {1} format does not take --co {2}; gdalinfo --format {1} lists what it does",
          destination.name, driver.GetDescription(), in_quotes(option));
    }
  }
}

}  // namespace spillpoint::raster
