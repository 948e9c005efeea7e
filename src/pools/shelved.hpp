// Lists of pools that are too long for memory. Each block ranks its own pools, and that list waits
// on a shelf in pages. A merge then ranks them all, and holds only one page of each list at a time.
// It takes O(n log b) time for n pools in b blocks. Knuth 1973, on external sorting.
#pragma once

#include <memory>
#include <vector>

#include "pools/records.hpp"
#include "support/shelf.hpp"

namespace spillpoint::terrain {

/// What a fill with no rain reports of a pool.
struct RankedPool {
  RankedPool() = default;
  RankedPool(const Pool& pool, Cell tie_breaker);
  [[nodiscard]] Pool record() const;

  std::uint64_t cells;
  double level;
  double max_depth;
  double area;
  double volume;
  Cell lowest;
  Cell spill;
  /// Of two pools with equal volumes, the one with the lesser value here comes first.
  Cell tie;
};

/// Some of a terrain's pools, largest first, and those among them that fell short of the limits.
struct PoolList {
  void fields(auto& visit) { visit(pools, left_out); }

  std::vector<RankedPool> pools;
  LeftOut left_out;
};

/// A list on a shelf. Keeps a reference to the shelf.
class ShelvedPools {
 public:
  static constexpr std::size_t page_length = 256;

  explicit ShelvedPools(Shelf& shelf) : shelf_(shelf) {}

  /// Only the last page may be short.
  void add_page(const std::vector<RankedPool>& pools);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// Several threads may call it at once.
  [[nodiscard]] std::vector<RankedPool> page(std::size_t number) const;

 private:
  Shelf& shelf_;
  std::vector<Shelf::Place> pages_;
  std::size_t size_ = 0;
};

/// Makes one list of many. Keeps a reference to the shelf.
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
