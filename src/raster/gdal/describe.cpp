#include <cfloat>
#include <cmath>
#include <limits>
#include <optional>

#include "files/errors.hpp"
#include "raster/gdal/parts.hpp"
#include "raster/gdal/session.hpp"

namespace spillpoint::raster {
namespace {

Cell zero_of(GDALRasterBand& band, const std::string& name) {
  // Before 3.7, GDAL has no signed bytes, only this note on unsigned ones.
  const char* note = band.GetMetadataItem("PIXELTYPE", "IMAGE_STRUCTURE");
  const bool is_signed = note != nullptr && EQUAL(note, "SIGNEDBYTE");
  switch (band.GetRasterDataType()) {
    case GDT_Byte:
      return is_signed ? Cell{std::int8_t{}} : Cell{std::uint8_t{}};
#if GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 7, 0)
    case GDT_Int8:
      return std::int8_t{};
#endif
    case GDT_Int16:
      return std::int16_t{};
    case GDT_UInt16:
      return std::uint16_t{};
    case GDT_Int32:
      return std::int32_t{};
    case GDT_UInt32:
      return std::uint32_t{};
    case GDT_Int64:
      return std::int64_t{};
    case GDT_UInt64:
      return std::uint64_t{};
    case GDT_Float32:
      return float{};
    case GDT_Float64:
      return double{};
    default:
      throw failure("{}: its cells are {}, and heights must be real numbers", name,
                    GDALGetDataTypeName(band.GetRasterDataType()));
  }
}

/// The nodata value in the band's type. A tag outside the type's range names no cell.
template <typename T>
std::optional<T> nodata_of(GDALRasterBand& band) {
  using Limits = std::numeric_limits<T>;
  int present = 0;
  T value{};
  if constexpr (std::is_same_v<T, std::int64_t>) {
    value = band.GetNoDataValueAsInt64(&present);
  } else if constexpr (std::is_same_v<T, std::uint64_t>) {
    value = band.GetNoDataValueAsUInt64(&present);
  } else {
    double tag = band.GetNoDataValue(&present);
    // The largest float, written with too few digits, can lie just outside the range.
    if (std::is_same_v<T, float> && std::abs(std::abs(tag) / FLT_MAX - 1) < 1e-7) {
      tag = std::copysign(FLT_MAX, tag);
    }
    if (std::is_same_v<T, std::int8_t> && tag >= 128 && tag <= 255) tag -= 256;
    const bool in_range = tag >= Limits::lowest() && tag <= Limits::max();
    if (!in_range && !(Limits::has_infinity && std::isinf(tag))) return std::nullopt;
    value = static_cast<T>(tag);
  }
  return present != 0 ? std::optional(value) : std::nullopt;
}

}  // namespace

GDALRasterBand& band_of(GDALDataset& dataset, int number, const std::string& name) {
  const int count = dataset.GetRasterCount();
  if (number <= count) return *dataset.GetRasterBand(number);
  if (count > 0)
    throw failure("{}: --band {} is past its last band, which is {}", name, number, count);
  const char* part = dataset.GetMetadataItem("SUBDATASET_1_NAME", "SUBDATASETS");
  if (part == nullptr) throw failure("{}: it has no bands", name);
  throw failure("{}: it holds several rasters; name one as the input, such as {}", name, part);
}

Description describe(GDALRasterBand& band, const std::string& name) {
  GDALDataset& dataset = *band.GetDataset();
  Description description;
  description.rows = band.GetYSize();
  description.columns = band.GetXSize();
  description.bands = dataset.GetRasterCount();
  description.nodata = zero_of(band, name);
  const auto describe_type = [&]<typename T>(T& nodata) {
    const char* family = std::is_floating_point_v<T> ? "float"
                         : std::is_signed_v<T>       ? "int"
                                                     : "uint";
    description.type_name = fmt::format("{}{}", family, 8 * sizeof(T));
    const std::optional<T> value = nodata_of<T>(band);
    description.has_nodata = value.has_value();
    nodata = value.value_or(T{});
  };
  std::visit(describe_type, description.nodata);

  int has_tag = 0;
  description.nodata_is_nan = GDALDataTypeIsFloating(band.GetRasterDataType()) != 0 &&
                              std::isnan(band.GetNoDataValue(&has_tag)) && has_tag != 0;
  description.has_mask = band.GetMaskFlags() != GMF_ALL_VALID && band.GetMaskFlags() != GMF_NODATA;
  description.offset = band.GetOffset();
  description.scale = band.GetScale();
  if (description.scale == 0 || !std::isfinite(description.scale)) {
    throw failure("{}: its scale is {}, so its cells give no heights", name, description.scale);
  }
  description.height_unit = band.GetUnitType();
  description.geometry = measure_cells(dataset, description.height_unit);
  description.storage = measure_storage(band);
  description.files = files_behind(dataset);
  forgive();  // What could not be learned here counts as unknown.
  return description;
}

}  // namespace spillpoint::raster
