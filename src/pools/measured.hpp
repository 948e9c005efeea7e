// Ground whose pools have been found and measured, and the questions that it then answers. A
// terrain and a profile differ only in how they are measured.
#pragma once

#include <vector>

#include "pools/records.hpp"

namespace spillpoint::terrain {

class MeasuredPools {
 public:
  virtual ~MeasuredPools() = default;

  [[nodiscard]] virtual const PoolTree& tree() const = 0;
  [[nodiscard]] virtual RealUnits units() const = 0;

  /// `depth` is in real units. `runoff` is empty, or for each cell what the depth is multiplied by.
  [[nodiscard]] virtual Water rain(double depth, GridView<const double> runoff) const = 0;
  /// Writes the ground with its water. It needs floats, unless the pools are brimming.
  virtual void raise(const Water& water, Cells result) const = 0;

  [[nodiscard]] Records records(const Water& water, const Query& query) const {
    const auto list = [&](const Water& held) {
      return list_pools(
          tree(), held, [&](Node pool) { return when_full(pool); }, units(), query.is_nested,
          query.limits);
    };
    Listing listing =
        water.is_from_rain || query.is_nested ? list(water) : list(brimming_outermost());
    Records found;
    found.left_out = listing.left_out;
    if (water.is_from_rain) found.balance = water.balance(units().volume());
    if (query.wants_ids) found.ids = ids(water, listing, query.is_nested);
    if (query.wants_wet_at) found.wet_at = wet_at();
    if (query.wants_curves)
      found.curves =
          trace_curves(tree(), listing, widenings(query.is_nested), units(), query.is_nested);
    found.pools = std::move(listing.pools);
    for (Pool& pool : found.pools) {
      pool.lowest = cell_of(pool.lowest);
      pool.spill = cell_of(pool.spill);
    }
    return found;
  }

  [[nodiscard]] virtual std::vector<double> wet_at() const = 0;

 protected:
  /// The water of an endless rain, for a list of only the outermost pools.
  [[nodiscard]] virtual Water brimming_outermost() const { return Water::brimming(tree()); }
  [[nodiscard]] virtual WetGround when_full(Node pool) const = 0;
  [[nodiscard]] virtual std::vector<std::uint32_t> ids(const Water& water, const Listing& listing,
                                                       bool is_nested) const = 0;
  /// If `is_nested`, a merge's widenings must include the area of its children.
  [[nodiscard]] virtual AddWidenings widenings(bool is_nested) const = 0;
  /// Translates a cell of the tree to the caller's numbering.
  [[nodiscard]] virtual Cell cell_of(Cell cell) const { return cell; }
};

}  // namespace spillpoint::terrain
