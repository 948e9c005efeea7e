// Finding the closed cells of a block. A region that reaches the block's rim may let water out in
// another block, and asking about that takes one round. The question is put as a fill of ground
// that is 0 in the regions and 1 elsewhere: a region is open exactly if its level stays 0.
#pragma once

#include "ground/walls.hpp"
#include "terrain/verb.hpp"

namespace spillpoint::terrain {

inline Packet summarise_regions(const Regions& regions, const Block& block,
                                std::vector<Terminal>& terminal_of_part) {
  using RimCell = Spill<std::int32_t, Terminal>;
  const Extent size = block.ground.cells.extent();
  const Edges edges = edges_of(block.ground.options, block.edges);
  std::array<std::vector<RimCell>, 4> rims;
  for (std::size_t which = 0; which < 4; ++which) {
    const bool is_row = which == side::top || which == side::bottom;
    if (edges.has_rim(which)) rims[which].assign(is_row ? size.columns : size.rows, {1, outside});
  }
  // A pass at height 1 from each terminal to the outside keeps the graph connected.
  std::vector<Pass<std::int32_t, Terminal>> tree;
  terminal_of_part.assign(regions.parts.count, outside);
  for (std::size_t i = 0; i < regions.runs.size(); ++i) {
    const auto [row, begin, end] = regions.runs[i];
    const Sides touched = sides_of(regions.runs[i].window(), size);
    for (std::size_t which = 0; which < 4; ++which) {
      if (!touched[which] || !edges.has_rim(which)) continue;
      Terminal& terminal = terminal_of_part[regions.parts.of_run[i]];
      if (terminal == outside && !regions.is_open[regions.parts.of_run[i]]) {
        terminal = tree.size() + 1;
        tree.push_back({1, terminal, outside});
      }
      const bool is_row = which == side::top || which == side::bottom;
      std::fill_n(&rims[which][is_row ? begin : row], is_row ? end - begin : 1,
                  RimCell{0, terminal});
    }
  }
  return pack_summary<std::int32_t>({tree.size() + 1, tree, {rims[0], rims[1], rims[2], rims[3]}},
                                    edges);
}

/// Returns nothing if the block's answers are not enough yet, and sets `question` to its summary
/// for the next round.
inline std::optional<ClosedCells> find_closed_cells(const Block& block, Packet& question) {
  if (block.edges == all_sides) return find_closed_cells(block.ground, all_sides, {});
  std::size_t round = 0;
  return find_closed_cells(block.ground, block.edges, [&](Regions& regions) {
    std::vector<Terminal> terminals;
    question = summarise_regions(regions, block, terminals);
    if (round == block.told.answers.size()) return false;
    const std::vector<std::int32_t> levels =
        unpack_levels<std::int32_t>(block.told.answers[round++], question);
    for (std::size_t part = 0; part < terminals.size(); ++part) {
      if (terminals[part] != outside) regions.is_open[part] = levels[terminals[part]] <= 0;
    }
    return true;
  });
}

}  // namespace spillpoint::terrain
