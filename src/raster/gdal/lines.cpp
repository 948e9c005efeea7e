// Lines with heights, such as GPX tracks, as profiles; and distances on the ellipsoid, by PROJ.
#include <geodesic.h>
#include <ogrsf_frmts.h>

#include <cmath>

#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

double geodesic(Corner from, Corner to, double radius, double flattening) {
  geod_geodesic earth{};
  geod_init(&earth, radius, flattening);
  double metres = 0;
  geod_inverse(&earth, from[1], from[0], to[1], to[0], &metres, nullptr, nullptr);
  return metres;
}

/// Sets the distances along a line, in metres if its CRS is geographic, and otherwise in the CRS's
/// unit.
void measure_line(Line& line, const OGRSpatialReference* crs, const Unproject& unproject) {
  line.is_geographic = crs != nullptr && crs->IsGeographic() != 0;
  const double metres = crs == nullptr || line.is_geographic ? 1 : crs->GetLinearUnits();
  line.unit = crs == nullptr ? "" : terrain::unit_of_length(metres).value_or("");
  std::vector<Corner> degrees = line.places;
  if (unproject) unproject(degrees);
  std::vector<double> on_ground = {0};
  line.distances = {0};
  for (std::size_t i = 1; i < line.places.size(); ++i) {
    const auto [x, y] = line.places[i - 1];
    line.distances.push_back(line.distances.back() +
                             std::hypot(line.places[i][0] - x, line.places[i][1] - y));
    if (crs == nullptr || (!line.is_geographic && !unproject)) continue;
    const double inverse = crs->GetInvFlattening();
    on_ground.push_back(on_ground.back() + geodesic(degrees[i - 1], degrees[i], crs->GetSemiMajor(),
                                                    inverse == 0 ? 0 : 1 / inverse) /
                                               metres);
  }
  // As for a raster, a map that is true to 1% keeps its own figures.
  if (line.is_geographic ||
      (unproject && std::abs(on_ground.back() / line.distances.back() - 1) > 0.01))
    line.distances = on_ground;
}

std::string name_of(const OGRFeature& feature) {
  const int field = feature.GetFieldIndex("name");
  return field < 0 ? "" : feature.GetFieldAsString(field);
}

/// The driver's own tracks give a point with no height the height 0, so the points are read
/// instead.
void read_gpx(GDALDataset& file, std::vector<Line>& lines) {
  for (const std::string kind : {"track", "route"}) {
    const std::size_t first = lines.size();
    for (const auto& feature : *file.GetLayerByName((kind + "s").c_str()))
      lines.push_back({.name = name_of(*feature)});
    OGRLayer& points = *file.GetLayerByName((kind + "_points").c_str());
    for (const auto& feature : points) {
      const OGRGeometry* shape = feature->GetGeometryRef();
      if (shape == nullptr) continue;
      Line& line = lines.at(first + feature->GetFieldAsInteger((kind + "_fid").c_str()));
      const int height = feature->GetFieldIndex("ele");
      line.places.push_back({shape->toPoint()->getX(), shape->toPoint()->getY()});
      line.heights.push_back(
          feature->IsFieldSetAndNotNull(height) ? feature->GetFieldAsDouble(height) : NAN);
      line.height_unit = "m";
    }
    for (Line& line : std::span(lines).subspan(first))
      measure_line(line, points.GetSpatialRef(), {});
  }
}

/// Adds each part of a shape that is a line. Returns false if one has no heights.
bool add_lines(const OGRGeometry* shape, const std::string& name, std::vector<Line>& lines) {
  if (shape == nullptr || shape->IsEmpty() != 0) return true;
  if (OGR_GT_IsSubClassOf(shape->getGeometryType(), wkbGeometryCollection) != 0) {
    bool has_heights = true;
    for (const OGRGeometry* part : *shape->toGeometryCollection())
      has_heights &= add_lines(part, name, lines);
    return has_heights;
  }
  if (OGR_GT_IsCurve(shape->getGeometryType()) == 0) return true;
  const std::unique_ptr<OGRLineString> points(shape->toCurve()->CurveToLine());
  Line& line = lines.emplace_back(Line{.name = name});
  for (const OGRPoint& point : *points) {
    line.places.push_back({point.getX(), point.getY()});
    line.heights.push_back(point.getZ());
  }
  return shape->Is3D() != 0;
}

}  // namespace

double metres_between(Corner from, Corner to) {
  return geodesic(from, to, SRS_WGS84_SEMIMAJOR, 1 / SRS_WGS84_INVFLATTENING);
}

bool holds_shapes(const std::string& path) {
  start_gdal();
  const auto opens_as = [&](unsigned kind) {
    return GDALDatasetUniquePtr(GDALDataset::Open(path.c_str(), kind));
  };
  bool has_shapes = false;
  if (GDALIdentifyDriverEx(path.c_str(), GDAL_OF_VECTOR, nullptr, nullptr) != nullptr &&
      !opens_as(GDAL_OF_RASTER)) {
    if (const GDALDatasetUniquePtr file = opens_as(GDAL_OF_VECTOR)) {
      for (OGRLayer* layer : file->GetLayers()) has_shapes |= layer->GetGeomType() != wkbNone;
    }
  }
  ignore_failures();
  return has_shapes;
}

Lines read_lines(const std::string& path, const std::string& name) {
  start_gdal();
  const GDALDatasetUniquePtr file(
      GDALDataset::Open(path.c_str(), GDAL_OF_VECTOR | GDAL_OF_VERBOSE_ERROR));
  if (file) ignore_failures();
  check(file != nullptr, name, "cannot open it");
  std::vector<Line> lines;
  const bool is_gpx = EQUAL(file->GetDriverName(), "GPX");
  if (is_gpx) read_gpx(*file, lines);
  for (int i = 0; !is_gpx && i < file->GetLayerCount(); ++i) {
    OGRLayer& layer = *file->GetLayer(i);
    const OGRSpatialReference* crs = layer.GetSpatialRef();
    if (crs != nullptr && STARTS_WITH_CI(crs->GetName(), "Undefined")) crs = nullptr;
    const Unproject unproject =
        crs != nullptr && crs->IsProjected() != 0 ? unprojection(*crs) : Unproject();
    const std::size_t first = lines.size();
    for (const auto& feature : layer) {
      if (!add_lines(feature->GetGeometryRef(), name_of(*feature), lines))
        throw failure("{}: feature {} is a line with no heights; a profile needs 3-D lines", name,
                      feature->GetFID());
    }
    for (Line& line : std::span(lines).subspan(first)) {
      measure_line(line, crs, unproject);
      if (crs != nullptr && crs->IsVertical() != 0)
        line.height_unit =
            terrain::unit_of_length(crs->GetTargetLinearUnits("VERT_CS")).value_or("");
    }
  }
  check(true, name, "cannot read it");
  std::erase_if(lines, [](const Line& line) { return line.places.empty(); });
  if (lines.empty())
    throw failure("{}: it holds no line or track; points and polygons are no profile", name);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!std::isfinite(lines[i].distances.back()))
      throw failure("{}: line {} has a point that lies outside its CRS", name, i + 1);
  }
  return {std::move(lines), files_behind(*file)};
}

}  // namespace spillpoint::raster
