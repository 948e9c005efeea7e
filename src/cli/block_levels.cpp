#include "cli/block_levels.hpp"

#include <utility>

namespace spillpoint::cli {

void BlockLevels::join() {
  levels_.push_back(levels_of(std::exchange(summaries_, {}), blocks_));
}

std::vector<terrain::Packet> BlockLevels::of_block(std::size_t index) const {
  std::vector<terrain::Packet> levels(levels_.size());
  for (std::size_t round = 0; round < levels.size(); ++round)
    levels[round] = get(levels_[round][index]);
  return levels;
}

BlockLevels::Ticket BlockLevels::put(const terrain::Packet& packet) {
  shelf_.write(used_, packet);
  return {std::exchange(used_, used_ + packet.size()), packet.size()};
}

terrain::Packet BlockLevels::get(Ticket ticket) const {
  terrain::Packet packet(ticket.size, '\0');
  shelf_.read(ticket.offset, packet);
  return packet;
}

/// Each part's ticket is for its summary, then for its spills, and then for its levels.
BlockLevels::Tickets BlockLevels::levels_of(Tickets parts, Extent size) {
  const Tiling groups(size, {2, 2});
  const auto each_part = [&](std::size_t group, auto visit) {
    const auto own = crop(GridView(parts.data(), size.rows, size.columns), groups[group]);
    for (std::size_t row = 0; row < own.rows(); ++row) std::ranges::for_each(own.row(row), visit);
  };
  Tickets above;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    std::vector<terrain::Packet> summaries;
    each_part(group, [&](Ticket part) { summaries.push_back(get(part)); });
    const terrain::JoinedPackets joined =
        terrain::join_packets({summaries.data(), groups[group].rows, groups[group].columns});
    above.push_back(put(joined.summary));
    auto spills = joined.spills.begin();
    each_part(group, [&](Ticket& part) { part = put(*spills++); });
  }
  above = above.size() == 1 ? Tickets(1) : levels_of(above, {groups.down(), groups.across()});
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const terrain::Packet levels = get(above[group]);
    each_part(group, [&](Ticket& part) { part = put(terrain::descend(get(part), levels)); });
  }
  return parts;
}

/// Each way, a group's parts have four rims, less those along the terrain's edge.
std::size_t longest_joined_rims(Extent raster, Extent block) {
  std::size_t longest = 0;
  for (Extent part = block; part.rows < raster.rows || part.columns < raster.columns;) {
    const Extent group = {std::min(2 * part.rows, raster.rows),
                          std::min(2 * part.columns, raster.columns)};
    const auto rims = [](std::size_t own, std::size_t all, std::size_t whole) {
      return own >= whole ? 0 : all == whole ? 2 : 4;
    };
    longest = std::max(longest, group.rows * rims(part.columns, group.columns, raster.columns) +
                                    group.columns * rims(part.rows, group.rows, raster.rows));
    part = group;
  }
  return longest;
}

}  // namespace spillpoint::cli
