// Joining the catchments of tiles. Each cell of a tile's ring lies on the rim of the next tile, and
// takes its label from there. It takes close to linear time in the labels and the passes.
#pragma once

#include <span>
#include <vector>

#include "pools/catchments.hpp"

namespace spillpoint::terrain {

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
