// A map of a terrain: shaded relief, with water in blue and cuts in red by classes of depth. It has
// a title above it, and a legend and a scale bar below.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pools/measured.hpp"
#include "report/image.hpp"

namespace spillpoint::report {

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
  std::string title;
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
  [[nodiscard]] std::size_t drawing_bytes() const { return 8 * pixels_.cells() + (2 << 20); }

  /// Takes part of a row: its heights, NaN where missing, and the result minus those.
  void add(std::size_t row, std::size_t left, std::span<const double> ground,
           std::span<const double> change);

  /// Puts their ids on the largest pools or cuts.
  void number(const terrain::Records& records);
  void set_caption(std::string caption) { caption_ = std::move(caption); }

  [[nodiscard]] Image draw() const;
  /// The grid's column at the image's left edge, the columns in a pixel, and the same two for rows.
  [[nodiscard]] std::array<double, 4> pixels_on_grid() const;

 private:
  /// Text grows with the image, so that it stays legible when that is shrunk to a page.
  [[nodiscard]] int scaled(double length) const;
  [[nodiscard]] int image_width() const;
  [[nodiscard]] int map_left() const;
  void draw_numbers(Image& image) const;

  MapSettings settings_;
  double pixel_size_;
  Extent pixels_;
  Extent size_;  // In patches.
  double aspect_;
  std::vector<Patch> patches_;
  double most_raised_ = 0;
  double most_lowered_ = 0;
  std::vector<terrain::Cell> numbered_;
  std::string caption_;
};

}  // namespace spillpoint::report
