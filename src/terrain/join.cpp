// Tiles are merged in groups, and the groups in groups, until one is left, whose only terminal is
// the outside. The levels then come back down the same way. Only the last and smallest merge is
// serial.
#include "terrain/join.hpp"

#include <algorithm>
#include <cstdint>

#include "support/parallel.hpp"
#include "terrain/merge.hpp"

namespace spillpoint::terrain {

constexpr std::size_t group_side = 8;

template <typename Key>
Levels<Key> join(GridView<const TileSummary<Key>> tiles, bool diagonals, bool open_edge,
                 std::span<Arena> arenas) {
  const Tiling groups(tiles.rows(), tiles.columns(), group_side, group_side);
  std::vector<Merged<Key>> merged(groups.size());
  std::vector<TileSummary<Key>> summaries(groups.size());
  run_jobs(worker_count(arenas.size(), groups.size()), groups.size(),
           [&](unsigned worker, std::size_t group) {
             const Window window = groups[group];
             const OpenSides open = {window.top == 0, window.top + window.rows == tiles.rows(),
                                     window.left == 0,
                                     window.left + window.columns == tiles.columns(), open_edge};
             merged[group] = merge<Key>(crop(tiles, window), open, diagonals, arenas[worker]);
             summaries[group] = merged[group].summary;
           });
  const Levels<Key> group_levels =
      groups.size() == 1 ? Levels<Key>{{&bottom_key<Key>, 1}}
                         : join<Key>({summaries.data(), groups.down(), groups.across()}, diagonals,
                                     open_edge, arenas);

  Levels<Key> levels(tiles.rows() * tiles.columns());
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const auto parts = crop(GridView(levels.data(), tiles.rows(), tiles.columns()), groups[group]);
    for (std::size_t part = 0; const auto spills : merged[group].spills) {
      const std::span<Key> part_levels = arenas[0].take<Key>(spills.size());
      std::ranges::transform(spills, part_levels.begin(),
                             [&](auto spill) { return spill.level(group_levels[group]); });
      parts(part / parts.columns(), part % parts.columns()) = part_levels;
      ++part;
    }
  }
  return levels;
}

template Levels<std::int32_t> join(GridView<const TileSummary<std::int32_t>>, bool, bool,
                                   std::span<Arena>);
template Levels<std::int64_t> join(GridView<const TileSummary<std::int64_t>>, bool, bool,
                                   std::span<Arena>);

}  // namespace spillpoint::terrain
