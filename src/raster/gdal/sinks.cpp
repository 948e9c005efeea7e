// Further outlets, from a second raster.
#include <ogr_spatialref.h>

#include <array>
#include <cmath>

#include "files/errors.hpp"
#include "raster/gdal/parts.hpp"
#include "raster/gdal/session.hpp"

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

}  // namespace

bool same_crs(const OGRSpatialReference* one, const OGRSpatialReference* other) {
  if (one == nullptr || other == nullptr) return true;
  std::array<OGRSpatialReference, 2> flat = {*one, *other};
  for (OGRSpatialReference& crs : flat) crs.DemoteTo2D(nullptr);
  constexpr std::array<const char*, 3> any_axis_order = {
      "IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES", "CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS",
      nullptr};
  return flat[0].IsSame(&flat[1], any_axis_order.data()) != 0;
}

Sinks open_raster_sinks(GDALDataset& terrain, const std::string& path) {
  const std::shared_ptr<GDALDataset> dataset = open_dataset(path, path);
  GDALRasterBand& band = band_of(*dataset, 1, path);
  if (band.GetXSize() != terrain.GetRasterXSize() || band.GetYSize() != terrain.GetRasterYSize() ||
      !same_place(terrain, *dataset) ||
      !same_crs(terrain.GetSpatialRef(), dataset->GetSpatialRef())) {
    throw failure(
        "{}: the sinks are on another grid: {}, and the terrain has {}; gdalwarp can move them",
        path, describe_grid(*dataset), describe_grid(terrain));
  }
  require_whole_file(band, path);
  const Description description = describe(band, path);
  const auto read = [dataset, description, path](const Window& window) {
    Mask sinks(window.cells());
    const auto find = [&]<typename T>(T nodata) {
      std::vector<T> cells(sinks.size());
      const Mask hidden =
          read_cells(*dataset->GetRasterBand(1), description, window, path, cells.data());
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const bool missing = std::isnan(cells[i]) ||
                             (description.has_nodata && cells[i] == nodata) ||
                             (!hidden.empty() && hidden[i] != 0);
        sinks[i] = !missing && cells[i] != 0;
      }
    };
    std::visit(find, description.nodata);
    return sinks;
  };
  const Extent piece = description.piece();
  return {description.files, piece, description.reading_bytes(piece), read};
}

}  // namespace spillpoint::raster
