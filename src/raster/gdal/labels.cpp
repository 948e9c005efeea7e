// What an output keeps of its input besides the cells. Other metadata is left behind, since
// statistics among it would be stale.
#include <array>
#include <cmath>

#include "raster/gdal/parts.hpp"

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

}  // namespace

GDALDataType type_of(GDALRasterBand& model, const Cell& type) {
  if (std::holds_alternative<float>(type)) return GDT_Float32;
  return std::holds_alternative<double>(type) ? GDT_Float64 : model.GetRasterDataType();
}

void label_like(GDALRasterBand& model, const Description& original, const Description& description,
                GDALDataset& dataset) {
  copy_georeferencing(*model.GetDataset(), dataset);
  GDALRasterBand& band = *dataset.GetRasterBand(1);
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
  if (description.has_mask) dataset.CreateMaskBand(GMF_PER_DATASET);
}

}  // namespace spillpoint::raster
