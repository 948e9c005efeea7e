// What a sector tells the plan of its spillways. A pit's spillway is the way that its water takes
// once it overflows: up to the lowest pass, down to the bottom of the next basin, and so on to an
// outlet. So it crosses the spill point of the pit's pool.
//
// The plan needs only the ways between the sector's rim, its outlets and its open patches. The
// other branches of the tree of passes are pruned, and each stretch without a fork becomes a link.
#pragma once

#include <vector>

#include "carve/basins.hpp"
#include "carve/pass_tree.hpp"

namespace spillpoint::terrain {

/// One sector's pruned tree of passes. Only the basins at the ends of its links are kept, and they
/// are numbered anew. Basin 0 is still that of the outlets.
template <typename Key>
struct SpillSketch {
  struct Link {
    Key highest_pass;
    Key lowest_pass;
    std::uint32_t from;
    std::uint32_t to;
    std::uint32_t steps_end;
  };
  struct Pit {
    Spot spot;
    std::uint32_t basin;
  };

  void fields(auto& visit) { visit(basins, links, steps, rim_heights, rim_basins, pits); }

  std::uint32_t basins = 1;
  std::vector<Link> links;
  /// The steps over the passes of each link.
  std::vector<SpotStep> steps;
  // These two are in the order of each_rim_cell.
  std::vector<Key> rim_heights;
  std::vector<std::uint16_t> rim_basins;
  /// By open patch.
  std::vector<Pit> pits;
};

/// One thread's scratch space for sketches of spillways.
template <typename Key>
class SpillSketcher {
 public:
  /// `whole` is the uncut ground. `pits` has a cell of each of the sector's open patches.
  template <typename T>
  SpillSketch<Key> sketch(const Surface<T>& whole, const Window& sector, std::span<const Spot> pits,
                          Target target) {
    survey_basins(target, whole, sector, basins_);
    SpillSketch<Key> sketch;
    numbers_.assign(basins_.count, unnumbered);
    numbers_[outside] = outside;
    const GridView<const T> heights = crop(whole.heights(), sector);
    each_rim_cell(sector.extent(), [&](std::size_t row, std::size_t column) {
      sketch.rim_heights.push_back(basin_key(heights(row, column)));
      sketch.rim_basins.push_back(number(basins_.basin_at(spot_at(row, column)), sketch));
    });
    for (const Spot pit : pits) sketch.pits.push_back({pit, number(basins_.basin_at(pit), sketch)});
    add_links(sketch);
    return sketch;
  }

 private:
  static constexpr std::uint32_t unnumbered = UINT32_MAX;

  std::uint32_t number(std::uint32_t basin, SpillSketch<Key>& sketch) {
    if (numbers_[basin] == unnumbered) numbers_[basin] = sketch.basins++;
    return numbers_[basin];
  }

  void add_links(SpillSketch<Key>& sketch) {
    // Any numbered basin will do as the root, since the plan can follow a link either way.
    tree_.grow(basins_.passes, basins_.count, basins_.basin_at(Spot{0, 0}));
    // How many kept branches lead into each basin. The numbered basins count as forks.
    branches_.resize(basins_.count);
    std::ranges::transform(numbers_, branches_.begin(),
                           [](std::uint32_t own) { return own == unnumbered ? 0 : 2; });
    for (const std::uint32_t basin : tree_.upstream_first())
      branches_[tree_.outflow(basin).parent] += branches_[basin] != 0;

    for (std::uint32_t basin : tree_.upstream_first()) {
      if (branches_[basin] < 2) continue;
      const std::uint32_t from = number(basin, sketch);
      Key highest = std::numeric_limits<Key>::min();
      Key lowest = std::numeric_limits<Key>::max();
      do {
        const auto [parent, pass] = tree_.outflow(basin);
        const auto [height, one, other] = basins_.passes[pass];
        highest = std::max(highest, height);
        lowest = std::min(lowest, height);
        const SpotStep step = basins_.steps[pass];
        sketch.steps.push_back(one == basin ? step : step.reversed());
        basin = parent;
      } while (branches_[basin] < 2);
      sketch.links.push_back({highest, lowest, from, number(basin, sketch),
                              static_cast<std::uint32_t>(sketch.steps.size())});
    }
  }

  SectorBasins<Key> basins_;
  PassTree<Key> tree_;
  // These two are by basin.
  std::vector<std::uint32_t> numbers_;
  std::vector<std::uint32_t> branches_;
};

}  // namespace spillpoint::terrain
