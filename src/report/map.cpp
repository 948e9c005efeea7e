#include "report/map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace spillpoint::report {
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

/// Never 0, so that the least change still shows.
float as_float(double amount) {
  using Limits = std::numeric_limits<float>;
  const double size = std::clamp<double>(std::abs(amount), Limits::min(), Limits::max());
  return static_cast<float>(std::copysign(size, amount));
}

/// How much each patch faces the north-west, from 0 to 1. Slopes are measured against the map's own
/// mean, so that a plain and a mountain both show.
std::vector<float> shade(GridView<const Map::Patch> patches, double aspect) {
  std::vector<float> light(patches.rows() * patches.columns());
  double total = 0;
  double count = 0;
  for (std::size_t row = 0; row < patches.rows(); ++row) {
    for (std::size_t column = 0; column < patches.columns(); ++column) {
      const auto height = [&](std::size_t y, std::size_t x) {
        const bool is_known =
            y < patches.rows() && x < patches.columns() && patches(y, x).count > 0;
        return (is_known ? patches(y, x) : patches(row, column)).height();
      };
      const double rise = height(row, column + 1) - height(row, column - 1) +
                          (height(row + 1, column) - height(row - 1, column)) * aspect;
      if (!std::isfinite(rise) || rise == 0) continue;
      light[row * patches.columns() + column] = as_float(rise);
      total += std::abs(rise);
      ++count;
    }
  }
  for (float& one : light)
    one = static_cast<float>(one == 0 ? 0.5 : 0.5 + 0.5 * std::tanh(one * count / total / 2.5));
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

Map::Map(MapSettings settings) : settings_(std::move(settings)) {
  const Extent grid = settings_.grid;
  const double wide = grid.columns * settings_.cell_width;
  const double high = grid.rows * settings_.cell_height;
  const double side =
      std::clamp<double>(std::max(grid.rows, grid.columns), smallest_side, largest_side);
  pixel_size_ = std::max(wide, high) / side;
  const auto pixels = [&](double extent) {
    return static_cast<std::size_t>(extent / pixel_size_ >= 1 ? std::round(extent / pixel_size_)
                                                              : 1);
  };
  pixels_ = {pixels(high), pixels(wide)};
  size_ = {std::min(pixels_.rows, grid.rows), std::min(pixels_.columns, grid.columns)};
  aspect_ = wide / size_.columns / (high / size_.rows);
}

void Map::add(std::size_t row, std::size_t left, std::span<const double> ground,
              std::span<const double> change) {
  const Extent grid = settings_.grid;
  patches_.resize(size_.cells());
  if (settings_.is_upside_down) row = grid.rows - 1 - row;
  Patch* const line = &patches_[row * size_.rows / grid.rows * size_.columns];
  for (std::size_t i = 0, place = left * size_.columns / grid.columns; i < ground.size(); ++place) {
    const std::size_t end = ((place + 1) * grid.columns + size_.columns - 1) / size_.columns - left;
    Patch patch = line[place];
    double raised = 0;
    double lowered = 0;
    for (; i < std::min(end, ground.size()); ++i) {
      if (std::isfinite(ground[i])) {
        patch.sum += ground[i];
        ++patch.count;
      }
      raised = std::max(raised, change[i]);
      lowered = std::max(lowered, -change[i]);
    }
    if (lowered > 0) patch.change = std::min(patch.change, as_float(-lowered));
    if (raised > 0 && patch.change >= 0) patch.change = std::max(patch.change, as_float(raised));
    if (std::isfinite(raised)) most_raised_ = std::max(most_raised_, raised);
    if (std::isfinite(lowered)) most_lowered_ = std::max(most_lowered_, lowered);
    line[place] = patch;
  }
}

Image Map::draw() const {
  const int width = static_cast<int>(pixels_.columns);
  const int height = static_cast<int>(pixels_.rows);
  const std::vector<float> light = shade({patches_.data(), size_.rows, size_.columns}, aspect_);
  const Ramp water = {{166, 212, 245}, {8, 58, 140}, most_raised_};
  const Ramp cut = {{250, 140, 100}, {140, 0, 14}, most_lowered_};

  Image image(std::max(width, static_cast<int>(smallest_side)), height + legend_height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const std::size_t index = y * size_.rows / height * size_.columns + x * size_.columns / width;
      const Patch& patch = patches_[index];
      const auto grey = [&](double tint) {
        return static_cast<std::uint8_t>(tint * (0.42 + 0.58 * light[index]));
      };
      Colour colour = patch.count > 0 ? Colour{grey(250), grey(244), grey(230)} : no_ground;
      if (patch.change > 0) colour = water.at(patch.change);
      if (patch.change < 0) colour = cut.at(-patch.change);
      image.paint(x + (image.width - width) / 2, y, 1, 1, colour);
    }
  }

  const int top = height + margin;
  int left = margin;
  for (const auto& [ramp, title] :
       {std::pair(water, settings_.raised), std::pair(cut, std::string("cut depth"))}) {
    if (ramp.depth == 0) continue;
    draw_ramp(image, left, top, ramp, title, settings_.height_unit);
    left += bar_width + 3 * margin;
  }
  if (left == margin) image.write(left, top, "no water and no cuts");
  draw_scale(image, image.width - margin - bar_width, top, pixel_size_, settings_.length_unit);
  return image;
}

}  // namespace spillpoint::report
