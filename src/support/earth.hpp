// Lengths on the ground: their units, and cells of latitude and longitude.
#pragma once

#include <optional>
#include <string>

namespace spillpoint {

/// A unit such as "ft" or "Meters".
std::optional<double> in_metres(const std::string& unit);
std::optional<std::string> unit_of_length(double metres);

struct CellShape {
  double width;
  double height;
  double area;
};

struct Step {
  double east;
  double north;
};

struct Ellipsoid {
  double radius;
  double squared_eccentricity;

  /// In metres, from its middle's latitude and its two sides, all in radians.
  [[nodiscard]] CellShape cell(double latitude, Step across, Step down) const;
};

}  // namespace spillpoint
