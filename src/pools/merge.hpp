// One list of pools from those of many blocks. All the lists wait on a shelf, so their length is
// not limited by memory.
#pragma once

#include <memory>
#include <vector>

#include "pools/records.hpp"

namespace spillpoint::terrain {

/// Some of a terrain's pools, largest first, and those among them that fell short of the limits.
struct PoolList {
  void fields(auto& visit) { visit(pools, left_out); }

  std::vector<RankedPool> pools;
  LeftOut left_out;
};

/// Keeps a reference to the shelf.
class PoolMerge {
 public:
  PoolMerge(Shelf& shelf, bool wants_ids)
      : shelf_(shelf), wants_ids_(wants_ids), merged_(std::make_shared<ShelvedPools>(shelf)) {}

  /// The lists are numbered from 0 as they are added.
  void add(const PoolList& list);
  /// The memory that the lists so far will take, at the end of the merge.
  [[nodiscard]] double needed_bytes() const { return needed_; }

  void merge();
  /// The final id of each pool of a list, if ids are wanted.
  [[nodiscard]] const std::vector<std::uint32_t>& ids(std::size_t list) const { return ids_[list]; }
  /// The same for one pool, by its id in its own list. Id 0 stays 0.
  [[nodiscard]] std::uint32_t id(std::size_t list, std::uint32_t own) const {
    return own == 0 ? 0 : ids_[list][own - 1];
  }
  void give_to(Records& records) const {
    records.shelved_pools = merged_;
    records.left_out = left_out_;
  }

 private:
  Shelf& shelf_;
  bool wants_ids_;
  double needed_ = 0;
  std::vector<ShelvedPools> lists_;
  std::vector<std::vector<std::uint32_t>> ids_;
  std::shared_ptr<ShelvedPools> merged_;
  LeftOut left_out_;
};

}  // namespace spillpoint::terrain
