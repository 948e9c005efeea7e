#include "fill/join.hpp"

#include <algorithm>

namespace spillpoint::terrain {
namespace {

template <typename Key>
using Rim = std::span<Spill<Key, Terminal>>;

/// Writes the passes between the rims on either side of a seam, at most two a cell, and returns
/// their end.
template <typename Key>
Pass<Key, Terminal>* list_seam_passes(Rim<Key> one, Rim<Key> other, bool diagonals,
                                      Pass<Key, Terminal>* end) {
  // Of a run of passes between the same two terminals, only the lowest is kept.
  Pass<Key, Terminal> run = {std::max(one[0].height, other[0].height), one[0].node, other[0].node};
  for (std::size_t i = 1; i < one.size(); ++i) {
    const Key height = std::max(one[i].height, other[i].height);
    const bool run_ends = (one[i].node != run.one) | (other[i].node != run.other);
    *end = run;
    end += run_ends;
    run = {std::min(height, run_ends ? height : run.height), one[i].node, other[i].node};
  }
  *end++ = run;
  if (!diagonals) return end;

  // A diagonal matters only where both other cells of its square are higher than its ends.
  const auto add_if_lower = [&](std::size_t here, std::size_t there) {
    const Key height = std::max(one[here].height, other[there].height);
    if (height < std::min(one[there].height, other[here].height)) {
      *end++ = {height, one[here].node, other[there].node};
    }
  };
  for (std::size_t i = 1; i < one.size(); ++i) {
    add_if_lower(i - 1, i);
    add_if_lower(i, i - 1);
  }
  return end;
}

/// Gives a terminal the next number, unless it has one.
inline Terminal number(Terminal& slot, Terminal& nodes) {
  slot = std::min(slot, nodes);
  nodes += slot == nodes;
  return slot;
}

/// Strings together one side of all the parts in a row or a column, with the graph's numbers.
template <typename Key>
Rim<Key> long_rim(GridView<const TileSummary<Key>> parts, std::size_t line, std::size_t which,
                  JoinedGraph<Key>& graph, Arena& arena) {
  const bool is_row = which == side::top || which == side::bottom;
  const std::size_t first = is_row ? line * parts.columns() : line;
  const std::size_t step = is_row ? 1 : parts.columns();
  std::size_t length = 0;
  for (std::size_t i = 0; i < (is_row ? parts.columns() : parts.rows()); ++i)
    length += parts.data()[first + i * step].rims[which].size();
  const Rim<Key> cells = arena.take<Spill<Key, Terminal>>(length);
  auto end = cells.begin();
  Terminal nodes = graph.nodes;
  for (std::size_t part = first; end != cells.end(); part += step) {
    const std::span<Terminal> numbers = graph.numbers[part];
    for (const auto cell : parts.data()[part].rims[which])
      *end++ = {cell.height, number(numbers[cell.node], nodes)};
  }
  graph.nodes = nodes;
  return cells;
}

}  // namespace

template <typename Key>
JoinedGraph<Key> join_graphs(GridView<const TileSummary<Key>> parts, Edges edges, Arena& arena,
                             Arena& scratch) {
  const std::span all(parts.data(), parts.rows() * parts.columns());
  JoinedGraph<Key> graph;
  std::size_t most_passes = 0;
  for (const TileSummary<Key>& part : all) {
    graph.numbers.push_back(scratch.take<Terminal>(part.terminals));
    std::ranges::fill(graph.numbers.back(), UINT32_MAX);
    graph.numbers.back()[outside] = outside;  // Only the outside is shared between parts.
    most_passes += part.tree.size();
    for (const auto rim : part.rims) most_passes += rim.size();
  }
  const std::array<std::size_t, 4> outer_lines = {0, parts.rows() - 1, 0, parts.columns() - 1};
  for (std::size_t which = 0; which < 4; ++which) {
    if (edges.has_rim(which))
      graph.whole.rims[which] = long_rim(parts, outer_lines[which], which, graph, arena);
  }
  graph.whole.terminals = graph.nodes;

  auto* const passes = scratch.take<Pass<Key, Terminal>>(most_passes).data();
  auto* end = passes;
  for (std::size_t part = 0; part < all.size(); ++part) {
    const std::span<Terminal> numbers = graph.numbers[part];
    for (Terminal& slot : numbers) number(slot, graph.nodes);
    for (const auto [height, one, other] : all[part].tree)
      *end++ = {height, numbers[one], numbers[other]};
  }
  // A seam runs the whole way across, which takes care of the parts' corners.
  const auto rim = [&](std::size_t line, std::size_t which) {
    return long_rim(parts, line, which, graph, scratch);
  };
  for (std::size_t row = 1; row < parts.rows(); ++row)
    end = list_seam_passes<Key>(rim(row - 1, side::bottom), rim(row, side::top), edges.diagonals,
                                end);
  for (std::size_t i = 1; i < parts.columns(); ++i)
    end = list_seam_passes<Key>(rim(i - 1, side::right), rim(i, side::left), edges.diagonals, end);
  if (edges.wraps && edges.sides == all_sides)
    end = list_seam_passes<Key>(rim(parts.columns() - 1, side::right), rim(0, side::left),
                                edges.diagonals, end);
  for (std::size_t which = 0; which < (edges.wraps ? 2U : 4U); ++which) {
    if (!edges.sides[which] || !edges.are_outlets) continue;
    for (const auto cell : rim(outer_lines[which], which))
      *end++ = {cell.height, cell.node, outside};
  }
  graph.passes = {passes, end};
  return graph;
}

template <typename Key>
Joined<Key> join(GridView<const TileSummary<Key>> parts, Edges edges, Arena& arena) {
  Arena scratch;
  const auto [whole, numbers, nodes, passes] = join_graphs(parts, edges, arena, scratch);
  const auto leads_out = [](auto pass) { return (pass.one == outside) != (pass.other == outside); };
  if (whole.terminals == 1 && nodes > 1 && std::ranges::none_of(passes, leads_out))
    throw NoOutlet();

  PassGraph<Key, Terminal> graph(Target::baseline, scratch, nodes, whole.terminals, passes.size());
  const auto spills = graph.contract(passes, nodes, whole.terminals);
  Joined<Key> joined = {whole, {}};
  joined.summary.tree = graph.tree_of_fixed(whole.terminals, arena);
  for (const auto own : numbers) {
    const auto part_spills = arena.take<Spill<Key, Terminal>>(own.size());
    std::ranges::transform(own, part_spills.begin(), [&](Terminal node) { return spills[node]; });
    joined.spills.emplace_back(part_spills);
  }
  return joined;
}

template JoinedGraph<std::int32_t> join_graphs(GridView<const TileSummary<std::int32_t>>, Edges,
                                               Arena&, Arena&);
template JoinedGraph<std::int64_t> join_graphs(GridView<const TileSummary<std::int64_t>>, Edges,
                                               Arena&, Arena&);
template Joined<std::int32_t> join(GridView<const TileSummary<std::int32_t>>, Edges, Arena&);
template Joined<std::int64_t> join(GridView<const TileSummary<std::int64_t>>, Edges, Arena&);

}  // namespace spillpoint::terrain
