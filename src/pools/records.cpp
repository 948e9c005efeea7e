#include "pools/records.hpp"

#include <algorithm>
#include <tuple>

namespace spillpoint::terrain {
namespace {

double order_of(const Pool& pool) {
  return -pool.volume;
}

/// No two cuts end at the same cell, so their order does not depend on how they were listed.
std::tuple<double, Cell, Cell> order_of(const Cut& cut) {
  return {-cut.volume, cut.line[1], cut.line.back()};
}

template <typename Record>
void rank(std::vector<Record>& list, const Limits& limits, Records& records) {
  std::vector<std::pair<decltype(order_of(list[0])), std::size_t>> order;
  order.reserve(list.size());
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (meets(limits, list[i].max_depth, list[i].area, list[i].volume)) {
      order.emplace_back(order_of(list[i]), i);
    } else {
      records.left_out.add(list[i].volume);
    }
  }
  std::ranges::sort(order);
  std::vector<Record> kept;
  kept.reserve(order.size());
  std::vector<std::uint32_t> new_ids(list.size() + 1);
  for (const auto& [key, i] : order) {
    kept.push_back(std::move(list[i]));
    new_ids[i + 1] = kept.size();
  }
  list = std::move(kept);
  for (std::uint32_t& id : records.ids) id = new_ids[id];
}

}  // namespace

void rank_records(Records& records, const Limits& limits) {
  records.cuts.empty() ? rank(records.pools, limits, records) : rank(records.cuts, limits, records);
}

std::size_t Records::pool_count() const {
  return shelved_pools ? shelved_pools->size() : pools.size();
}

void Records::each_pool(std::size_t first, std::size_t end,
                        const std::function<void(std::size_t, const Pool&)>& visit) const {
  constexpr std::size_t length = ShelvedPools::page_length;
  std::vector<RankedPool> page;
  for (std::size_t i = first; i < end; ++i) {
    if (shelved_pools && (i == first || i % length == 0)) page = shelved_pools->page(i / length);
    visit(i, shelved_pools ? page[i % length].record() : pools[i]);
  }
}

}  // namespace spillpoint::terrain
