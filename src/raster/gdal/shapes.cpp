// The shapes of a vector file, in a terrain's CRS. None is left out without an error or a warning.
#include <cmath>

#include "raster/gdal/module.hpp"
#include "table/shape_rows.hpp"

namespace spillpoint::raster {
namespace {

/// Moves a shape to the terrain's CRS. A straight line in one CRS is a curve in another, so a shape
/// that spans more than `straight` cells first gets more corners. Returns null if that fails.
Shape moved(OGRGeometryH given, OGRCoordinateTransformationH move, const Placement& place,
            double straight) {
  Shape shape = straightened(given);
  if (OGR_G_Transform(shape, move) != OGRERR_NONE) return {};
  OGREnvelope box;
  OGR_G_GetEnvelope(shape, &box);
  const auto [left, top] = place(box.MinX, box.MinY);
  const auto [right, bottom] = place(box.MaxX, box.MaxY);
  if (std::hypot(right - left, bottom - top) <= straight) return shape;
  OGR_G_GetEnvelope(given, &box);
  shape = straightened(given);
  const double pieces = std::min(std::hypot(right - left, bottom - top) / straight, 32.0);
  OGR_G_Segmentize(shape, std::max(box.MaxX - box.MinX, box.MaxY - box.MinY) / pieces);
  return OGR_G_Transform(shape, move) == OGRERR_NONE ? std::move(shape) : Shape();
}

void move_east(OGRGeometryH shape, double degrees) {
  for (OGRGeometryH part : parts_of(shape)) move_east(part, degrees);
  for (int i = 0; OGR_G_GetGeometryCount(shape) == 0 && i < OGR_G_GetPointCount(shape); ++i)
    OGR_G_SetPoint_2D(shape, i, OGR_G_GetX(shape, i) + degrees, OGR_G_GetY(shape, i));
}

/// A grid may count its longitudes past 180°, where its shapes count from -180°, or the reverse.
void turn_to_meet(OGRGeometryH shape, const Description& grid) {
  if (OGR_GT_IsSubClassOf(OGR_G_GetGeometryType(shape), wkbGeometryCollection) != 0) {
    for (OGRGeometryH part : parts_of(shape)) turn_to_meet(part, grid);
    return;
  }
  const auto [west, east] =
      std::minmax({grid.geometry.place({0, 0})[0],
                   grid.geometry.place({1.0 * grid.columns, 1.0 * grid.rows})[0]});
  OGREnvelope box;
  OGR_G_GetEnvelope(shape, &box);
  if (box.MaxX < west && box.MinX + 360 <= east) move_east(shape, 360);
  if (box.MinX > east && box.MaxX - 360 >= west) move_east(shape, -360);
}

/// Whether a feature is a text in a CAD drawing. GDAL gives it as a point, which would mark a cell.
bool is_label(OGRFeatureH feature) {
  const int field = OGR_F_GetFieldIndex(feature, "SubClasses");
  const std::string_view kinds = field < 0 ? "" : OGR_F_GetFieldAsString(feature, field);
  return kinds.starts_with("AcDb") && kinds.find("Text") != std::string_view::npos;
}

/// A CSV with a side file for its CRS or its types was written by a GIS, and is left to GDAL.
bool is_plain_table(const std::string& path) {
  const auto is_file = [](const std::string& name) {
    VSIStatBufL status{};
    return VSIStatL(name.c_str(), &status) == 0 && !VSI_ISDIR(status.st_mode);
  };
  const auto has_side_file = [&](const char* extension) {
    return is_file(std::filesystem::path(path).replace_extension(extension));
  };
  return is_named_as_table(path) && is_file(path) && !has_side_file(".prj") &&
         !has_side_file(".csvt");
}

bool read_table(const std::string& path, const TakeShape& take, Shapeless& shapeless,
                std::vector<std::string>& warnings) {
  const auto take_row = [&](std::uint64_t line, const std::string& wkt) {
    if (wkt.empty()) return shapeless.add("line", static_cast<std::int64_t>(line));
    char* rest = const_cast<char*>(wkt.c_str());
    OGRGeometryH parsed = nullptr;
    const OGRErr status = OGR_G_CreateFromWkt(&rest, nullptr, &parsed);
    const Shape shape(parsed);
    ignore_failures();
    if (status != OGRERR_NONE || !table::trimmed(rest).empty()) {
      throw failure(
          "{}: line {}: {} is not a shape in WKT, such as \"LINESTRING (0 0, 5 2)\" with its "
          "quotes",
          path, line, in_quotes(table::to_utf8(wkt)));
    }
    take(straightened(shape));
  };
  return table::read_shape_rows(path, bytes_in_order(path, path), take_row, warnings);
}

/// A layer with no CRS is taken to be in the terrain's.
void read_layer(OGRLayerH layer, const std::string& path, const GdalRaster& terrain,
                double straight, const TakeShape& take, Shapeless& shapeless) {
  const Placement place(terrain.description().geometry, path);
  OGRSpatialReferenceH terrain_crs = GDALGetSpatialRef(terrain.place());
  OGRSpatialReferenceH own_crs = OGR_L_GetSpatialRef(layer);
  Transformation move;
  if (own_crs != nullptr && terrain_crs != nullptr && OSRIsLocal(own_crs) == 0 &&
      !STARTS_WITH_CI(OSRGetName(own_crs), "Undefined") && !same_crs(terrain.place(), own_crs)) {
    move.reset(OCTNewCoordinateTransformation(own_crs, terrain_crs));
    check(move != nullptr, path, "cannot move it to the terrain's CRS");
  }
  each_feature(layer, [&](OGRFeatureH feature) {
    if (is_label(feature)) return;
    OGRGeometryH given = OGR_F_GetGeometryRef(feature);
    if (given == nullptr || OGR_G_IsEmpty(given) != 0)
      return shapeless.add("feature", OGR_F_GetFID(feature));
    auto shape = move ? moved(given, move, place, straight) : straightened(given);
    if (!shape)
      fail(path, fmt::format("cannot move feature {} from {} to the terrain's CRS",
                             OGR_F_GetFID(feature), OSRGetName(own_crs)));
    take(std::move(shape));
  });
  check(true, path, "cannot read it");
}

}  // namespace

Placement::Placement(const Geometry& geometry, const std::string& path) {
  std::array<double, 6> transform = geometry.transform;
  check(GDALInvGeoTransform(transform.data(), to_grid.data()) != 0, path,
        "the terrain's cells have no size");
}

void Shapeless::add(const char* kind, std::int64_t number) {
  if (count_++ == 0) first_ = fmt::format("{} {}", kind, number);
}

void Shapeless::warn(const std::string& name, std::vector<std::string>& warnings) const {
  if (count_ == 0) return;
  warnings.push_back(fmt::format("{} of {} has no shape, and is left out{}", first_,
                                 printable(name),
                                 count_ > 1 ? fmt::format(", as are {} more", count_ - 1) : ""));
}

bool is_named_as_table(const std::string& path) {
  const std::string name = table::lower_case(path);
  return std::ranges::any_of(std::array{".csv", ".tsv", ".csv.gz", ".tsv.gz"},
                             [&](const char* ending) { return name.ends_with(ending); });
}

std::optional<std::vector<std::string>> GdalRaster::each_shape(const std::string& path,
                                                               double straight,
                                                               const TakeShape& take) {
  OGRSpatialReferenceH crs = GDALGetSpatialRef(place_);
  const bool is_in_degrees = crs != nullptr && OSRIsGeographic(crs) != 0;
  const TakeShape place_and_take = [&](Shape shape) {
    // GDAL draws only plain polygons on a grid, and no surface of triangles.
    if (const OGRwkbGeometryType type = OGR_GT_Flatten(OGR_G_GetGeometryType(shape));
        type == wkbTriangle || type == wkbTIN || type == wkbPolyhedralSurface)
      shape.reset(OGR_G_ForceTo(shape.release(), wkbMultiPolygon, nullptr));
    if (is_in_degrees) turn_to_meet(shape, description_);
    take(std::move(shape));
  };
  Shapeless shapeless;
  if (is_plain_table(path) && read_table(path, place_and_take, shapeless, later_warnings_)) {
    shapeless.warn(path, later_warnings_);
    return files_behind(std::vector{path});
  }
  constexpr std::array<const char*, 3> csv_columns = {"X_POSSIBLE_NAMES=x,easting",
                                                      "Y_POSSIBLE_NAMES=y,northing", nullptr};
  const Dataset file(
      GDALOpenEx(path.c_str(), GDAL_OF_VECTOR, nullptr, csv_columns.data(), nullptr));
  // A driver that knew the file and then failed can tell why, as when a shapefile lacks its .shx.
  if (!file && has_failed() &&
      GDALIdentifyDriverEx(path.c_str(), GDAL_OF_RASTER, nullptr, nullptr) == nullptr)
    fail(path, "cannot open it");
  ignore_failures();
  if (!file) return std::nullopt;
  std::vector<OGRLayerH> layers = layers_of(file);
  std::erase_if(layers, [](OGRLayerH layer) { return OGR_L_GetGeomType(layer) == wkbNone; });
  for (OGRLayerH layer : layers)
    read_layer(layer, path, *this, straight, place_and_take, shapeless);
  shapeless.warn(path, later_warnings_);
  return layers.empty() ? std::nullopt : std::optional(files_behind(file));
}

}  // namespace spillpoint::raster
