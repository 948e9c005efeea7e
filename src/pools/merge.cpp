#include "pools/merge.hpp"

#include <algorithm>
#include <stdexcept>

namespace spillpoint::terrain {

void PoolMerge::add(const PoolList& list) {
  const std::size_t count = lists_.emplace_back(shelf_, list.pools).size();
  left_out_ += list.left_out;
  // The places of the pages take less than a byte for each pool.
  needed_ += 256 + sizeof(RankedPool) * std::min(count, ShelvedPools::page_length) +
             (1 + wants_ids_ * sizeof(std::uint32_t)) * count;
}

void PoolMerge::merge() {
  ids_.resize(lists_.size());
  for (std::size_t list = 0; wants_ids_ && list < lists_.size(); ++list)
    ids_[list].reserve(lists_[list].size());
  merge_lists(lists_, [&](std::size_t list, const RankedPool& pool) {
    merged_->push_back(pool);
    if (!wants_ids_) return;
    if (merged_->size() > UINT32_MAX)
      throw std::length_error("there are more pools than ids of 32 bits; give them a least size");
    ids_[list].push_back(merged_->size());
  });
  merged_->close();
  lists_.clear();
}

}  // namespace spillpoint::terrain
