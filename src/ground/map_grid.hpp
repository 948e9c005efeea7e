// What a grid's place on a map means: how large its cells truly are, and what is doubtful about
// that. The caller brings the projection itself, from GDAL or from pyproj.
#pragma once

#include <array>
#include <optional>

#include "ground/options.hpp"

namespace spillpoint::terrain {

using Point = std::array<double, 2>;

struct MapGrid {
  Extent size;
  /// From (column, row) to (x, y), in GDAL's order.
  std::array<double, 6> transform;
  /// The CRS's ellipsoid, if there is a CRS with one.
  std::optional<Ellipsoid> earth = {};
  /// The CRS's unit: in radians if the grid is in longitudes and latitudes, and otherwise in
  /// metres.
  double unit = 1;
  bool is_geographic = false;
  /// Replaces points of a projected CRS by their longitude and latitude in degrees, or by something
  /// that is not finite. If it is empty, the map is taken to be true.
  std::function<void(std::vector<Point>&)> unproject = {};

  [[nodiscard]] Point place(double column, double row) const {
    return {transform[0] + column * transform[1] + row * transform[2],
            transform[3] + column * transform[4] + row * transform[5]};
  }
};

struct CellSizes {
  /// By row: in metres on a geographic grid, and otherwise in the CRS's unit.
  std::function<CellShape(std::size_t row)> cell;
  /// Empty, unless one size for each row is too few.
  std::string warning;
};

/// A projection is corrected only if it misstates some area by more than 1%.
CellSizes measure_cells(const MapGrid& grid);

/// Whether a grid that has no CRS seems to be in longitudes and latitudes.
bool looks_like_degrees(const MapGrid& grid);

/// Whether a grid goes all the way round the earth, from left to right.
bool circles_the_earth(const MapGrid& grid);

}  // namespace spillpoint::terrain
