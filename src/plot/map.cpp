#include "plot/map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace spillpoint::plot {
namespace {

constexpr double smallest_side = 800;
constexpr double largest_side = 1600;
constexpr int margin = 16;
constexpr int bar_width = 200;
constexpr int legend_height = 86;
constexpr Colour no_ground = {255, 255, 255};

struct Ramp {
  Colour shallow;
  Colour deep;
  double depth = 0;

  /// By the square root, since most changes are shallow.
  [[nodiscard]] Colour at(double change) const {
    const double share = change < depth ? std::sqrt(change / depth) : 1;
    Colour colour;
    for (std::size_t i = 0; i < colour.size(); ++i) {
      colour[i] = static_cast<std::uint8_t>(std::lerp(shallow[i], deep[i], share));
    }
    return colour;
  }
};

/// One or more cells.
struct Patch {
  double sum = 0;
  double count = 0;
  double raised = 0;
  double lowered = 0;

  [[nodiscard]] double height() const { return sum / count; }
};

struct Patches {
  std::size_t rows;
  std::size_t columns;
  std::vector<Patch> all = std::vector<Patch>(rows * columns);

  Patch& at(std::size_t row, std::size_t column) { return all[row * columns + column]; }
};

Patches gather(const Map& map, std::size_t rows, std::size_t columns) {
  Patches patches = {std::min(rows, map.rows), std::min(columns, map.columns)};
  std::vector<double> ground(map.columns);
  std::vector<double> change(map.columns);
  for (std::size_t row = 0; row < map.rows; ++row) {
    map.read(map.is_upside_down ? map.rows - 1 - row : row, ground, change);
    for (std::size_t column = 0; column < map.columns; ++column) {
      Patch& patch =
          patches.at(row * patches.rows / map.rows, column * patches.columns / map.columns);
      if (std::isfinite(ground[column])) {
        patch.sum += ground[column];
        ++patch.count;
      }
      patch.raised = std::max(patch.raised, change[column]);
      patch.lowered = std::max(patch.lowered, -change[column]);
    }
  }
  return patches;
}

/// How much each patch faces the north-west, from 0 to 1. Slopes are measured against the map's own
/// mean, so that a plain and a mountain both show.
std::vector<double> shade(Patches& patches, double aspect) {
  std::vector<double> light(patches.all.size());
  double total = 0;
  double count = 0;
  for (std::size_t row = 0; row < patches.rows; ++row) {
    for (std::size_t column = 0; column < patches.columns; ++column) {
      const auto height = [&](std::size_t y, std::size_t x) {
        const bool is_known = y < patches.rows && x < patches.columns && patches.at(y, x).count > 0;
        return (is_known ? patches.at(y, x) : patches.at(row, column)).height();
      };
      const double rise = height(row, column + 1) - height(row, column - 1) +
                          (height(row + 1, column) - height(row - 1, column)) * aspect;
      if (!std::isfinite(rise) || rise == 0) continue;
      light[row * patches.columns + column] = rise;
      total += std::abs(rise);
      ++count;
    }
  }
  for (double& one : light) one = one == 0 ? 0.5 : 0.5 + 0.5 * std::tanh(one * count / total / 2.5);
  return light;
}

std::string with_unit(const std::string& text, const std::string& unit) {
  return unit.empty() ? text : text + " " + unit.substr(0, 6);
}

void draw_ramp(Image& image, int left, int top, const Ramp& ramp, const std::string& title,
               const std::string& unit) {
  image.write(left, top, title);
  for (int x = 0; x < bar_width; ++x)
    image.paint(left + x, top + 22, 1, 14, ramp.at(ramp.depth * x / bar_width));
  const std::string deepest = with_unit(fmt::format("{:.4g}", ramp.depth), unit);
  image.write(left, top + 42, "0");
  image.write(left + bar_width - Image::letter_width * deepest.size(), top + 42, deepest);
}

void draw_scale(Image& image, int left, int top, double pixel_size, const std::string& unit) {
  double length = std::pow(10, std::floor(std::log10(bar_width * pixel_size)));
  if (!std::isnormal(length)) return;
  length *= 5 * length <= bar_width * pixel_size ? 5 : 2 * length <= bar_width * pixel_size ? 2 : 1;
  image.paint(left, top + 26, static_cast<int>(std::lround(length / pixel_size)), 6, {40, 40, 40});
  image.write(left, top, with_unit(fmt::format("{:g}", length), unit));
}

}  // namespace

Image draw(const Map& map) {
  const double wide = map.columns * map.cell_width;
  const double high = map.rows * map.cell_height;
  const double side =
      std::clamp<double>(std::max(map.rows, map.columns), smallest_side, largest_side);
  const double pixel_size = std::max(wide, high) / side;
  const auto pixels = [&](double extent) {
    return static_cast<int>(extent / pixel_size >= 1 ? std::round(extent / pixel_size) : 1);
  };
  const int width = pixels(wide);
  const int height = pixels(high);
  Patches patches = gather(map, height, width);
  const std::vector<double> light = shade(patches, wide / patches.columns / (high / patches.rows));
  Ramp water = {{166, 212, 245}, {8, 58, 140}};
  Ramp cut = {{250, 140, 100}, {140, 0, 14}};
  for (const Patch& patch : patches.all) {
    if (std::isfinite(patch.raised)) water.depth = std::max(water.depth, patch.raised);
    if (std::isfinite(patch.lowered)) cut.depth = std::max(cut.depth, patch.lowered);
  }

  Image image(std::max(width, static_cast<int>(smallest_side)), height + legend_height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const std::size_t index =
          y * patches.rows / height * patches.columns + x * patches.columns / width;
      const Patch& patch = patches.all[index];
      const auto grey = [&](double tint) {
        return static_cast<std::uint8_t>(tint * (0.42 + 0.58 * light[index]));
      };
      Colour colour = patch.count > 0 ? Colour{grey(250), grey(244), grey(230)} : no_ground;
      if (patch.raised > 0) colour = water.at(patch.raised);
      if (patch.lowered > 0) colour = cut.at(patch.lowered);
      image.paint(x + (image.width - width) / 2, y, 1, 1, colour);
    }
  }

  const int top = height + margin;
  int left = margin;
  for (const auto& [ramp, title] :
       {std::pair(water, map.raised), std::pair(cut, std::string("cut depth"))}) {
    if (ramp.depth == 0) continue;
    draw_ramp(image, left, top, ramp, title, map.height_unit);
    left += bar_width + 3 * margin;
  }
  if (left == margin) image.write(left, top, "no water and no cuts");
  draw_scale(image, image.width - margin - bar_width, top, pixel_size, map.length_unit);
  return image;
}

}  // namespace spillpoint::plot
