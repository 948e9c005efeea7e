#include "pools/shelved.hpp"

#include <algorithm>
#include <queue>
#include <tuple>

namespace spillpoint::terrain {

RankedPool::RankedPool(const Pool& pool, Cell tie_breaker)
    : cells(pool.cells),
      level(pool.level),
      max_depth(pool.max_depth),
      area(pool.area),
      volume(pool.volume),
      lowest(pool.lowest),
      spill(pool.spill),
      tie(tie_breaker) {}

Pool RankedPool::record() const {
  return {cells, level, max_depth, area, volume, lowest, spill};
}

void ShelvedPools::add_page(const std::vector<RankedPool>& pools) {
  pages_.push_back(shelf_.put(pack(pools)));
  size_ += pools.size();
}

std::vector<RankedPool> ShelvedPools::page(std::size_t number) const {
  std::vector<RankedPool> pools;
  unpack(shelf_.get(pages_[number]), pools);
  return pools;
}

void PoolMerge::add(const PoolList& list) {
  constexpr std::size_t length = ShelvedPools::page_length;
  const std::size_t count = list.pools.size();
  ShelvedPools& shelved = lists_.emplace_back(shelf_);
  for (std::size_t first = 0; first < count; first += length)
    shelved.add_page({&list.pools[first], list.pools.data() + std::min(first + length, count)});
  left_out_ += list.left_out;
  // The places of the pages take less than a byte for each pool.
  needed_ += 256 + sizeof(RankedPool) * std::min(count, length) +
             (1 + wants_ids_ * sizeof(std::uint32_t)) * count;
}

void PoolMerge::merge() {
  constexpr std::size_t length = ShelvedPools::page_length;
  std::vector<std::vector<RankedPool>> pages(lists_.size());
  std::vector<std::size_t> taken(lists_.size());
  // Each list offers its largest remaining pool.
  using Offer = std::tuple<double, Cell, std::size_t>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  const auto offer_next = [&](std::size_t list) {
    if (taken[list] == lists_[list].size()) return;
    if (taken[list] % length == 0) pages[list] = lists_[list].page(taken[list] / length);
    const RankedPool& pool = pages[list][taken[list] % length];
    offers.emplace(-pool.volume, pool.tie, list);
  };
  ids_.resize(lists_.size());
  for (std::size_t list = 0; list < lists_.size(); ++list) {
    if (wants_ids_) ids_[list].resize(lists_[list].size());
    offer_next(list);
  }

  std::vector<RankedPool> page;
  Heartbeat heartbeat;
  for (std::uint64_t id = 1; !offers.empty(); ++id, heartbeat.step()) {
    const std::size_t list = std::get<2>(offers.top());
    offers.pop();
    if (wants_ids_ && id > UINT32_MAX) throw std::length_error("there are too many pools for ids");
    if (wants_ids_) ids_[list][taken[list]] = id;
    page.push_back(pages[list][taken[list]++ % length]);
    offer_next(list);
    if (page.size() < length && !offers.empty()) continue;
    merged_->add_page(page);
    page.clear();
  }
  lists_.clear();
}

}  // namespace spillpoint::terrain
