// Pools and cuts as a GeoPackage.
#include <ogrsf_frmts.h>

#include <cmath>

#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

template <typename Curve>
Curve* to_curve(const std::vector<Corner>& corners) {
  auto* curve = new Curve();
  curve->setNumPoints(static_cast<int>(corners.size()));
  for (int i = 0; const auto [x, y] : corners) curve->setPoint(i++, x, y);
  return curve;
}

OGRGeometry* to_geometry(const Record& record, bool is_outline) {
  if (!is_outline) return to_curve<OGRLineString>(record.shape[0][0]);
  auto* outline = new OGRMultiPolygon();
  for (const auto& rings : record.shape) {
    auto* polygon = new OGRPolygon();
    for (const auto& ring : rings) polygon->addRingDirectly(to_curve<OGRLinearRing>(ring));
    outline->addGeometryDirectly(polygon);
  }
  return outline;
}

}  // namespace

std::optional<int> GdalRaster::epsg_code(const std::string& name) const {
  if (place_->GetSpatialRef() == nullptr) return std::nullopt;
  OGRSpatialReference crs = *place_->GetSpatialRef();
  crs.DemoteTo2D(nullptr);
  // OGC:CRS84, GeoJSON's own CRS, is EPSG:4326 with its axes the other way round.
  OGRSpatialReference wgs84;
  wgs84.SetWellKnownGeogCS("WGS84");
  constexpr std::array<const char*, 2> any_order = {"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES",
                                                    nullptr};
  if (crs.IsSame(&wgs84, any_order.data()) != 0) return 4326;
  if (OGRSpatialReference* match = crs.FindBestMatch()) {
    crs = *match;
    match->Release();
  }
  ignore_failures();
  const char* authority = crs.GetAuthorityName(nullptr);
  if (authority != nullptr && EQUAL(authority, "EPSG"))
    return std::stoi(crs.GetAuthorityCode(nullptr));
  throw failure("{}: GeoJSON cannot hold this CRS, which has no EPSG code; name a .gpkg file",
                name);
}

void GdalRaster::write_geopackage(const Layer& layer, const Destination& destination) {
  const auto require = [&](bool succeeded) {
    check(succeeded, destination.name, "cannot write it");
  };
  std::optional<OGRSpatialReference> crs;
  if (place_->GetSpatialRef() != nullptr) crs = *place_->GetSpatialRef();
  GDALDriver* driver = named_driver("GPKG");
  require(driver != nullptr);
  GDALDatasetUniquePtr file(
      driver->Create(destination.path.c_str(), 0, 0, 0, GDT_Unknown, nullptr));
  require(file != nullptr);
  // GDAL 3.6 builds its index a row at a time, which takes longer than all the rest.
  CPLStringList options;
  options.SetNameValue("SPATIAL_INDEX", layer.count <= 100'000 ? "YES" : "NO");
  OGRLayer* written =
      file->CreateLayer(layer.name.c_str(), crs ? &*crs : nullptr,
                        layer.has_outlines ? wkbMultiPolygon : wkbLineString, options.List());
  require(written != nullptr);
  const auto add_field = [&](const std::string& name, OGRFieldType type) {
    OGRFieldDefn field(name.c_str(), type);
    require(written->CreateField(&field) == OGRERR_NONE);
  };
  add_field("id", OFTInteger64);
  add_field("cells", OFTInteger64);
  for (const auto& [name, kind] : layer.numbers)
    add_field(name, kind == Column::Kind::id ? OFTInteger64 : OFTReal);
  for (const auto& unit : layer.units) add_field(unit.first, OFTString);

  require(file->StartTransaction() == OGRERR_NONE);
  for (std::size_t index = 0; index < layer.count; ++index) {
    const Record record = layer.record(index);
    OGRFeature feature(written->GetLayerDefn());
    int field = 0;
    for (const GIntBig count : {index + 1, record.cells}) feature.SetField(field++, count);
    for (const double number : record.numbers)
      std::isnan(number) ? feature.SetFieldNull(field++) : feature.SetField(field++, number);
    for (const auto& unit : layer.units) feature.SetField(field++, unit.second.c_str());
    feature.SetGeometryDirectly(to_geometry(record, layer.has_outlines));
    require(written->CreateFeature(&feature) == OGRERR_NONE);
  }
  require(file->CommitTransaction() == OGRERR_NONE);
  file.reset();
  require(true);
}

}  // namespace spillpoint::raster
