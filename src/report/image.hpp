// Pixels, with just enough drawing for a map's title, legend and labels.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace spillpoint::report {

using Colour = std::array<std::uint8_t, 3>;

constexpr Colour white = {255, 255, 255};
constexpr Colour ink = {34, 34, 34};

/// Returns `under` with a share of `over` on it.
Colour blend(Colour under, Colour over, double share);

/// What lies outside the image is left out.
struct Image {
  Image(int columns, int rows) : width(columns), height(rows), pixels(1L * columns * rows, white) {}

  void paint(int left, int top, int columns, int rows, Colour colour);
  void draw_disc(double x, double y, double radius, Colour colour);

  /// Writes UTF-8 from `left`, on the line at `base`. Digits are `size` high. Characters that the
  /// font lacks become spaces.
  void write(double left, double base, double size, std::string_view text, double boldness = 1);
  static double width_of(std::string_view text, double size);

  int width;
  int height;
  std::vector<Colour> pixels;
};

}  // namespace spillpoint::report
