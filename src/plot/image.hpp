// Pixels, with just enough drawing for a legend.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace spillpoint::plot {

using Colour = std::array<std::uint8_t, 3>;

struct Image {
  static constexpr int letter_width = 12;

  /// White.
  Image(int columns, int rows)
      : width(columns), height(rows), pixels(1L * columns * rows, {255, 255, 255}) {}

  /// What lies outside the image is left out.
  void paint(int left, int top, int columns, int rows, Colour colour);

  /// In lower case. Only letters, digits and . + - ( ) are drawn.
  void write(int left, int top, std::string_view text);

  int width;
  int height;
  std::vector<Colour> pixels;
};

}  // namespace spillpoint::plot
