#include "terrain/cut_list.hpp"

#include <iterator>

#include "pools/records.hpp"

namespace spillpoint::terrain {
namespace {

struct CutSummary {
  void fields(auto& visit) {
    std::size_t count = cuts.size();
    visit(count, shared, left_out);
    cuts.resize(count);
    for (Cut& cut : cuts) {
      visit(cut.cells, cut.pit_height, cut.max_depth, cut.length, cut.area, cut.volume, cut.line,
            cut.is_channel);
    }
  }

  std::vector<Cut> cuts;
  CutTrail shared;
  LeftOut left_out;
};

/// The hub's memory for a cut. Ranking holds it twice, with a sort key, ids and its line's
/// allocation.
constexpr double ranked_cut_bytes = 2 * sizeof(Cut) + 72;
/// The hub's memory for a step of a cut that crosses between blocks. The step is copied as its list
/// grows, and is then linked to others.
constexpr double shared_step_bytes = 2 * sizeof(CutStep) + 16;
/// The same for a lowered cell of such a cut, which at worst needs a record of its own.
constexpr double shared_cell_bytes = 2 * sizeof(LoweredCell) + sizeof(Cut) + 48;

}  // namespace

BlockCuts::BlockCuts(CutTrail trail, std::span<const Cell> cut_from_outside, const Window& place,
                     Extent terrain, const Options& options)
    : place_(place),
      columns_(terrain.columns),
      own_(std::move(trail)),
      shared_(take_shared_trail(own_, place, columns_, cut_from_outside)),
      records_(gather_cuts(own_, options, terrain)) {
  rank_records(records_, options.query.limits);
}

Packet BlockCuts::summary() && {
  return pack(CutSummary{std::move(records_.cuts), std::move(shared_), records_.left_out});
}

std::vector<std::uint32_t> BlockCuts::ids(std::span<const std::uint32_t> listed) && {
  for (std::uint32_t& id : records_.ids) id = id == 0 ? 0 : listed[id - 1];
  std::vector<std::uint32_t> grid(place_.cells());
  spread_ids(own_.lowered, records_.ids, place_, columns_, grid);
  spread_ids(shared_.lowered, listed.subspan(records_.cuts.size()), place_, columns_, grid);
  return grid;
}

void CutList::add(const Packet& summary, double bytes) {
  CutSummary block;
  unpack(summary, block);
  for (const Cut& cut : block.cuts) needed_ += ranked_cut_bytes + 8.0 * cut.line.size();
  needed_ += shared_step_bytes * block.shared.steps.size() +
             shared_cell_bytes * block.shared.lowered.size();
  if (needed_ > bytes) return;
  own_cuts_.push_back(std::move(block.cuts));
  std::ranges::copy(block.shared.lowered, std::back_inserter(shared_.lowered));
  std::ranges::copy(block.shared.steps, std::back_inserter(shared_.steps));
  records_.left_out += block.left_out;
}

void CutList::rank() {
  std::ranges::sort(shared_.lowered, {}, &LoweredCell::cell);
  Records shared = gather_cuts(shared_, options_, blocks_.terrain());
  // The ids of the shared cells come first, and then one for each of the blocks' own cuts.
  records_.ids = std::move(shared.ids);
  records_.cuts = std::move(shared.cuts);
  std::size_t count = records_.cuts.size();
  for (const std::vector<Cut>& cuts : own_cuts_) count += cuts.size();
  records_.cuts.reserve(count);
  for (std::vector<Cut>& cuts : own_cuts_) {
    ids_.emplace_back(cuts.size());
    for (Cut& cut : cuts) {
      records_.cuts.push_back(std::move(cut));
      records_.ids.push_back(records_.cuts.size());
    }
    release(cuts);
  }
  rank_records(records_, options_.query.limits);

  auto next = records_.ids.begin() + shared_.lowered.size();
  for (std::vector<std::uint32_t>& ids : ids_) {
    for (std::uint32_t& id : ids) id = *next++;
  }
  const std::size_t columns = blocks_.terrain().columns;
  for (std::size_t i = 0; const auto [cell, depth] : shared_.lowered)
    ids_[blocks_.block_at(cell / columns, cell % columns)].push_back(records_.ids[i++]);
  release(shared_.lowered);
  release(records_.ids);
}

std::vector<std::uint32_t> CutList::ids_for(std::size_t block) const {
  return ids_.empty() ? std::vector<std::uint32_t>() : ids_[block];
}

void CutList::move_to(Records& records) {
  records.cuts = std::move(records_.cuts);
  records.left_out = records_.left_out;
}

}  // namespace spillpoint::terrain
