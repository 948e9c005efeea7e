// Reading an output back, to see that its format kept everything.
#include <ogr_spatialref.h>

#include <cmath>

#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

/// Names what the output lost, or returns an empty string.
std::string find_loss(GDALRasterBand& wanted, GDALDataset& found, const std::string& name) {
  GDALRasterBand* band = found.GetRasterCount() == 1 ? found.GetRasterBand(1) : nullptr;
  if (band == nullptr || band->GetXSize() != wanted.GetXSize() ||
      band->GetYSize() != wanted.GetYSize()) {
    return "the grid's shape";
  }
  if (!same_place(*wanted.GetDataset(), found)) return "the grid's position";
  if (wanted.GetDataset()->GetSpatialRef() != nullptr && found.GetSpatialRef() == nullptr)
    return "the CRS";
  const auto close = [](double one, double other) {
    return std::abs(one - other) <= 1e-14 * std::abs(one);
  };
  if (!close(wanted.GetScale(), band->GetScale()) ||
      !close(wanted.GetOffset(), band->GetOffset())) {
    return "the scale and offset";
  }
  const Description before = describe(wanted, name);
  const Description after = describe(*band, name);
  // By rows, a line of tiles that is wider than the cache would be decoded again for each.
  const Tiling pieces(after.extent(), after.piece());
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    const Window piece = pieces[index];
    const auto one = read_values(wanted, before, piece, name);
    const auto other = read_values(*band, after, piece, name);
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

void require_faithful(GDALRasterBand& wanted, const Destination& destination) {
  const GDALDatasetUniquePtr found = open_dataset(destination.path, destination.name);
  if (const std::string loss = find_loss(wanted, *found, destination.name); !loss.empty()) {
    throw failure(
        "{}: the {} format cannot hold {} exactly{}", destination.name, found->GetDriverName(),
        loss, destination.options.empty() ? "; name a .tif file instead" : " with these options");
  }
}

}  // namespace spillpoint::raster
