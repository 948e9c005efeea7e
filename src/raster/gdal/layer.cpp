// Pools and cuts as a GeoPackage.

#include <cmath>

#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

Shape to_curve(OGRwkbGeometryType type, const std::vector<Corner>& corners) {
  Shape curve(OGR_G_CreateGeometry(type));
  OGR_G_SetPointCount(curve, static_cast<int>(corners.size()));
  for (int i = 0; const auto [x, y] : corners) OGR_G_SetPoint_2D(curve, i++, x, y);
  return curve;
}

Shape to_shape(const Record& record, bool is_outline) {
  if (!is_outline) return to_curve(wkbLineString, record.shape[0][0]);
  Shape outline(OGR_G_CreateGeometry(wkbMultiPolygon));
  for (const auto& rings : record.shape) {
    Shape polygon(OGR_G_CreateGeometry(wkbPolygon));
    for (const auto& ring : rings)
      OGR_G_AddGeometryDirectly(polygon, to_curve(wkbLinearRing, ring).release());
    OGR_G_AddGeometryDirectly(outline, polygon.release());
  }
  return outline;
}

std::optional<int> stated_code(OGRSpatialReferenceH crs) {
  const char* authority = OSRGetAuthorityName(crs, nullptr);
  if (authority == nullptr || !EQUAL(authority, "EPSG")) return std::nullopt;
  return std::stoi(OSRGetAuthorityCode(crs, nullptr));
}

/// The EPSG code of the one CRS in PROJ's database that differs from this in no more than names.
std::optional<int> matching_code(OGRSpatialReferenceH crs) {
  int count = 0;
  int* percents = nullptr;
  const Owned<OGRSpatialReferenceH*, OSRFreeSRSArray> matches(
      OSRFindMatches(crs, nullptr, &count, &percents));
  const Owned<int*, VSIFree> confidences(percents);
  std::vector<int> codes;
  for (int i = 0; i < count; ++i) {
    if (const auto code = stated_code(matches[i]); code && confidences[i] >= 90)
      codes.push_back(*code);
  }
  ignore_failures();
  return codes.size() == 1 ? std::optional(codes[0]) : std::nullopt;
}

}  // namespace

std::optional<int> GdalRaster::epsg_code(const std::string& name) const {
  if (GDALGetSpatialRef(place_) == nullptr) return std::nullopt;
  const Crs crs = flat(GDALGetSpatialRef(place_));
  // OGC:CRS84, GeoJSON's own CRS, is EPSG:4326 with its axes the other way round.
  const Crs wgs84(OSRNewSpatialReference(nullptr));
  OSRSetWellKnownGeogCS(wgs84, "WGS84");
  constexpr std::array<const char*, 2> any_order = {"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES",
                                                    nullptr};
  if (OSRIsSameEx(crs, wgs84, any_order.data()) != 0) return 4326;
  if (const auto code = matching_code(crs)) return code;
  if (const auto code = stated_code(crs)) return code;
  throw failure("{}: GeoJSON cannot hold this CRS, which has no EPSG code; name a .gpkg file",
                name);
}

void GdalRaster::write_geopackage(const Layer& layer, const Destination& destination) {
  const auto require = [&](bool succeeded) {
    check(succeeded, destination.name, "cannot write it");
  };
  Dataset file(GDALCreate(require_driver("GPKG", destination.name), destination.path.c_str(), 0, 0,
                          0, GDT_Unknown, nullptr));
  require(file != nullptr);
  // GDAL 3.6 builds its index a row at a time, which takes longer than all the rest.
  DriverOptions options;
  options.set("SPATIAL_INDEX", layer.count <= 100'000 ? "YES" : "NO");
  OGRLayerH written =
      GDALDatasetCreateLayer(file, layer.name.c_str(), GDALGetSpatialRef(place_),
                             layer.has_outlines ? wkbMultiPolygon : wkbLineString, options.list());
  require(written != nullptr);
  const auto add_field = [&](const std::string& name, OGRFieldType type) {
    const Owned<OGRFieldDefnH, OGR_Fld_Destroy> field(OGR_Fld_Create(name.c_str(), type));
    require(OGR_L_CreateField(written, field, TRUE) == OGRERR_NONE);
  };
  add_field("id", OFTInteger64);
  add_field("cells", OFTInteger64);
  for (const auto& [name, kind] : layer.numbers)
    add_field(name, kind == Column::Kind::id ? OFTInteger64 : OFTReal);
  for (const auto& unit : layer.units) add_field(unit.first, OFTString);

  require(GDALDatasetStartTransaction(file, FALSE) == OGRERR_NONE);
  layer.each(0, layer.count, [&](std::size_t index, const Record& record) {
    const Feature feature(OGR_F_Create(OGR_L_GetLayerDefn(written)));
    int field = 0;
    for (const GIntBig count : {index + 1, record.cells})
      OGR_F_SetFieldInteger64(feature, field++, count);
    for (const double number : record.numbers) {
      std::isnan(number) ? OGR_F_SetFieldNull(feature, field++)
                         : OGR_F_SetFieldDouble(feature, field++, number);
    }
    for (const auto& unit : layer.units)
      OGR_F_SetFieldString(feature, field++, unit.second.c_str());
    OGR_F_SetGeometryDirectly(feature, to_shape(record, layer.has_outlines).release());
    require(OGR_L_CreateFeature(written, feature) == OGRERR_NONE);
  });
  require(GDALDatasetCommitTransaction(file) == OGRERR_NONE);
  file.reset();
  require(true);
}

}  // namespace spillpoint::raster
