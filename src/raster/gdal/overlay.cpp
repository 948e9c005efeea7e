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
Overlay<T> open_overlay(GDALDataset& heights, const std::string& path, const char* subject,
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

using Shapes = std::vector<std::unique_ptr<OGRGeometry>>;

/// A layer with no CRS is taken to be in the terrain's.
void read_shapes(OGRLayer& layer, GDALDataset& place, const std::string& path, Shapes& shapes) {
  const OGRSpatialReference* terrain_crs = place.GetSpatialRef();
  const OGRSpatialReference* own_crs = layer.GetSpatialRef();
  std::unique_ptr<OGRCoordinateTransformation> move;
  if (own_crs != nullptr && terrain_crs != nullptr && own_crs->IsLocal() == 0 &&
      !STARTS_WITH_CI(own_crs->GetName(), "Undefined") && !same_crs(place, own_crs)) {
    move.reset(OGRCreateCoordinateTransformation(own_crs, terrain_crs));
    check(move != nullptr, path, "cannot move it to the terrain's CRS");
  }
  for (const auto& feature : layer) {
    const OGRGeometry* shape = feature->GetGeometryRef();
    if (shape == nullptr || shape->IsEmpty() != 0) continue;
    shapes.emplace_back(shape->getLinearGeometry());
    if (!move) continue;
    // A straight line in one CRS is a curve in another.
    OGREnvelope box;
    shape->getEnvelope(&box);
    const double span = std::max(box.MaxX - box.MinX, box.MaxY - box.MinY);
    if (span > 0) shapes.back()->segmentize(span / 32);
    check(shapes.back()->transform(move.get()) == OGRERR_NONE, path,
          fmt::format("cannot move feature {} from {} to the terrain's CRS", feature->GetFID(),
                      own_crs->GetName()));
  }
  check(true, path, "cannot read it");
}

/// From the CRS to a band of the grid's rows.
struct Placement {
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

/// Returns nothing if this is no vector file.
std::optional<Sinks> open_vector_sinks(GDALDataset& heights, const Geometry& geometry,
                                       const std::string& path) {
  constexpr std::array<const char*, 3> csv_columns = {"X_POSSIBLE_NAMES=x,easting",
                                                      "Y_POSSIBLE_NAMES=y,northing", nullptr};
  const GDALDatasetUniquePtr file(
      GDALDataset::Open(path.c_str(), GDAL_OF_VECTOR, nullptr, csv_columns.data()));
  ignore_failures();
  if (!file) return std::nullopt;
  const auto shapes = std::make_shared<Shapes>();
  bool has_shapes = false;
  for (OGRLayer* layer : file->GetLayers()) {
    has_shapes |= layer->GetGeomType() != wkbNone;
    read_shapes(*layer, heights, path, *shapes);
  }
  if (!has_shapes) return std::nullopt;

  std::array<double, 6> transform = geometry.transform;
  Placement place;
  check(GDALInvGeoTransform(transform.data(), place.to_grid.data()) != 0, path,
        "the terrain's cells have no size");
  const std::size_t columns = heights.GetRasterXSize();
  const Extent piece = {std::max<std::size_t>((1 << 21) / columns, 1), columns};
  return Sinks{files_behind(*file), piece, 2 * piece.cells(),
               [=](const Window& band) { return rasterise(*shapes, place, band, path); }};
}

}  // namespace

Sinks GdalRaster::open_sinks(const std::string& path) {
  std::optional<Sinks> sinks = open_vector_sinks(*place_, description_.geometry, path);
  if (sinks) return std::move(*sinks);
  return open_overlay<std::uint8_t>(
      *place_, path, "the sinks are",
      [](terrain::Value value, const terrain::Units&) { return value < 0 || value > 0; });
}

Overlay<double> GdalRaster::open_runoff(const std::string& path) {
  return open_overlay<double>(*place_, path, "the rain is",
                              [](terrain::Value value, const terrain::Units& units) {
                                return static_cast<double>(value) * units.scale + units.offset;
                              });
}

}  // namespace spillpoint::raster
