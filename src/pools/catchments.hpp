// A terrain's catchments and the passes between them, found a tile at a time in linear time.
//
// Within a tile, pointer jumping labels each cell with where its rain ends: at an outlet, at a
// bottom, or on the ring of cells around the tile. Rising water first joins two catchments at a
// saddle, so only saddles and outlets give passes. The seams then join the tiles (seams.hpp).
#pragma once

#include <span>
#include <vector>

#include "ground/runs.hpp"
#include "pools/tree.hpp"
#include "pools/ways.hpp"

namespace spillpoint::terrain {

/// Label 0 is the outside, and missing cells have it too. The ring follows, and then the bottoms.
using Label = std::uint16_t;

inline std::size_t first_bottom_label(const Window& tile) {
  return 1 + 2 * (tile.rows + tile.columns + 2);
}

/// Visits the cells around a tile in the order of their labels, by the tile's rows and columns.
template <typename Visit>
void each_ring_cell(const Window& tile, Visit visit) {
  const auto rows = static_cast<std::ptrdiff_t>(tile.rows);
  const auto columns = static_cast<std::ptrdiff_t>(tile.columns);
  for (std::ptrdiff_t row = -1; row <= rows; ++row) {
    const std::ptrdiff_t step = row < 0 || row == rows ? 1 : columns + 1;
    for (std::ptrdiff_t column = -1; column <= columns; column += step) visit(row, column);
  }
}

/// Visits a tile's rim in the order in which its labels are listed.
template <typename Visit>
void each_listed_rim_cell(const Window& tile, Visit visit) {
  for (const std::size_t row : {std::size_t{0}, tile.rows - 1}) {
    for (std::size_t column = 0; column < tile.columns; ++column) visit(row, column);
  }
  for (const std::size_t column : {std::size_t{0}, tile.columns - 1}) {
    for (std::size_t row = 0; row < tile.rows; ++row) visit(row, column);
  }
}

/// A part of a terrain, with `rain_halo` cells around it wherever the terrain has any.
struct Surroundings {
  Ground ground;
  /// The terrain's row and column of its first cell. A column is negative across the seam.
  std::ptrdiff_t top;
  std::ptrdiff_t left;
  Extent terrain;
  /// Those that lie within reach, by the terrain's rows and columns.
  std::span<const Run> walls;

  /// `place` is in the terrain.
  [[nodiscard]] Ground part(const Window& place) const {
    return ground.part({place.top - top, place.left - left, place.rows, place.columns});
  }
};

/// The passes name catchments by the tile's labels.
struct TileCatchments {
  void fields(auto& visit) { visit(place, rim, found); }

  Window place{};
  std::vector<Node> rim;  // The top row, the bottom row, the left column and the right column.
  Catchments found;
};

/// Up to four sets of ways, and then zeros.
using WayGroups = std::array<std::uint8_t, 4>;

/// One thread's scratch space.
class Labeller {
 public:
  /// For tiles of up to `rows` rows.
  explicit Labeller(std::size_t rows);

  /// Writes the labels of a tile, in row order.
  void label(const Surroundings& surroundings, const Window& place, Label* labels);
  /// Describes the tile that was labelled last.
  [[nodiscard]] TileCatchments describe(bool with_feet) const;

 private:
  /// A cell of the tile or its ring, as row * (columns + 2) + column, counted from the ring.
  using Spot = std::uint32_t;

  void load(const Surroundings& surroundings, std::size_t halo);
  [[nodiscard]] bool has_flat_on_ring() const;
  void load_piece(const Surroundings& surroundings, std::ptrdiff_t row, std::ptrdiff_t column,
                  std::size_t count, std::size_t index);
  [[nodiscard]] int best_way(std::size_t row, std::size_t index, unsigned ways) const;
  CatchmentPass* add_passes(std::size_t row, std::size_t column, const WayGroups& groups,
                            CatchmentPass* passes, LongVector<Feet>* feet) const;
  [[nodiscard]] Cell foot_below(std::ptrdiff_t row, std::ptrdiff_t column) const;
  [[nodiscard]] Cell cell_at(std::ptrdiff_t row, std::ptrdiff_t column) const;
  [[nodiscard]] Spot spot(std::ptrdiff_t row, std::ptrdiff_t column) const {
    return (row + 1) * (place_.columns + 2) + column + 1;
  }

  Window place_{};
  Extent terrain_;
  Neighbourhood around_;
  bool met_flat_ = false;
  std::vector<Spot> roots_;
  std::vector<Spot> pending_;
  std::vector<Label> labels_;
  std::vector<std::uint16_t> bottoms_;  // As row * tile_columns + column.
};

}  // namespace spillpoint::terrain
