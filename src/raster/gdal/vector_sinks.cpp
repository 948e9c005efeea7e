// Further outlets, from the cells that points, lines and polygons touch.
#include <gdal_alg.h>
#include <ogrsf_frmts.h>

#include <array>
#include <memory>

#include "files/errors.hpp"
#include "raster/gdal/parts.hpp"
#include "raster/gdal/session.hpp"

namespace spillpoint::raster {
namespace {

using Shapes = std::vector<std::unique_ptr<OGRGeometry>>;

/// A layer with no CRS is taken to be in the terrain's.
void read_shapes(OGRLayer& layer, const OGRSpatialReference* terrain_crs, const std::string& path,
                 Shapes& shapes) {
  const OGRSpatialReference* own_crs = layer.GetSpatialRef();
  std::unique_ptr<OGRCoordinateTransformation> move;
  if (own_crs != nullptr && terrain_crs != nullptr && own_crs->IsLocal() == 0 &&
      !STARTS_WITH_CI(own_crs->GetName(), "Undefined") && !same_crs(own_crs, terrain_crs)) {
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

}  // namespace

std::optional<Sinks> read_vector_sinks(GDALDataset& terrain, const Geometry& geometry,
                                       const std::string& path) {
  constexpr std::array<const char*, 3> csv_columns = {"X_POSSIBLE_NAMES=x,easting",
                                                      "Y_POSSIBLE_NAMES=y,northing", nullptr};
  const GDALDatasetUniquePtr file(
      GDALDataset::Open(path.c_str(), GDAL_OF_VECTOR, nullptr, csv_columns.data()));
  forgive();
  if (!file) return std::nullopt;
  Shapes shapes;
  bool has_shapes = false;
  for (OGRLayer* layer : file->GetLayers()) {
    has_shapes |= layer->GetGeomType() != wkbNone;
    read_shapes(*layer, terrain.GetSpatialRef(), path, shapes);
  }
  if (!has_shapes) return std::nullopt;

  const int columns = terrain.GetRasterXSize();
  const int rows = terrain.GetRasterYSize();
  Sinks sinks = {Mask(std::size_t{1} * rows * columns), files_of(*file)};
  const GDALDatasetUniquePtr grid = wrap_cells(sinks.cells.data(), columns, rows, GDT_Byte);
  std::array<double, 6> transform = geometry.transform;
  grid->SetGeoTransform(transform.data());
  std::vector<OGRGeometryH> handles;
  for (const auto& shape : shapes) handles.push_back(OGRGeometry::ToHandle(shape.get()));
  const std::vector<double> ones(shapes.size(), 1);
  const int band = 1;
  constexpr std::array<const char*, 2> touching = {"ALL_TOUCHED=TRUE", nullptr};
  const CPLErr status = GDALRasterizeGeometries(
      grid.get(), 1, &band, static_cast<int>(handles.size()), handles.data(), nullptr, nullptr,
      ones.data(), touching.data(), nullptr, nullptr);
  grid->FlushCache();
  check(status == CE_None, path, "cannot put it on the terrain's grid");
  return sinks;
}

}  // namespace spillpoint::raster
