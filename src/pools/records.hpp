// All that a verb lists, and the ranking of its pools or cuts, which takes one sort.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "pools/listing.hpp"
#include "support/shelved_list.hpp"

namespace spillpoint::terrain {

/// What a fill with no rain reports of a pool.
struct RankedPool {
  static RankedPool of(const Pool& pool, Cell tie) {
    return {pool.cells,  pool.level,  pool.max_depth, pool.area,
            pool.volume, pool.lowest, pool.spill,     tie};
  }
  [[nodiscard]] Pool record() const {
    return {cells, level, max_depth, area, volume, lowest, spill};
  }
  [[nodiscard]] std::pair<double, Cell> key() const { return {-volume, tie}; }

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

using ShelvedPools = ShelvedList<RankedPool>;

struct Records {
  [[nodiscard]] std::size_t pool_count() const;
  /// Calls `visit(index, pool)` for those from `first` up to `end`, wherever they are kept.
  void each_pool(std::size_t first, std::size_t end,
                 const std::function<void(std::size_t, const Pool&)>& visit) const;

  std::vector<Pool> pools;
  /// A terrain in blocks may keep its pools here instead.
  std::shared_ptr<const ShelvedPools> shelved_pools;
  std::vector<Cut> cuts;
  LeftOut left_out;
  std::optional<Balance> balance;

  // These are empty unless a query wants them. The first two have a value for each cell.

  /// The smallest listed pool that covers the cell, or its cut.
  std::vector<std::uint32_t> ids;
  /// The least uniform rain that puts the cell under water, or NaN.
  std::vector<double> wet_at;
  std::vector<CurvePoint> curves;
};

/// Sorts the pools or cuts, largest first, leaves out those that fall short, and renumbers the ids.
void rank_records(Records& records, const Limits& limits);

}  // namespace spillpoint::terrain
