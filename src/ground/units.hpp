// What stored values and cells measure on the ground: units, scales, and the sizes of cells.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace spillpoint::terrain {

/// Converts between a unit's name, such as "ft" or "Meters", and its length.
std::optional<double> in_metres(const std::string& unit);
std::optional<std::string> unit_of_length(double metres);

/// A depth of rain, and the length of its unit if it has one of its own.
struct RainDepth {
  double amount = 0;
  std::optional<double> metres = {};

  /// Reads "0.05", "50mm" or "2 in". Returns nothing for other text.
  static std::optional<RainDepth> read(const std::string& text);

  /// Converts it to a unit of this length. If that is needed and unknown, it is taken to be a
  /// metre, and `warnings` is told so.
  double in_unit(std::optional<double> unit_metres, std::vector<std::string>& warnings) const;
};

struct CellShape {
  double width;
  double height;
  double area;
};

struct Units {
  /// A real height is the stored value times the scale, which can be negative, plus the offset.
  double scale = 1;
  double offset = 0;
  /// Converts real heights to the unit of distance.
  double z_factor = 1;
  /// The shape of a row's cells. It is no table, since a file can declare any number of rows.
  std::function<CellShape(std::size_t row)> cell = [](std::size_t) { return CellShape{1, 1, 1}; };

  [[nodiscard]] std::vector<CellShape> cells(std::size_t top, std::size_t rows) const;
};

/// Converts a real depth to stored values. A depth that is a whole number of the scale's steps does
/// not fall short of that number by rounding.
double in_steps(double depth, double scale);

struct Step {
  double east;
  double north;
};

struct Ellipsoid {
  double radius;
  double squared_eccentricity;

  /// Measures a cell in metres, from its middle's latitude and its two sides, all in radians.
  [[nodiscard]] CellShape cell(double latitude, Step across, Step down) const;
};

}  // namespace spillpoint::terrain
