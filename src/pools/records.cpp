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
void rank(std::vector<Record>& list, const Limits& limits, Records& records, Total& left_out) {
  std::vector<std::pair<decltype(order_of(list[0])), std::size_t>> order;
  order.reserve(list.size());
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (meets(limits, list[i].max_depth, list[i].area, list[i].volume)) {
      order.emplace_back(order_of(list[i]), i);
    } else {
      ++records.left_out.count;
      left_out += list[i].volume;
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

Total rank_records(Records& records, const Limits& limits, Total left_out) {
  records.cuts.empty() ? rank(records.pools, limits, records, left_out)
                       : rank(records.cuts, limits, records, left_out);
  records.left_out.volume = static_cast<double>(left_out);
  return left_out;
}

}  // namespace spillpoint::terrain
