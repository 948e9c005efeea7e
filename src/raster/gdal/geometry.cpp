// The size of a raster's cells on the ground.
#include <ogr_spatialref.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "raster/gdal/parts.hpp"

namespace spillpoint::raster {

/// Text headers round the transform, so the corners may move by a thousandth of a cell.
bool same_place(GDALDataset& wanted, GDALDataset& found) {
  std::array<double, 6> one{};
  std::array<double, 6> other{};
  if (wanted.GetGeoTransform(one.data()) != CE_None) return true;
  if (found.GetGeoTransform(other.data()) != CE_None) return false;
  const double cell = std::min(std::hypot(one[1], one[4]), std::hypot(one[2], one[5]));
  const std::array<int, 3> extents = {1, wanted.GetRasterXSize(), wanted.GetRasterYSize()};
  for (std::size_t i = 0; i < one.size(); ++i) {
    if (!(std::abs(one[i] - other[i]) * extents[i % 3] <= cell / 1000)) return false;
  }
  return true;
}

Geometry measure_cells(GDALDataset& dataset, const std::string& height_unit) {
  std::array<double, 6> transform{};
  const bool placed = dataset.GetGeoTransform(transform.data()) == CE_None;
  if (!placed) transform = {0, 1, 0, 0, 0, 1};
  const auto [x, x_by_column, x_by_row, y, y_by_column, y_by_row] = transform;
  const double area = std::abs(x_by_column * y_by_row - x_by_row * y_by_column);

  Geometry geometry;
  geometry.transform = transform;
  geometry.is_placed = placed;
  geometry.sheared = std::abs(x_by_column * x_by_row + y_by_column * y_by_row) > 1e-6 * area;
  const CellShape flat = {std::hypot(x_by_column, y_by_column), std::hypot(x_by_row, y_by_row),
                          area};
  geometry.cell = [flat](std::size_t) { return flat; };
  const OGRSpatialReference* crs = placed ? dataset.GetSpatialRef() : nullptr;
  if (crs == nullptr) return geometry;

  const char* unit_name = "";
  const double metres = crs->IsGeographic() != 0 ? 1 : crs->GetLinearUnits(&unit_name);
  geometry.unit = unit_of_length(metres).value_or(unit_name);
  geometry.z_factor = in_metres(height_unit).value_or(metres) / metres;
  if (crs->IsGeographic() == 0) return geometry;

  const Ellipsoid earth = {crs->GetSemiMajor(), crs->GetSquaredEccentricity()};
  const double radians = crs->GetAngularUnits();
  const Step across = {x_by_column * radians, y_by_column * radians};
  const Step down = {x_by_row * radians, y_by_row * radians};
  const double top = (y + y_by_column * dataset.GetRasterXSize() / 2) * radians;
  geometry.cell = [=](std::size_t row) {
    return earth.cell(top + down.north * (static_cast<double>(row) + 0.5), across, down);
  };
  return geometry;
}

}  // namespace spillpoint::raster
