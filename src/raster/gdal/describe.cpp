// What a raster says of itself: its type, its missing value, its unit, and how it is stored.
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

constexpr std::size_t sampled_sources = 16;
constexpr int deepest_nesting = 3;

Storage of_own_blocks(GDALRasterBandH band) {
  int columns = 0;
  int rows = 0;
  GDALGetBlockSize(band, &columns, &rows);
  const Extent block = {static_cast<std::size_t>(rows), static_cast<std::size_t>(columns)};
  // As stored, decoded, and cached; and other bands may share a block.
  const double bytes = 3.0 * block.cells() * GDALGetDataTypeSizeBytes(GDALGetRasterDataType(band)) *
                       GDALGetRasterCount(GDALGetBandDataset(band));
  return {.grain = block, .decoding_bytes = static_cast<std::size_t>(std::min(bytes, 0x1p56))};
}

/// A VRT's own blocks mean nothing, and those of its files can lie anywhere on its grid.
Storage with_sources(GDALRasterBandH band, int nesting) {
  Storage storage = of_own_blocks(band);
  GDALDatasetH dataset = GDALGetBandDataset(band);
  if (!is_from(dataset, "VRT") || nesting > deepest_nesting) return storage;
  const std::vector<std::string> files = files_of(dataset);
  const std::size_t step = files.size() / (sampled_sources >> 2 * std::min(nesting, 2)) + 1;
  for (std::size_t i = 1; i < files.size(); i += step) {
    const Dataset file = try_to_open(files[i], GDAL_OF_RASTER);
    if (!file || GDALGetRasterCount(file) == 0) continue;
    const Storage source = with_sources(GDALGetRasterBand(file, 1), nesting + 1);
    storage.grain = {std::max(storage.grain.rows, source.grain.rows),
                     std::max(storage.grain.columns, source.grain.columns)};
    const std::size_t kept_open = std::min(files.size() - 1, open_sources);
    storage.decoding_bytes =
        std::max(storage.decoding_bytes, source.decoding_bytes / 3 * (2 + kept_open));
  }
  return storage;
}

std::optional<std::uint64_t> file_bytes(GDALDatasetH dataset) {
  std::optional<std::uint64_t> total;
  for (const std::string& file : files_of(dataset)) {
    VSIStatBufL status{};
    if (file.starts_with("/vsi") || VSIStatL(file.c_str(), &status) != 0 ||
        !VSI_ISREG(status.st_mode))
      return std::nullopt;
    total = total.value_or(0) + status.st_size;
  }
  return total;
}

/// Finds how the cells lie in their files, which decides how best to read them.
Storage measure_storage(GDALRasterBandH band) {
  GDALDatasetH dataset = GDALGetBandDataset(band);
  Storage storage = with_sources(band, 0);
  // The libraries behind other drivers, such as HDF5, keep caches of their own.
  if (!is_from(dataset, "GTiff") && !is_from(dataset, "VRT")) storage.decoding_bytes += 12 << 20;
  storage.file_bytes = file_bytes(dataset);
  const bool is_striped =
      storage.grain.columns == static_cast<std::size_t>(GDALGetRasterBandXSize(band));
  // GDAL shows one large strip of bytes as rows, which it can decode only in order.
  const bool may_be_split = is_striped && GDALGetRasterDataType(band) == GDT_Byte;
  storage.is_parallel = is_from(dataset, "GTiff") && storage.file_bytes && !may_be_split;
  if (storage.is_parallel && is_striped &&
      GDALGetMetadataItem(dataset, "COMPRESSION", "IMAGE_STRUCTURE") == nullptr &&
      GDALGetMetadataItem(band, "NBITS", "IMAGE_STRUCTURE") == nullptr) {
    storage.grain = {1, 1024};  // open_dataset has such strips read in part.
  }
  storage.grain = {std::min<std::size_t>(storage.grain.rows, GDALGetRasterBandYSize(band)),
                   std::min<std::size_t>(storage.grain.columns, GDALGetRasterBandXSize(band))};
  return storage;
}

terrain::CellType cell_type_of(GDALRasterBandH band, const std::string& name) {
  const GDALDataType type = GDALGetRasterDataType(band);
  const bool is_float = GDALDataTypeIsFloating(type) != 0 && GDALDataTypeIsComplex(type) == 0;
  // Half floats, which GDAL has from 3.11, are read as float32.
  if (is_float && type != GDT_Float64) return terrain::CellType::of<float>();
  if (!is_float && (GDALDataTypeIsInteger(type) == 0 || GDALDataTypeIsComplex(type) != 0))
    throw failure("{}: its cells are {}, and heights must be real numbers", name,
                  GDALGetDataTypeName(type));
  // Before 3.7, GDAL has no signed bytes, only this note on unsigned ones.
  const char* note = GDALGetMetadataItem(band, "PIXELTYPE", "IMAGE_STRUCTURE");
  const bool is_signed_byte = type == GDT_Byte && note != nullptr && EQUAL(note, "SIGNEDBYTE");
  return {is_float, is_signed_byte || GDALDataTypeIsSigned(type) != 0,
          static_cast<std::uint8_t>(GDALGetDataTypeSizeBytes(type))};
}

/// Reads the nodata tag as GDAL's own mask does. A tag outside the type's range names no cell.
std::optional<terrain::Value> nodata_of(GDALRasterBandH band, terrain::CellType type) {
  int present = 0;
  terrain::Value tag = 0;
  if (type.is_float || type.bytes < 8) {
    tag = GDALGetRasterNoDataValue(band, &present);
  } else {
    tag = type.is_signed ? terrain::Value{1} * GDALGetRasterNoDataValueAsInt64(band, &present)
                         : GDALGetRasterNoDataValueAsUInt64(band, &present);
  }
  const auto [lowest, highest, is_float] = type.range();
  // The largest float, written with too few digits, can lie just outside the range.
  if (is_float && type.bytes == 4 && std::abs(std::abs(tag) / highest - 1) < 1e-7)
    tag = std::copysign(highest, tag);
  if (type.is_signed && type.bytes == 1 && tag >= 128 && tag <= 255) tag -= 256;
  const bool names_cells = (tag >= lowest && tag <= highest) || (is_float && std::isinf(tag));
  return present != 0 && names_cells ? std::optional(type.rounded(tag)) : std::nullopt;
}

}  // namespace

GDALRasterBandH band_of(GDALDatasetH dataset, int number, const std::string& name) {
  const int count = GDALGetRasterCount(dataset);
  if (number <= count) return GDALGetRasterBand(dataset, number);
  if (count > 0)
    throw failure("{}: --band {} is past its last band, which is {}", name, number, count);
  const char* part =
      CSLFetchNameValue(GDALGetMetadata(dataset, "SUBDATASETS"), "SUBDATASET_1_NAME");
  if (part == nullptr) throw failure("{}: it has no bands", name);
  throw failure("{}: it holds several rasters; name one as the input, such as {}", name, part);
}

GDALDataType gdal_type(GDALRasterBandH model, terrain::CellType type) {
  if (type == terrain::CellType::of<std::uint32_t>()) return GDT_UInt32;
  return !type.is_float    ? GDALGetRasterDataType(model)
         : type.bytes == 4 ? GDT_Float32
                           : GDT_Float64;
}

bool holds_depths(GDALRasterBandH band) {
  const char* positive = GDALGetMetadataItem(band, "positive", nullptr);
  return positive != nullptr && EQUAL(positive, "down");
}

void copy_nodata(GDALRasterBandH from, GDALRasterBandH to) {
  int present = 0;
  if (GDALGetRasterDataType(from) == GDT_Int64) {
    if (const auto tag = GDALGetRasterNoDataValueAsInt64(from, &present); present != 0)
      GDALSetRasterNoDataValueAsInt64(to, tag);
  } else if (GDALGetRasterDataType(from) == GDT_UInt64) {
    if (const auto tag = GDALGetRasterNoDataValueAsUInt64(from, &present); present != 0)
      GDALSetRasterNoDataValueAsUInt64(to, tag);
  } else if (const double tag = GDALGetRasterNoDataValue(from, &present); present != 0) {
    GDALSetRasterNoDataValue(to, tag);
  }
}

Description describe(GDALRasterBandH band, const std::string& name) {
  GDALDatasetH dataset = GDALGetBandDataset(band);
  Description description;
  description.rows = GDALGetRasterBandYSize(band);
  description.columns = GDALGetRasterBandXSize(band);
  description.bands = GDALGetRasterCount(dataset);
  const terrain::CellType type = description.type = cell_type_of(band, name);
  description.type_name = fmt::format("{}{}",
                                      type.is_float    ? "float"
                                      : type.is_signed ? "int"
                                                       : "uint",
                                      8 * type.bytes);
  description.nodata = nodata_of(band, type);
  int has_tag = 0;
  description.nodata_is_nan =
      type.is_float && std::isnan(GDALGetRasterNoDataValue(band, &has_tag)) && has_tag != 0;
  description.has_mask =
      GDALGetMaskFlags(band) != GMF_ALL_VALID && GDALGetMaskFlags(band) != GMF_NODATA;
  description.units.offset = GDALGetRasterOffset(band, nullptr);
  description.units.scale = GDALGetRasterScale(band, nullptr);
  if (description.units.scale == 0 || !std::isfinite(description.units.scale)) {
    throw failure("{}: its scale is {}, so its cells give no heights", name,
                  description.units.scale);
  }
  description.height_unit = GDALGetRasterUnitType(band);
  description.is_depth = holds_depths(band);
  description.storage = measure_storage(band);
  description.files = files_behind(dataset);
  ignore_failures();  // What could not be learned here counts as unknown.
  return description;
}

}  // namespace spillpoint::raster
