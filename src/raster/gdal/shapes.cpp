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

/// The rows or features that have no shape.
class Shapeless {
 public:
  void add(const char* kind, std::int64_t number) {
    if (count_++ == 0) first_ = fmt::format("{} {}", kind, number);
  }
  void warn(const std::string& path, std::vector<std::string>& warnings) const {
    if (count_ == 0) return;
    warnings.push_back(fmt::format("{} of {} has no shape, and is left out{}", first_,
                                   printable(path),
                                   count_ > 1 ? fmt::format(", as are {} more", count_ - 1) : ""));
  }

 private:
  std::string first_;
  std::uint64_t count_ = 0;
};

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

bool read_table(const std::string& path, const TakeShape& take, Shapeless& shapeless) {
  const auto bytes = [read_at = open_bytes(path, path),
                      offset = std::uint64_t{0}](std::span<char> buffer) mutable {
    const std::size_t count = read_at(offset, buffer);
    offset += count;
    return count;
  };
  return table::read_shape_rows(path, bytes, [&](std::uint64_t line, const std::string& wkt) {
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
  });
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

bool is_named_as_table(const std::string& path) {
  return table::is_one_of(table::extension_of(path), {".csv", ".tsv"});
}

std::optional<std::vector<std::string>> GdalRaster::each_shape(const std::string& path,
                                                               double straight,
                                                               const TakeShape& take) {
  Shapeless shapeless;
  if (is_plain_table(path) && read_table(path, take, shapeless)) {
    shapeless.warn(path, description_.warnings);
    return files_behind(std::vector{path});
  }
  constexpr std::array<const char*, 3> csv_columns = {"X_POSSIBLE_NAMES=x,easting",
                                                      "Y_POSSIBLE_NAMES=y,northing", nullptr};
  const Dataset file(
      GDALOpenEx(path.c_str(), GDAL_OF_VECTOR, nullptr, csv_columns.data(), nullptr));
  ignore_failures();
  if (!file) return std::nullopt;
  std::vector<OGRLayerH> layers = layers_of(file);
  std::erase_if(layers, [](OGRLayerH layer) { return OGR_L_GetGeomType(layer) == wkbNone; });
  for (OGRLayerH layer : layers) read_layer(layer, path, *this, straight, take, shapeless);
  shapeless.warn(path, description_.warnings);
  return layers.empty() ? std::nullopt : std::optional(files_behind(file));
}

}  // namespace spillpoint::raster
