// Reading an output back, to see that its format kept everything.
#include <ogr_spatialref.h>

#include <array>
#include <cmath>

#include "files/errors.hpp"
#include "raster/gdal/parts.hpp"
#include "raster/gdal/session.hpp"

namespace spillpoint::raster {
namespace {

/// One row as a reader sees it: its heights exactly, and NaN where they are missing.
class RowReader {
 public:
  explicit RowReader(GDALRasterBand& band, const std::string& name)
      : band_(band),
        description_(describe(band, name)),
        name_(name),
        heights_(band.GetXSize()),
        visible_(band.GetXSize()) {}

  const std::vector<long double>& read(std::size_t row) {
    const Window window = {row, 0, 1, heights_.size()};
    read_window(*band_.GetMaskBand(), window, name_, visible_.data());
    const auto widen = [&]<typename T>(T nodata) {
      std::vector<T> cells(heights_.size());
      read_window(band_, window, name_, cells.data());
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const bool missing = visible_[i] == 0 || (description_.has_nodata && cells[i] == nodata);
        heights_[i] = missing ? NAN : static_cast<long double>(cells[i]);
      }
    };
    std::visit(widen, description_.nodata);
    return heights_;
  }

 private:
  GDALRasterBand& band_;
  Description description_;
  std::string name_;
  std::vector<long double> heights_;
  std::vector<std::uint8_t> visible_;
};

/// What was lost, or nothing.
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
  RowReader before(wanted, name);
  RowReader after(*band, name);
  for (int row = 0; row < wanted.GetYSize(); ++row) {
    const auto& one = before.read(row);
    const auto& other = after.read(row);
    for (std::size_t column = 0; column < one.size(); ++column) {
      if (one[column] != other[column] && !(std::isnan(one[column]) && std::isnan(other[column]))) {
        return fmt::format("the cell at row {}, column {}", row + 1, column + 1);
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
