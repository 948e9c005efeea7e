// A terrain's catchments and the passes between them, found a tile at a time in linear time.
//
// Within a tile, pointer jumping labels each cell with where its rain ends: at an outlet, at a
// bottom, or on the ring of cells around the tile. Rising water first joins two catchments at a
// saddle, so only saddles and outlets give passes. The seams then lead each ring cell to its own
// tile's label.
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

/// Joins the tiles, and then leads from their labels to the leaves of the tree.
class Seams {
 public:
  /// The tiles come in any order, and must cover `area` as a grid. If that is not all the terrain,
  /// its catchments are numbered as a tile's labels are, and `rim` gets those of its rim.
  Catchments connect(std::vector<TileCatchments> tiles, const Window& area, Extent terrain,
                     const Options& options, std::vector<Node>* rim = nullptr);
  /// Connects the tiles of a whole terrain, and builds its tree.
  PoolTree join(std::vector<TileCatchments> tiles, Extent terrain, const Options& options);

  /// The catchment of each of a tile's labels, or its leaf once the tree is built.
  [[nodiscard]] std::span<const Node> leaves_of(const Window& place) const;

  void fields(auto& visit) { visit(tops_, lefts_, starts_, leaves_); }

 private:
  [[nodiscard]] std::size_t tile_at(std::size_t row, std::size_t column) const;
  void number_catchments(std::span<const TileCatchments> tiles, Node first_bottom,
                         const Window& area, Extent terrain, const Options& options);
  [[nodiscard]] Catchments gather(std::vector<TileCatchments> tiles, Node first_bottom,
                                  unsigned threads) const;

  std::vector<std::size_t> tops_;
  std::vector<std::size_t> lefts_;
  std::vector<std::size_t> starts_;  // Of each tile's labels.
  LongVector<Node> leaves_;
};

}  // namespace spillpoint::terrain
