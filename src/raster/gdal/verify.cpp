// Reading an output back, to see that its format kept everything.
#include <ogr_spatialref.h>

#include <array>
#include <cmath>

#include "files/errors.hpp"
#include "raster/gdal/parts.hpp"
#include "raster/gdal/session.hpp"

namespace spillpoint::raster {
namespace {

/// Cells as a reader sees them: their heights exactly, and NaN where they are missing.
class ExactReader {
 public:
  ExactReader(GDALRasterBand& band, const std::string& name)
      : band_(band), description_(describe(band, name)), name_(name) {}

  [[nodiscard]] Tiling pieces() const { return {description_.extent(), description_.piece()}; }

  const std::vector<long double>& read(const Window& window) {
    heights_.resize(window.cells());
    visible_.resize(window.cells());
    read_window(*band_.GetMaskBand(), window, name_, GDT_Byte, visible_.data());
    const auto widen = [&]<typename T>(T nodata) {
      std::vector<T> cells(heights_.size());
      read_window(band_, window, name_, type_of(band_, nodata), cells.data());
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
  ExactReader before(wanted, name);
  ExactReader after(*band, name);
  // By rows, a line of tiles that is wider than the cache would be decoded again for each.
  const Tiling pieces = after.pieces();
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    const Window piece = pieces[index];
    const auto& one = before.read(piece);
    const auto& other = after.read(piece);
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
