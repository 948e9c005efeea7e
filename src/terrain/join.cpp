#include "terrain/join.hpp"

#include <algorithm>
#include <cstdint>

#include "support/parallel.hpp"

namespace spillpoint::terrain {

constexpr Extent group_size = {8, 8};

template <typename Key>
Join<Key>::Join(GridView<const TileSummary<Key>> tiles, OpenSides open, bool diagonals,
                std::span<Arena> arenas)
    : arenas_(arenas) {
  std::vector<TileSummary<Key>> summaries;
  do {
    Tier& tier = tiers_.emplace_back(Tier{{tiles.rows(), tiles.columns()}, {}});
    const Tiling groups(tier.parts, group_size);
    tier.groups.resize(groups.size());
    run_jobs(worker_count(arenas.size(), groups.size()), groups.size(),
             [&](unsigned worker, std::size_t group) {
               const Window window = groups[group];
               tier.groups[group] =
                   merge<Key>(crop(tiles, window), open.of_part(window, tier.parts), diagonals,
                              arenas[worker]);
             });
    summaries.clear();
    for (const Merged<Key>& group : tier.groups) summaries.push_back(group.summary);
    tiles = {summaries.data(), groups.down(), groups.across()};
  } while (summaries.size() > 1);
}

template <typename Key>
Levels<Key> Join<Key>::levels(std::span<const Key> own) const {
  Levels<Key> above = {own};
  for (auto tier = tiers_.rbegin(); tier != tiers_.rend(); ++tier) {
    const Tiling groups(tier->parts, group_size);
    Levels<Key> levels(tier->parts.cells());
    for (std::size_t group = 0; group < groups.size(); ++group) {
      const auto parts =
          crop(GridView(levels.data(), tier->parts.rows, tier->parts.columns), groups[group]);
      for (std::size_t part = 0; const auto spills : tier->groups[group].spills) {
        const std::span<Key> part_levels = arenas_[0].take<Key>(spills.size());
        std::ranges::transform(spills, part_levels.begin(),
                               [&](auto spill) { return spill.level(above[group]); });
        parts(part / parts.columns(), part % parts.columns()) = part_levels;
        ++part;
      }
    }
    above = std::move(levels);
  }
  return above;
}

template class Join<std::int32_t>;
template class Join<std::int64_t>;

}  // namespace spillpoint::terrain
