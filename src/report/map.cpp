#include "report/map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/decimal.hpp"

namespace spillpoint::report {
namespace {

constexpr double smallest_side = 800;
constexpr double largest_side = 1600;
// These lengths are for an image of the smallest side.
constexpr double margin = 16;
constexpr double title_height = 68;
constexpr double legend_line = 30;
constexpr double text_size = 11;
constexpr std::size_t most_numbers = 12;

/// Never 0, so that the least change still shows.
float as_float(double amount) {
  using Limits = std::numeric_limits<float>;
  const double size = std::clamp<double>(std::abs(amount), Limits::min(), Limits::max());
  return static_cast<float>(std::copysign(size, amount));
}

/// Five classes of depth, parted at round numbers below the greatest.
class Classes {
 public:
  Classes(const std::array<Colour, 5>& colours, double deepest)
      : colours_(colours), deepest_(deepest) {
    if (deepest == 0) return;
    deepest = std::max(deepest, 1e-290);
    int exponent = static_cast<int>(std::floor(std::log10(deepest)));
    for (std::size_t left = breaks_.size(); left > 0; --exponent) {
      for (const int digit : {5, 2, 1}) {
        const double value = to_double(Decimal(digit, exponent));
        if (left > 0 && value <= deepest / 1.5) breaks_[--left] = value;
      }
    }
  }

  [[nodiscard]] bool is_used() const { return deepest_ > 0; }
  [[nodiscard]] Colour colour_of(float depth) const {
    return colours_[std::ranges::count_if(breaks_,
                                          [&](double one) { return depth >= as_float(one); })];
  }
  [[nodiscard]] std::vector<std::pair<Colour, std::string>> legend() const {
    std::vector<std::pair<Colour, std::string>> keys = {
        {colours_[0], fmt::format("under {:g}", breaks_[0])}};
    for (std::size_t i = 1; i < colours_.size(); ++i)
      keys.emplace_back(colours_[i], fmt::format("{:g} to {:.4g}", breaks_[i - 1],
                                                 i < breaks_.size() ? breaks_[i] : deepest_));
    return keys;
  }

 private:
  std::array<Colour, 5> colours_;
  std::array<double, 4> breaks_{};
  double deepest_;
};

constexpr std::array<Colour, 5> blues = {
    {{176, 214, 242}, {112, 176, 230}, {52, 132, 208}, {18, 86, 168}, {8, 40, 104}}};
constexpr std::array<Colour, 5> reds = {
    {{252, 178, 140}, {248, 124, 84}, {226, 62, 44}, {176, 16, 26}, {104, 0, 14}}};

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

/// The longest round length that fits.
double round_length(double most) {
  const double power = std::pow(10, std::floor(std::log10(most)));
  return power * (5 * power <= most ? 5 : 2 * power <= most ? 2 : 1);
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

void Map::number(const terrain::Records& records) {
  // In a tree, an inner pool may have its lowest cell in common with the one around it.
  records.each_pool(
      0, std::min(records.pool_count(), most_numbers), [&](std::size_t, const Pool& pool) {
        numbered_.push_back(pool.parent == 0 && pool.cells > 0 ? pool.lowest : SIZE_MAX);
      });
  for (const Cut& cut : std::span(records.cuts).first(std::min(records.cuts.size(), most_numbers)))
    numbered_.push_back(cut.line[cut.line.size() / 2]);
}

int Map::image_width() const {
  return std::max(static_cast<int>(pixels_.columns), static_cast<int>(smallest_side));
}

int Map::map_left() const {
  return (image_width() - static_cast<int>(pixels_.columns)) / 2;
}

int Map::scaled(double length) const {
  return static_cast<int>(std::lround(length * image_width() / smallest_side));
}

std::array<double, 4> Map::pixels_on_grid() const {
  const double across = 1.0 * settings_.grid.columns / pixels_.columns;
  const double down = (settings_.is_upside_down ? -1.0 : 1.0) * settings_.grid.rows / pixels_.rows;
  return {-map_left() * across, across,
          (settings_.is_upside_down ? settings_.grid.rows : 0) - scaled(title_height) * down, down};
}

/// Each number goes on a disc beside its place, on the first side where it covers no other.
void Map::draw_numbers(Image& image) const {
  const auto [left, across, top, down] = pixels_on_grid();
  const double radius = scaled(11);
  std::vector<std::array<double, 2>> taken;
  for (std::size_t id = 1; id <= numbered_.size(); ++id) {
    if (numbered_[id - 1] == SIZE_MAX) continue;
    const std::size_t row = numbered_[id - 1] / settings_.grid.columns;
    const double x = (numbered_[id - 1] % settings_.grid.columns + 0.5 - left) / across;
    const double y = (row + 0.5 - top) / down;
    for (const auto& [right, below] : {std::pair(1, -1), {-1, -1}, {1, 1}, {-1, 1}}) {
      const std::array centre = {x + right * radius * 0.9, y + below * radius * 0.9};
      const auto is_near = [&](const auto& other) {
        return std::hypot(other[0] - centre[0], other[1] - centre[1]) < 2 * radius;
      };
      if (std::ranges::any_of(taken, is_near) || centre[0] < radius ||
          centre[0] > image.width - radius)
        continue;
      taken.push_back(centre);
      const std::string text = std::to_string(id);
      const double size = scaled(10);
      image.draw_disc(x, y, radius / 4, ink);
      image.draw_disc(centre[0], centre[1], radius, ink);
      image.draw_disc(centre[0], centre[1], radius * 0.9, white);
      image.write(centre[0] - Image::width_of(text, size) / 2, centre[1] + size / 2, size, text,
                  1.3);
      break;
    }
  }
}

Image Map::draw() const {
  const int width = static_cast<int>(pixels_.columns);
  const int height = static_cast<int>(pixels_.rows);
  const std::vector<float> light = shade({patches_.data(), size_.rows, size_.columns}, aspect_);
  const Classes water(blues, most_raised_);
  const Classes cut(reds, most_lowered_);
  const int lines = 1 + std::max(water.is_used() + cut.is_used(), 1);
  Image image(image_width(), scaled(title_height) + height + scaled(margin + lines * legend_line));
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const std::size_t index = y * size_.rows / height * size_.columns + x * size_.columns / width;
      const Patch& patch = patches_[index];
      Colour colour =
          patch.count > 0 ? blend({112, 110, 104}, {252, 249, 240}, light[index]) : white;
      if (patch.change > 0) colour = water.colour_of(patch.change);
      if (patch.change < 0) colour = cut.colour_of(-patch.change);
      image.pixels[(scaled(title_height) + y) * 1L * image.width + map_left() + x] = colour;
    }
  }
  draw_numbers(image);

  const double size = scaled(text_size);
  image.write(scaled(margin), scaled(32), scaled(17), settings_.title, 1.25);
  image.write(scaled(margin), scaled(55), size, caption_);
  int base = scaled(title_height) + height + scaled(legend_line);
  const auto with_unit = [](const std::string& text, const std::string& unit, const char* form) {
    return unit.empty() ? text : text + fmt::format(fmt::runtime(form), unit.substr(0, 8));
  };
  for (const auto& [classes, name] : {std::pair(water, settings_.raised), {cut, "Cut depth"}}) {
    if (!classes.is_used()) continue;
    const std::string heading = with_unit(name, settings_.height_unit, " ({})");
    image.write(scaled(margin), base, size, heading);
    int left = scaled(2 * margin) + static_cast<int>(Image::width_of(heading, size));
    for (const auto& [colour, label] : classes.legend()) {
      image.paint(left, base - scaled(14), scaled(17), scaled(17), colour);
      image.write(left + scaled(23), base, size, label);
      left += scaled(38) + static_cast<int>(Image::width_of(label, size));
    }
    base += scaled(legend_line);
  }
  if (!water.is_used() && !cut.is_used()) {
    image.write(scaled(margin), base, size, "No water and no cuts");
    base += scaled(legend_line);
  }
  if (const double length = round_length(scaled(200) * pixel_size_); std::isnormal(length)) {
    const auto bar = static_cast<int>(std::lround(length / pixel_size_));
    image.paint(scaled(margin), base - scaled(8), bar, scaled(6), ink);
    image.write(scaled(margin + 10) + bar, base, size,
                with_unit(fmt::format("{:g}", length), settings_.length_unit, " {}"));
  }
  return image;
}

}  // namespace spillpoint::report
