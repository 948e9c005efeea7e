// What a raster says of itself: its type, its missing value, its place, and how it is stored.
#include <ogr_spatialref.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

void measure_cells(GDALDataset& dataset, Description& description) {
  std::array<double, 6> transform{};
  const bool placed = dataset.GetGeoTransform(transform.data()) == CE_None;
  if (!placed) transform = {0, 1, 0, 0, 0, 1};
  const auto [x, x_by_column, x_by_row, y, y_by_column, y_by_row] = transform;
  const double area = std::abs(x_by_column * y_by_row - x_by_row * y_by_column);

  Geometry& geometry = description.geometry;
  geometry.transform = transform;
  geometry.is_placed = placed;
  geometry.sheared = std::abs(x_by_column * x_by_row + y_by_column * y_by_row) > 1e-6 * area;
  const terrain::CellShape flat = {std::hypot(x_by_column, y_by_column),
                                   std::hypot(x_by_row, y_by_row), area};
  description.units.cell = [flat](std::size_t) { return flat; };
  const OGRSpatialReference* crs = placed ? dataset.GetSpatialRef() : nullptr;
  if (crs == nullptr) return;

  const char* unit_name = "";
  const double metres = crs->IsGeographic() != 0 ? 1 : crs->GetLinearUnits(&unit_name);
  geometry.unit = terrain::unit_of_length(metres).value_or(unit_name);
  description.units.z_factor =
      terrain::in_metres(description.height_unit).value_or(metres) / metres;
  if (crs->IsGeographic() == 0) return;

  const terrain::Ellipsoid earth = {crs->GetSemiMajor(), crs->GetSquaredEccentricity()};
  const double radians = crs->GetAngularUnits();
  const terrain::Step across = {x_by_column * radians, y_by_column * radians};
  const terrain::Step down = {x_by_row * radians, y_by_row * radians};
  const double top = (y + y_by_column * dataset.GetRasterXSize() / 2) * radians;
  description.units.cell = [=](std::size_t row) {
    return earth.cell(top + down.north * (static_cast<double>(row) + 0.5), across, down);
  };
}

constexpr std::size_t sampled_sources = 16;
constexpr int deepest_nesting = 3;

bool is_from(GDALDataset& dataset, const char* driver) {
  return EQUAL(dataset.GetDriverName(), driver);
}

Storage of_own_blocks(GDALRasterBand& band) {
  int columns = 0;
  int rows = 0;
  band.GetBlockSize(&columns, &rows);
  const Extent block = {static_cast<std::size_t>(rows), static_cast<std::size_t>(columns)};
  // As stored, decoded, and cached; and other bands may share a block.
  const double bytes = 3.0 * block.cells() * GDALGetDataTypeSizeBytes(band.GetRasterDataType()) *
                       band.GetDataset()->GetRasterCount();
  return {.grain = block, .decoding_bytes = static_cast<std::size_t>(std::min(bytes, 0x1p56))};
}

/// A VRT's own blocks mean nothing, and those of its files can lie anywhere on its grid.
Storage with_sources(GDALRasterBand& band, int nesting) {
  Storage storage = of_own_blocks(band);
  GDALDataset& dataset = *band.GetDataset();
  if (!is_from(dataset, "VRT") || nesting > deepest_nesting) return storage;
  const std::vector<std::string> files = files_of(dataset);
  const std::size_t step = files.size() / (sampled_sources >> 2 * std::min(nesting, 2)) + 1;
  for (std::size_t i = 1; i < files.size(); i += step) {
    const GDALDatasetUniquePtr file(GDALDataset::Open(files[i].c_str(), GDAL_OF_RASTER));
    if (!file || file->GetRasterCount() == 0) continue;
    const Storage source = with_sources(*file->GetRasterBand(1), nesting + 1);
    storage.grain = {std::max(storage.grain.rows, source.grain.rows),
                     std::max(storage.grain.columns, source.grain.columns)};
    const std::size_t kept_open = std::min(files.size() - 1, open_sources);
    storage.decoding_bytes =
        std::max(storage.decoding_bytes, source.decoding_bytes / 3 * (2 + kept_open));
  }
  return storage;
}

std::optional<std::uint64_t> file_bytes(GDALDataset& dataset) {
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
Storage measure_storage(GDALRasterBand& band) {
  GDALDataset& dataset = *band.GetDataset();
  Storage storage = with_sources(band, 0);
  // The libraries behind other drivers, such as HDF5, keep caches of their own.
  if (!is_from(dataset, "GTiff") && !is_from(dataset, "VRT")) storage.decoding_bytes += 12 << 20;
  storage.file_bytes = file_bytes(dataset);
  const bool is_striped = storage.grain.columns == static_cast<std::size_t>(band.GetXSize());
  // GDAL shows one large strip of bytes as rows, which it can decode only in order.
  const bool may_be_split = is_striped && band.GetRasterDataType() == GDT_Byte;
  storage.is_parallel = is_from(dataset, "GTiff") && storage.file_bytes && !may_be_split;
  if (storage.is_parallel && is_striped &&
      dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") == nullptr &&
      band.GetMetadataItem("NBITS", "IMAGE_STRUCTURE") == nullptr) {
    storage.grain = {1, 1024};  // open_dataset has such strips read in part.
  }
  storage.grain = {std::min<std::size_t>(storage.grain.rows, band.GetYSize()),
                   std::min<std::size_t>(storage.grain.columns, band.GetXSize())};
  return storage;
}

terrain::CellType cell_type_of(GDALRasterBand& band, const std::string& name) {
  const GDALDataType type = band.GetRasterDataType();
  const bool is_float = type == GDT_Float32 || type == GDT_Float64;
  if (!is_float && (GDALDataTypeIsInteger(type) == 0 || GDALDataTypeIsComplex(type) != 0))
    throw failure("{}: its cells are {}, and heights must be real numbers", name,
                  GDALGetDataTypeName(type));
  // Before 3.7, GDAL has no signed bytes, only this note on unsigned ones.
  const char* note = band.GetMetadataItem("PIXELTYPE", "IMAGE_STRUCTURE");
  const bool is_signed_byte = type == GDT_Byte && note != nullptr && EQUAL(note, "SIGNEDBYTE");
  return {is_float, is_signed_byte || GDALDataTypeIsSigned(type) != 0,
          static_cast<std::uint8_t>(GDALGetDataTypeSizeBytes(type))};
}

/// Reads the nodata tag as GDAL's own mask does. A tag outside the type's range names no cell.
std::optional<terrain::Value> nodata_of(GDALRasterBand& band, terrain::CellType type) {
  int present = 0;
  terrain::Value tag = 0;
  if (type.is_float || type.bytes < 8) {
    tag = band.GetNoDataValue(&present);
  } else {
    tag = type.is_signed ? terrain::Value{1} * band.GetNoDataValueAsInt64(&present)
                         : band.GetNoDataValueAsUInt64(&present);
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

/// Text headers round the transform, so the corners may move by a thousandth of a cell.
bool same_place(GDALDataset& wanted, GDALDataset& found) {
  std::array<double, 6> one{};
  std::array<double, 6> other{};
  if (wanted.GetGeoTransform(one.data()) != CE_None) return true;
  if (found.GetGeoTransform(other.data()) != CE_None) return false;
  const double cell = std::min(std::hypot(one[1], one[4]), std::hypot(one[2], one[5]));
  const std::array<int, 3> extents = {1, wanted.GetRasterXSize(), wanted.GetRasterYSize()};
  for (std::size_t i = 0; i < one.size(); ++i) {
    if (!(std::abs(one[i] - other[i]) * extents[i % 3] <= cell / 1000)) return false;
  }
  return true;
}

GDALRasterBand& band_of(GDALDataset& dataset, int number, const std::string& name) {
  const int count = dataset.GetRasterCount();
  if (number <= count) return *dataset.GetRasterBand(number);
  if (count > 0)
    throw failure("{}: --band {} is past its last band, which is {}", name, number, count);
  const char* part = dataset.GetMetadataItem("SUBDATASET_1_NAME", "SUBDATASETS");
  if (part == nullptr) throw failure("{}: it has no bands", name);
  throw failure("{}: it holds several rasters; name one as the input, such as {}", name, part);
}

GDALDataType gdal_type(GDALRasterBand& model, terrain::CellType type) {
  return !type.is_float ? model.GetRasterDataType() : type.bytes == 4 ? GDT_Float32 : GDT_Float64;
}

Description describe(GDALRasterBand& band, const std::string& name) {
  GDALDataset& dataset = *band.GetDataset();
  Description description;
  description.rows = band.GetYSize();
  description.columns = band.GetXSize();
  description.bands = dataset.GetRasterCount();
  const terrain::CellType type = description.type = cell_type_of(band, name);
  description.type_name = fmt::format("{}{}",
                                      type.is_float    ? "float"
                                      : type.is_signed ? "int"
                                                       : "uint",
                                      8 * type.bytes);
  description.nodata = nodata_of(band, type);
  int has_tag = 0;
  description.nodata_is_nan =
      type.is_float && std::isnan(band.GetNoDataValue(&has_tag)) && has_tag != 0;
  description.has_mask = band.GetMaskFlags() != GMF_ALL_VALID && band.GetMaskFlags() != GMF_NODATA;
  description.units.offset = band.GetOffset();
  description.units.scale = band.GetScale();
  if (description.units.scale == 0 || !std::isfinite(description.units.scale)) {
    throw failure("{}: its scale is {}, so its cells give no heights", name,
                  description.units.scale);
  }
  description.height_unit = band.GetUnitType();
  measure_cells(dataset, description);
  description.storage = measure_storage(band);
  description.files = files_behind(dataset);
  ignore_failures();  // What could not be learned here counts as unknown.
  return description;
}

}  // namespace spillpoint::raster
