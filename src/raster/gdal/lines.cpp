// Lines with heights, such as GPX tracks, as profiles; and distances on the ellipsoid, by PROJ.
#include <dlfcn.h>
#include <geodesic.h>

#include <cmath>

#include "raster/gdal/module.hpp"
#include "table/text.hpp"

namespace spillpoint::raster {
namespace {

/// Finds a function of the PROJ that GDAL has loaded. The one in rasterio's wheel renames them all.
template <typename Function>
Function* from_proj(const std::string& name) {
  for (const std::string prefix : {"", "internal_"}) {
    if (void* found = dlsym(RTLD_DEFAULT, (prefix + name).c_str()))
      return reinterpret_cast<Function*>(found);
  }
  throw failure("distances on the earth need PROJ's {}, which the GDAL in use lacks", name);
}

double geodesic(Corner from, Corner to, double radius, double flattening) {
  static const auto set_up = from_proj<decltype(geod_init)>("geod_init");
  static const auto measure = from_proj<decltype(geod_inverse)>("geod_inverse");
  geod_geodesic earth{};
  set_up(&earth, radius, flattening);
  double metres = 0;
  measure(&earth, from[1], from[0], to[1], to[0], &metres, nullptr, nullptr);
  return metres;
}

/// Sets the distances along a line, in metres if its CRS is geographic, and otherwise in the CRS's
/// unit.
void measure_line(Line& line, OGRSpatialReferenceH crs, const Unproject& unproject) {
  line.is_geographic = crs != nullptr && OSRIsGeographic(crs) != 0;
  const double metres = crs == nullptr || line.is_geographic ? 1 : OSRGetLinearUnits(crs, nullptr);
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
    const double inverse = OSRGetInvFlattening(crs, nullptr);
    on_ground.push_back(on_ground.back() + geodesic(degrees[i - 1], degrees[i],
                                                    OSRGetSemiMajor(crs, nullptr),
                                                    inverse == 0 ? 0 : 1 / inverse) /
                                               metres);
  }
  // As for a raster, a map that is true to 1% keeps its own figures.
  if (line.is_geographic ||
      (unproject && std::abs(on_ground.back() / line.distances.back() - 1) > 0.01))
    line.distances = on_ground;
}

std::string name_of(OGRFeatureH feature) {
  const int field = OGR_F_GetFieldIndex(feature, "name");
  return field < 0 ? "" : OGR_F_GetFieldAsString(feature, field);
}

/// The driver's own tracks give a point with no height the height 0, so the points are read
/// instead.
void read_gpx(GDALDatasetH file, const std::string& name, std::vector<Line>& lines) {
  for (const std::string kind : {"track", "route"}) {
    const std::size_t first = lines.size();
    each_feature(GDALDatasetGetLayerByName(file, (kind + "s").c_str()),
                 [&](OGRFeatureH feature) { lines.push_back({.name = name_of(feature)}); });
    check(true, name, "cannot read it");
    CPLErrorReset();
    OGRLayerH points = GDALDatasetGetLayerByName(file, (kind + "_points").c_str());
    each_feature(points, [&](OGRFeatureH feature) {
      OGRGeometryH point = OGR_F_GetGeometryRef(feature);
      if (point == nullptr) return;
      const int owner = OGR_F_GetFieldIndex(feature, (kind + "_fid").c_str());
      Line& line = lines.at(first + OGR_F_GetFieldAsInteger(feature, owner));
      const int height = OGR_F_GetFieldIndex(feature, "ele");
      line.places.push_back({OGR_G_GetX(point, 0), OGR_G_GetY(point, 0)});
      line.heights.push_back(OGR_F_IsFieldSetAndNotNull(feature, height) != 0
                                 ? OGR_F_GetFieldAsDouble(feature, height)
                                 : NAN);
      line.height_unit = "m";
    });
    // GDAL reads what it can of a height such as "n/a" or "5,5", and only warns.
    if (const std::string_view doubt = CPLGetLastErrorMsg();
        doubt.find(".ele ") != std::string_view::npos)
      throw failure("{}: a height is not a number: {}", name, doubt);
    for (Line& line : std::span(lines).subspan(first))
      measure_line(line, OGR_L_GetSpatialRef(points), {});
  }
}

/// Adds each part of a shape that is a line. Returns false if one has no heights.
bool add_lines(OGRGeometryH shape, const std::string& name, std::vector<Line>& lines) {
  if (shape == nullptr || OGR_G_IsEmpty(shape) != 0) return true;
  if (OGR_GT_IsSubClassOf(OGR_G_GetGeometryType(shape), wkbGeometryCollection) != 0) {
    bool has_heights = true;
    for (OGRGeometryH part : parts_of(shape)) has_heights &= add_lines(part, name, lines);
    return has_heights;
  }
  if (OGR_GT_IsCurve(OGR_G_GetGeometryType(shape)) == 0) return true;
  const Shape points = straightened(shape);
  Line& line = lines.emplace_back(Line{.name = name});
  for (int i = 0; i < OGR_G_GetPointCount(points); ++i) {
    line.places.push_back({OGR_G_GetX(points, i), OGR_G_GetY(points, i)});
    line.heights.push_back(OGR_G_GetZ(points, i));
  }
  return OGR_G_Is3D(shape) != 0;
}

}  // namespace

double metres_between(Corner from, Corner to) {
  return geodesic(from, to, SRS_WGS84_SEMIMAJOR, 1 / SRS_WGS84_INVFLATTENING);
}

bool holds_shapes(const std::string& path) {
  start_gdal();
  bool has_shapes = false;
  if (GDALIdentifyDriverEx(path.c_str(), GDAL_OF_VECTOR, nullptr, nullptr) != nullptr &&
      !try_to_open(path, GDAL_OF_RASTER)) {
    if (const Dataset file = try_to_open(path, GDAL_OF_VECTOR)) {
      for (OGRLayerH layer : layers_of(file)) has_shapes |= OGR_L_GetGeomType(layer) != wkbNone;
    }
  }
  ignore_failures();
  return has_shapes;
}

Lines read_lines(const std::string& path, const std::string& name) {
  start_gdal();
  if (table::extension_of(path) == ".gpx") require_driver("GPX", name);
  const Dataset file = try_to_open(path, GDAL_OF_VECTOR | GDAL_OF_VERBOSE_ERROR);
  if (file) ignore_failures();
  check(file != nullptr, name, "cannot open it");
  std::vector<Line> lines;
  const bool is_gpx = is_from(file, "GPX");
  if (is_gpx) read_gpx(file, name, lines);
  Shapeless shapeless;
  for (OGRLayerH layer : is_gpx ? std::vector<OGRLayerH>() : layers_of(file)) {
    OGRSpatialReferenceH crs = OGR_L_GetSpatialRef(layer);
    if (crs != nullptr && STARTS_WITH_CI(OSRGetName(crs), "Undefined")) crs = nullptr;
    const Unproject unproject =
        crs != nullptr && OSRIsProjected(crs) != 0 ? unprojection(crs) : Unproject();
    const std::size_t first = lines.size();
    each_feature(layer, [&](OGRFeatureH feature) {
      OGRGeometryH shape = OGR_F_GetGeometryRef(feature);
      if (OGR_L_GetGeomType(layer) != wkbNone && (shape == nullptr || OGR_G_IsEmpty(shape) != 0))
        shapeless.add("feature", OGR_F_GetFID(feature));
      if (!add_lines(shape, name_of(feature), lines))
        throw failure("{}: feature {} is a line with no heights; a profile needs 3-D lines", name,
                      OGR_F_GetFID(feature));
    });
    for (Line& line : std::span(lines).subspan(first)) {
      measure_line(line, crs, unproject);
      if (crs != nullptr && OSRIsVertical(crs) != 0)
        line.height_unit =
            terrain::unit_of_length(OSRGetTargetLinearUnits(crs, "VERT_CS", nullptr)).value_or("");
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
  std::vector<std::string> warnings;
  shapeless.warn(name, warnings);
  // GDAL gives 0 for a height that a file leaves out, and so does KML that is clamped to the
  // ground.
  const auto flat = std::ranges::find_if(lines, [](const Line& line) {
    return std::ranges::all_of(line.heights, [](double height) { return height == 0; });
  });
  if (flat != lines.end())
    warnings.push_back(fmt::format("all the heights of line {} are 0, so it may have none",
                                   flat - lines.begin() + 1));
  return {std::move(lines), files_behind(file), std::move(warnings)};
}

}  // namespace spillpoint::raster
