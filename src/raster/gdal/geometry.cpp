// The size of a raster's cells on the ground.
#include <ogr_spatialref.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

#include "raster/gdal/parts.hpp"

namespace spillpoint::raster {
namespace {

struct Unit {
  const char* name;
  double metres;
};

constexpr double foot = 0.3048;
constexpr double survey_foot = 1200.0 / 3937;
constexpr std::array<Unit, 20> units = {{
    {"m", 1},
    {"metre", 1},
    {"metres", 1},
    {"meter", 1},
    {"meters", 1},
    {"ft", foot},
    {"foot", foot},
    {"feet", foot},
    {"US ft", survey_foot},
    {"US survey foot", survey_foot},
    {"us-ft", survey_foot},
    {"ftUS", survey_foot},
    {"Foot_US", survey_foot},
    {"km", 1000},
    {"dm", 0.1},
    {"cm", 0.01},
    {"centimetre", 0.01},
    {"centimeter", 0.01},
    {"mm", 0.001},
    {"millimetre", 0.001},
}};

std::optional<double> in_metres(const std::string& unit) {
  const auto* found =
      std::ranges::find_if(units, [&](Unit one) { return EQUAL(one.name, unit.c_str()); });
  return found == units.end() ? std::nullopt : std::optional(found->metres);
}

std::string short_name(double metres, const char* otherwise) {
  const auto* found = std::ranges::find_if(
      units, [&](Unit one) { return std::abs(one.metres / metres - 1) < 1e-9; });
  return found == units.end() ? otherwise : found->name;
}

/// Latitudes are in radians.
class Ellipsoid {
 public:
  explicit Ellipsoid(const OGRSpatialReference& crs)
      : radius_(crs.GetSemiMajor()), squared_(crs.GetSquaredEccentricity()) {}

  /// Metres to a radian of longitude, and to one of latitude.
  [[nodiscard]] double east(double latitude) const {
    return radius_ * std::cos(latitude) / std::sqrt(flatness(latitude));
  }
  [[nodiscard]] double north(double latitude) const {
    return radius_ * (1 - squared_) / std::pow(flatness(latitude), 1.5);
  }

  /// Square metres to a square radian, as a mean over a band, by Simpson's rule.
  [[nodiscard]] double area(double middle, double extent) const {
    const auto at = [&](double latitude) {
      latitude = std::clamp(latitude, -std::numbers::pi / 2, std::numbers::pi / 2);
      return east(latitude) * north(latitude);
    };
    return (at(middle - extent / 2) + 4 * at(middle) + at(middle + extent / 2)) / 6;
  }

 private:
  [[nodiscard]] double flatness(double latitude) const {
    return 1 - squared_ * std::sin(latitude) * std::sin(latitude);
  }

  double radius_;
  double squared_;  // The eccentricity's square.
};

}  // namespace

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
  geometry.rows.assign(dataset.GetRasterYSize(), {std::hypot(x_by_column, y_by_column),
                                                  std::hypot(x_by_row, y_by_row), area});
  const OGRSpatialReference* crs = placed ? dataset.GetSpatialRef() : nullptr;
  if (crs == nullptr) return geometry;

  const char* unit_name = "";
  const double metres = crs->IsGeographic() != 0 ? 1 : crs->GetLinearUnits(&unit_name);
  geometry.unit = short_name(metres, unit_name);
  geometry.z_factor = in_metres(height_unit).value_or(metres) / metres;
  if (crs->IsGeographic() == 0) return geometry;

  const Ellipsoid earth(*crs);
  const double radians = crs->GetAngularUnits();
  for (std::size_t row = 0; row < geometry.rows.size(); ++row) {
    const double middle = y + y_by_column * dataset.GetRasterXSize() / 2 +
                          y_by_row * (static_cast<double>(row) + 0.5);
    const double east = earth.east(middle * radians) * radians;
    const double north = earth.north(middle * radians) * radians;
    geometry.rows[row] = {
        std::hypot(x_by_column * east, y_by_column * north),
        std::hypot(x_by_row * east, y_by_row * north),
        area * radians * radians * earth.area(middle * radians, y_by_row * radians)};
  }
  return geometry;
}

}  // namespace spillpoint::raster
