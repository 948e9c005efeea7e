// What other files put on a raster's grid: a second raster, or the cells that shapes touch.
#include <gdal_alg.h>
#include <array>
#include <cmath>
#include <memory>
#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

std::string describe_grid(GDALDatasetH dataset) {
  std::string text =
      fmt::format("{} × {} cells", GDALGetRasterXSize(dataset), GDALGetRasterYSize(dataset));
  if (std::array<double, 6> transform{};
      GDALGetGeoTransform(dataset, transform.data()) == CE_None) {
    text += fmt::format(" of {} × {} from ({}, {})", transform[1], transform[5], transform[0],
                        transform[3]);
  }
  OGRSpatialReferenceH crs = GDALGetSpatialRef(dataset);
  return crs == nullptr ? text : text + " in " + OSRGetName(crs);
}

/// `convert` makes a value of the overlay from a cell's stored value and the raster's units.
template <typename T, typename Convert>
Overlay<T> open_overlay(GDALDatasetH heights, const std::string& path, const std::string& subject,
                        Convert convert) {
  const auto file = std::make_shared<GdalRaster>(path, path, Reading{.band = 1});
  GDALDatasetH place = file->place();
  if (GDALGetRasterXSize(place) != GDALGetRasterXSize(heights) ||
      GDALGetRasterYSize(place) != GDALGetRasterYSize(heights) || !same_place(heights, place) ||
      !same_crs(heights, GDALGetSpatialRef(place))) {
    throw failure("{}: {} on another grid: {}, and the terrain has {}; gdalwarp can move it", path,
                  subject, describe_grid(place), describe_grid(heights));
  }
  const auto read = [file, convert](const Window& window) {
    std::vector<T> values(window.cells());
    std::ranges::transform(file->read_values(window), values.begin(), [&](terrain::Value value) {
      return convert(value, file->description().units);
    });
    return values;
  };
  const Description& description = file->description();
  const Extent piece = description.piece();
  return {description.files, piece,
          description.reading_bytes(piece) + (sizeof(terrain::Value) + sizeof(T)) * piece.cells(),
          read, description.height_unit};
}

/// From the CRS to a band of the grid's rows.
struct Placement {
  Placement(const Geometry& geometry, const std::string& path) {
    std::array<double, 6> transform = geometry.transform;
    check(GDALInvGeoTransform(transform.data(), to_grid.data()) != 0, path,
          "the terrain's cells have no size");
  }

  std::array<double, 6> to_grid{};
  std::size_t top = 0;

  [[nodiscard]] Corner operator()(double x, double y) const {
    return {to_grid[0] + x * to_grid[1] + y * to_grid[2],
            to_grid[3] + x * to_grid[4] + y * to_grid[5] - static_cast<double>(top)};
  }

  static int apply(void* self, int, int count, double* x, double* y, double*, int* placed) {
    for (int i = 0; i < count; ++i) {
      const Corner corner = (*static_cast<Placement*>(self))(x[i], y[i]);
      x[i] = corner[0];
      y[i] = corner[1];
      placed[i] = TRUE;
    }
    return TRUE;
  }
};

using TakeShape = std::function<void(Shape)>;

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

/// Hands `take` every shape, and returns the files; or nothing if this is no vector file. A layer
/// with no CRS is taken to be in the terrain's.
std::optional<std::vector<std::string>> each_shape(const std::string& path,
                                                   const GdalRaster& terrain, double straight,
                                                   const TakeShape& take) {
  constexpr std::array<const char*, 3> csv_columns = {"X_POSSIBLE_NAMES=x,easting",
                                                      "Y_POSSIBLE_NAMES=y,northing", nullptr};
  const Dataset file(
      GDALOpenEx(path.c_str(), GDAL_OF_VECTOR, nullptr, csv_columns.data(), nullptr));
  ignore_failures();
  if (!file) return std::nullopt;
  const Placement place(terrain.description().geometry, path);
  OGRSpatialReferenceH terrain_crs = GDALGetSpatialRef(terrain.place());
  bool has_shapes = false;
  for (OGRLayerH layer : layers_of(file)) {
    has_shapes |= OGR_L_GetGeomType(layer) != wkbNone;
    OGRSpatialReferenceH own_crs = OGR_L_GetSpatialRef(layer);
    Transformation move;
    if (own_crs != nullptr && terrain_crs != nullptr && OSRIsLocal(own_crs) == 0 &&
        !STARTS_WITH_CI(OSRGetName(own_crs), "Undefined") && !same_crs(terrain.place(), own_crs)) {
      move.reset(OCTNewCoordinateTransformation(own_crs, terrain_crs));
      check(move != nullptr, path, "cannot move it to the terrain's CRS");
    }
    each_feature(layer, [&](OGRFeatureH feature) {
      OGRGeometryH given = OGR_F_GetGeometryRef(feature);
      if (given == nullptr || OGR_G_IsEmpty(given) != 0) return;
      auto shape = move ? moved(given, move, place, straight) : straightened(given);
      if (!shape)
        fail(path, fmt::format("cannot move feature {} from {} to the terrain's CRS",
                               OGR_F_GetFID(feature), OSRGetName(own_crs)));
      take(std::move(shape));
    });
    check(true, path, "cannot read it");
  }
  return has_shapes ? std::optional(files_behind(file)) : std::nullopt;
}

/// Takes a shape apart into points, lines and polygons on the grid.
void gather(OGRGeometryH shape, const Placement& place, terrain::Shapes& shapes) {
  const auto on_grid = [&](OGRGeometryH points) {
    GridLine line(OGR_G_GetPointCount(points));
    for (int i = 0; GridPoint & point : line) {
      const auto [column, row] = place(OGR_G_GetX(points, i), OGR_G_GetY(points, i));
      point = {row - 0.5, column - 0.5};
      ++i;
    }
    return line;
  };
  const OGRwkbGeometryType type = OGR_GT_Flatten(OGR_G_GetGeometryType(shape));
  if (type == wkbPoint) {
    if (OGR_G_IsEmpty(shape) == 0) shapes.points.push_back(on_grid(shape)[0]);
  } else if (type == wkbLineString) {
    shapes.lines.push_back(on_grid(shape));
  } else if (type == wkbPolygon || type == wkbTriangle) {
    auto& rings = shapes.polygons.emplace_back();
    for (OGRGeometryH ring : parts_of(shape)) rings.push_back(on_grid(ring));
  } else {
    for (OGRGeometryH part : parts_of(shape)) gather(part, place, shapes);
  }
}

using Shapes = std::vector<Shape>;

Mask rasterise(const Shapes& shapes, Placement place, const Window& band, const std::string& path) {
  place.top = band.top;
  std::vector<OGRGeometryH> near;
  for (const auto& shape : shapes) {
    OGREnvelope box;
    OGR_G_GetEnvelope(shape, &box);
    const auto [first, last] =
        std::minmax({place(box.MinX, box.MinY)[1], place(box.MinX, box.MaxY)[1],
                     place(box.MaxX, box.MinY)[1], place(box.MaxX, box.MaxY)[1]});
    if (last >= -1 && first <= band.rows + 1) near.push_back(shape);
  }
  Mask sinks(band.cells());
  if (near.empty()) return sinks;
  const Dataset grid = wrap_cells(sinks.data(), static_cast<int>(band.columns),
                                  static_cast<int>(band.rows), GDT_Byte);
  const std::vector<double> ones(near.size(), 1);
  const int first_band = 1;
  // GDAL would choose its method and its chunks by the size of its cache, and they round
  // differently.
  const std::string chunk = fmt::format("CHUNKYSIZE={}", band.rows);
  const std::array<const char*, 4> options = {"ALL_TOUCHED=TRUE", "OPTIM=RASTER", chunk.c_str(),
                                              nullptr};
  const CPLErr status = GDALRasterizeGeometries(grid, 1, &first_band, static_cast<int>(near.size()),
                                                near.data(), Placement::apply, &place, ones.data(),
                                                options.data(), nullptr, nullptr);
  GDALFlushCache(grid);
  check(status == CE_None, path, "cannot put it on the terrain's grid");
  return sinks;
}

}  // namespace

Sinks GdalRaster::open_sinks(const std::string& path) {
  const auto shapes = std::make_shared<Shapes>();
  const auto files =
      each_shape(path, *this, 1e-3, [&](auto shape) { shapes->push_back(std::move(shape)); });
  if (!files) return open_mask(path, "sinks");
  const Placement place(description_.geometry, path);
  const Extent piece = {std::max<std::size_t>((1 << 21) / description_.columns, 1),
                        description_.columns};
  return {*files, piece, 2 * piece.cells(),
          [=](const Window& band) { return rasterise(*shapes, place, band, path); }};
}

std::optional<ShapeFile> GdalRaster::read_shapes(const std::string& path) {
  const Placement place(description_.geometry, path);
  terrain::Shapes shapes;
  const auto files =
      each_shape(path, *this, 256, [&](auto shape) { gather(shape, place, shapes); });
  if (!files) return std::nullopt;
  return ShapeFile{std::move(shapes), *files};
}

Overlay<std::uint8_t> GdalRaster::open_mask(const std::string& path, const std::string& what) {
  return open_overlay<std::uint8_t>(
      place_, path, "the " + what + " are",
      [](terrain::Value value, const terrain::Units&) { return value < 0 || value > 0; });
}

Overlay<double> GdalRaster::open_runoff(const std::string& path) {
  return open_overlay<double>(place_, path, "the rain is",
                              [](terrain::Value value, const terrain::Units& units) {
                                return static_cast<double>(value) * units.scale + units.offset;
                              });
}

}  // namespace spillpoint::raster
