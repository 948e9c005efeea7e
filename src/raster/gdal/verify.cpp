// Reading an output back, to see that its format kept everything.

#include <cmath>

#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

/// Names what the output lost, or returns an empty string.
std::string find_loss(GDALRasterBandH wanted, GdalRaster& found, const std::string& name) {
  const Description before = describe(wanted, name);
  const Description& after = found.description();
  if (after.bands != 1 || after.rows != before.rows || after.columns != before.columns)
    return "the grid's shape";
  GDALDatasetH place = GDALGetBandDataset(wanted);
  if (!same_place(place, found.place())) return "the grid's position";
  OGRSpatialReferenceH crs = GDALGetSpatialRef(found.place());
  if (GDALGetSpatialRef(place) != nullptr && (crs == nullptr || !same_crs(place, crs)))
    return "the CRS";
  const auto close = [](double one, double other) {
    return std::abs(one - other) <= 1e-14 * std::abs(one);
  };
  if (!close(GDALGetRasterScale(wanted, nullptr), after.units.scale) ||
      !close(GDALGetRasterOffset(wanted, nullptr), after.units.offset)) {
    return "the scale and offset";
  }
  // By rows, a line of tiles that is wider than the cache would be decoded again for each.
  const Tiling pieces(after.extent(), after.piece());
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    const Window piece = pieces[index];
    const auto one = read_values(wanted, before, piece, name);
    const auto other = found.read_values(piece);
    for (std::size_t i = 0; i < one.size(); ++i) {
      if (one[i] != other[i] && !(std::isnan(one[i]) && std::isnan(other[i]))) {
        return fmt::format("the cell at row {}, column {}", piece.top + i / piece.columns + 1,
                           piece.left + i % piece.columns + 1);
      }
    }
  }
  return "";
}

}  // namespace

Description require_faithful(GDALRasterBandH wanted, const Destination& destination) {
  GdalRaster found(destination.path, destination.name, {.band = 1});
  if (const std::string loss = find_loss(wanted, found, destination.name); !loss.empty()) {
    throw failure(
        "{}: the {} format cannot hold {} exactly{}", destination.name,
        GDALGetDescription(driver_for(destination)), loss,
        destination.options.empty() ? "; name a .tif file instead" : " with these options");
  }
  found.measure({});
  return found.description();
}

}  // namespace spillpoint::raster
