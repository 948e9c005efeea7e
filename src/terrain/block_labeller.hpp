// Labels a block's cells with their catchments, as part of a shared hub. That needs the block's
// halo. A block cannot tell by itself whether a cell there is a wall or a deep pit, so with those
// options, one round first gathers the ones near every rim.
#pragma once

#include <vector>

#include "ground/walls.hpp"
#include "pools/survey.hpp"
#include "terrain/verb.hpp"

namespace spillpoint::terrain {

/// Throws unless doubles, which the tree of pools compares, can hold every height.
void require_doubles(const Ground& ground);

class BlockLabeller {
 public:
  /// Keeps a reference to the options.
  BlockLabeller(const Options& options, Extent terrain, bool with_feet)
      : options_(options), terrain_(terrain), with_feet_(with_feet) {}

  [[nodiscard]] bool needs_round() const {
    return (options_.holes == Holes::wall && !options_.only_sinks) || options_.max_depth;
  }
  [[nodiscard]] Packet summarise(const Block& block, const ClosedCells& closed) const;
  void add(const Packet& summary);
  void end_round();

  /// The result refers to `arena`. Unless `described` is null, it gets the catchments of each tile.
  [[nodiscard]] LabelledBlock label(const Block& block, const ClosedCells& closed, Arena& arena,
                                    std::vector<TileCatchments>* described = nullptr) const;

  [[nodiscard]] double bytes() const {
    return 2.0 * sizeof(Run) * near_rims_.walls.size() +
           2.0 * sizeof(Cell) * near_rims_.sinks.size();
  }
  void fields(auto& visit) { visit(near_rims_); }

 private:
  struct HiddenCells {
    void fields(auto& visit) { visit(walls, sinks); }

    Runs walls;
    std::vector<Cell> sinks;
  };

  [[nodiscard]] Mask with_deep_pits(const Block& block, Arena& arena) const;

  const Options& options_;
  Extent terrain_;
  bool with_feet_;
  HiddenCells near_rims_;
};

}  // namespace spillpoint::terrain
