// A map of a terrain: shaded relief, water in blue and cuts in red by depth, and a legend.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "support/window.hpp"

namespace spillpoint::report {

using Colour = std::array<std::uint8_t, 3>;

/// Pixels, with just enough drawing for a legend.
struct Image {
  static constexpr int letter_width = 12;

  /// Makes a white image.
  Image(int columns, int rows)
      : width(columns), height(rows), pixels(1L * columns * rows, {255, 255, 255}) {}

  /// What lies outside the image is left out.
  void paint(int left, int top, int columns, int rows, Colour colour);

  /// Writes in lower case. Only letters, digits and . + - ( ) are drawn.
  void write(int left, int top, std::string_view text);

  int width;
  int height;
  std::vector<Colour> pixels;
};

struct MapSettings {
  Extent grid;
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
class Map {
 public:
  /// One or more cells.
  struct Patch {
    double sum = 0;
    std::uint32_t count = 0;
    float change = 0;  // The deepest cut, or else the deepest water.

    [[nodiscard]] double height() const { return sum / count; }
  };

  explicit Map(MapSettings settings);

  /// The memory that the map holds from the first `add`, and what `draw` needs besides.
  [[nodiscard]] std::size_t gathering_bytes() const { return size_.cells() * sizeof(Patch); }
  [[nodiscard]] std::size_t drawing_bytes() const { return 8 * pixels_.cells(); }

  /// Takes part of a row: its heights, NaN where missing, and the result minus those.
  void add(std::size_t row, std::size_t left, std::span<const double> ground,
           std::span<const double> change);

  [[nodiscard]] Image draw() const;

 private:
  MapSettings settings_;
  double pixel_size_;
  Extent pixels_;
  Extent size_;  // In patches.
  double aspect_;
  std::vector<Patch> patches_;
  double most_raised_ = 0;
  double most_lowered_ = 0;
};

}  // namespace spillpoint::report
