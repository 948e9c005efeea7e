// The tree of a table's pools, for a rain, a nested report or curves. The tree works in doubles, so
// the decimals are first scaled to whole numbers where that is exact. Their differences then carry
// no binary noise.
#pragma once

#include <optional>
#include <span>

#include "pools/profile_pools.hpp"
#include "profile/ledger.hpp"

namespace spillpoint::table {

/// Rounds to 15 digits.
Number to_number(double value);

class TablePools {
 public:
  /// `all` holds the groups one after another, and `starts` where each begins and the last ends.
  /// `rain` is in the unit of the heights.
  TablePools(const profile::Section<profile::DecimalRules>& all,
             std::span<const std::size_t> starts, const profile::Plan& plan, bool are_depths,
             std::optional<double> rain);

  /// Raises the heights of `all` to the water.
  void raise(std::span<Number> heights) const;
  /// A cell is an index of `all`.
  [[nodiscard]] terrain::Records records(const terrain::Query& query) const {
    return pools_->records(water_, query);
  }
  [[nodiscard]] Balance balance() const { return water_.balance(pools_->units().volume()); }

 private:
  std::optional<terrain::ProfilePools> pools_;
  terrain::Water water_;
};

}  // namespace spillpoint::table
