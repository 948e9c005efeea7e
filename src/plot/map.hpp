// A map of a terrain: shaded relief, water in blue and cuts in red by depth, and a legend.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "plot/image.hpp"

namespace spillpoint::plot {

struct Map {
  std::size_t rows;
  std::size_t columns;
  /// Gives a row's heights, NaN where missing, and the result minus those.
  std::function<void(std::size_t row, std::span<double> ground, std::span<double> change)> read;
  double cell_width;
  double cell_height;
  /// The first row is the southern one.
  bool is_upside_down;
  std::string length_unit;
  std::string height_unit;
  /// What the legend calls raised cells.
  std::string raised;
};

/// Where a pixel covers several cells it shows their greatest change, so no cut is lost.
Image draw(const Map& map);

}  // namespace spillpoint::plot
