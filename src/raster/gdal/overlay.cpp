// What other files put on a raster's grid: a second raster, or the cells that shapes touch.
#include <gdal_alg.h>
#include <ogr_spatialref.h>
#include <ogrsf_frmts.h>
#include <array>
#include <cmath>
#include <memory>
#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

std::string describe_grid(GDALDataset& dataset) {
  std::string text =
      fmt::format("{} × {} cells", dataset.GetRasterXSize(), dataset.GetRasterYSize());
  if (std::array<double, 6> transform{}; dataset.GetGeoTransform(transform.data()) == CE_None) {
    text += fmt::format(" of {} × {} from ({}, {})", transform[1], transform[5], transform[0],
                        transform[3]);
  }
  const OGRSpatialReference* crs = dataset.GetSpatialRef();
  return crs == nullptr ? text : text + " in " + crs->GetName();
}

/// `convert` makes a value of the overlay from a cell's stored value and the raster's units.
template <typename T, typename Convert>
Overlay<T> open_overlay(GDALDataset& heights, const std::string& path, const std::string& subject,
                        Convert convert) {
  const auto file = std::make_shared<GdalRaster>(path, path, Reading{.band = 1});
  GDALDataset& place = file->place();
  if (place.GetRasterXSize() != heights.GetRasterXSize() ||
      place.GetRasterYSize() != heights.GetRasterYSize() || !same_place(heights, place) ||
      !same_crs(heights, place.GetSpatialRef())) {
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

using TakeShape = std::function<void(std::unique_ptr<OGRGeometry>)>;

/// Moves a shape to the terrain's CRS. A straight line in one CRS is a curve in another, so a shape
/// that spans more than `straight` cells first gets more corners. Returns null if that fails.
std::unique_ptr<OGRGeometry> moved(const OGRGeometry& given, OGRCoordinateTransformation& move,
                                   const Placement& place, double straight) {
  std::unique_ptr<OGRGeometry> shape(given.getLinearGeometry());
  if (shape->transform(&move) != OGRERR_NONE) return nullptr;
  OGREnvelope box;
  shape->getEnvelope(&box);
  const auto [left, top] = place(box.MinX, box.MinY);
  const auto [right, bottom] = place(box.MaxX, box.MaxY);
  if (std::hypot(right - left, bottom - top) <= straight) return shape;
  given.getEnvelope(&box);
  shape.reset(given.getLinearGeometry());
  const double pieces = std::min(std::hypot(right - left, bottom - top) / straight, 32.0);
  shape->segmentize(std::max(box.MaxX - box.MinX, box.MaxY - box.MinY) / pieces);
  return shape->transform(&move) == OGRERR_NONE ? std::move(shape) : nullptr;
}

/// Hands `take` every shape, and returns the files; or nothing if this is no vector file. A layer
/// with no CRS is taken to be in the terrain's.
std::optional<std::vector<std::string>> each_shape(const std::string& path,
                                                   const GdalRaster& terrain, double straight,
                                                   const TakeShape& take) {
  constexpr std::array<const char*, 3> csv_columns = {"X_POSSIBLE_NAMES=x,easting",
                                                      "Y_POSSIBLE_NAMES=y,northing", nullptr};
  const GDALDatasetUniquePtr file(
      GDALDataset::Open(path.c_str(), GDAL_OF_VECTOR, nullptr, csv_columns.data()));
  ignore_failures();
  if (!file) return std::nullopt;
  const Placement place(terrain.description().geometry, path);
  const OGRSpatialReference* terrain_crs = terrain.place().GetSpatialRef();
  bool has_shapes = false;
  for (OGRLayer* layer : file->GetLayers()) {
    has_shapes |= layer->GetGeomType() != wkbNone;
    const OGRSpatialReference* own_crs = layer->GetSpatialRef();
    std::unique_ptr<OGRCoordinateTransformation> move;
    if (own_crs != nullptr && terrain_crs != nullptr && own_crs->IsLocal() == 0 &&
        !STARTS_WITH_CI(own_crs->GetName(), "Undefined") && !same_crs(terrain.place(), own_crs)) {
      move.reset(OGRCreateCoordinateTransformation(own_crs, terrain_crs));
      check(move != nullptr, path, "cannot move it to the terrain's CRS");
    }
    for (const auto& feature : *layer) {
      const OGRGeometry* given = feature->GetGeometryRef();
      if (given == nullptr || given->IsEmpty() != 0) continue;
      auto shape = move ? moved(*given, *move, place, straight)
                        : std::unique_ptr<OGRGeometry>(given->getLinearGeometry());
      if (!shape)
        fail(path, fmt::format("cannot move feature {} from {} to the terrain's CRS",
                               feature->GetFID(), layer->GetSpatialRef()->GetName()));
      take(std::move(shape));
    }
    check(true, path, "cannot read it");
  }
  return has_shapes ? std::optional(files_behind(*file)) : std::nullopt;
}

/// Takes a shape apart into points, lines and polygons on the grid.
class Gatherer final : public OGRDefaultConstGeometryVisitor {
 public:
  explicit Gatherer(const Placement& place) : place_(place) {}

  using OGRDefaultConstGeometryVisitor::visit;
  void visit(const OGRPoint* point) override {
    if (point->IsEmpty() == 0) shapes.points.push_back(on_grid(point->getX(), point->getY()));
  }
  void visit(const OGRLineString* line) override { shapes.lines.push_back(on_grid(*line)); }
  void visit(const OGRPolygon* polygon) override {
    auto& rings = shapes.polygons.emplace_back();
    for (const OGRLinearRing* ring : *polygon) rings.push_back(on_grid(*ring));
  }

  terrain::Shapes shapes;

 private:
  [[nodiscard]] GridPoint on_grid(double x, double y) const {
    const auto [column, row] = place_(x, y);
    return {row - 0.5, column - 0.5};
  }
  [[nodiscard]] GridLine on_grid(const OGRSimpleCurve& curve) const {
    GridLine line(curve.getNumPoints());
    for (int i = 0; i < curve.getNumPoints(); ++i) line[i] = on_grid(curve.getX(i), curve.getY(i));
    return line;
  }

  Placement place_;
};

using Shapes = std::vector<std::unique_ptr<OGRGeometry>>;

Mask rasterise(const Shapes& shapes, Placement place, const Window& band, const std::string& path) {
  place.top = band.top;
  std::vector<OGRGeometryH> near;
  for (const auto& shape : shapes) {
    OGREnvelope box;
    shape->getEnvelope(&box);
    const auto [first, last] =
        std::minmax({place(box.MinX, box.MinY)[1], place(box.MinX, box.MaxY)[1],
                     place(box.MaxX, box.MinY)[1], place(box.MaxX, box.MaxY)[1]});
    if (last >= -1 && first <= band.rows + 1) near.push_back(OGRGeometry::ToHandle(shape.get()));
  }
  Mask sinks(band.cells());
  if (near.empty()) return sinks;
  const GDALDatasetUniquePtr grid = wrap_cells(sinks.data(), static_cast<int>(band.columns),
                                               static_cast<int>(band.rows), GDT_Byte);
  const std::vector<double> ones(near.size(), 1);
  const int first_band = 1;
  // GDAL would choose its method and its chunks by the size of its cache, and they round
  // differently.
  const std::string chunk = fmt::format("CHUNKYSIZE={}", band.rows);
  const std::array<const char*, 4> options = {"ALL_TOUCHED=TRUE", "OPTIM=RASTER", chunk.c_str(),
                                              nullptr};
  const CPLErr status = GDALRasterizeGeometries(
      grid.get(), 1, &first_band, static_cast<int>(near.size()), near.data(), Placement::apply,
      &place, ones.data(), options.data(), nullptr, nullptr);
  grid->FlushCache();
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
  Gatherer gatherer({description_.geometry, path});
  const auto files = each_shape(path, *this, 256, [&](auto shape) { shape->accept(&gatherer); });
  if (!files) return std::nullopt;
  return ShapeFile{std::move(gatherer.shapes), *files};
}

Overlay<std::uint8_t> GdalRaster::open_mask(const std::string& path, const std::string& what) {
  return open_overlay<std::uint8_t>(
      *place_, path, "the " + what + " are",
      [](terrain::Value value, const terrain::Units&) { return value < 0 || value > 0; });
}

Overlay<double> GdalRaster::open_runoff(const std::string& path) {
  return open_overlay<double>(*place_, path, "the rain is",
                              [](terrain::Value value, const terrain::Units& units) {
                                return static_cast<double>(value) * units.scale + units.offset;
                              });
}

}  // namespace spillpoint::raster
