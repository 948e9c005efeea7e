// Giving each row of a table its result: as the rows pass, or from a first pass over all of them.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "cli/request.hpp"
#include "profile/decimal_rules.hpp"
#include "profile/ledger.hpp"
#include "profile/section.hpp"
#include "table/groups.hpp"
#include "table/table.hpp"

namespace spillpoint::cli {

class TableSolver {
 public:
  /// Unless the request can stream, this reads the whole table and solves it.
  TableSolver(const Request& request, table::Table& table);

  /// The next block that has not had its results.
  bool take(table::Block& block);

  /// Sets the results of a parsed batch, and calls `see(group, point)` for each value. A point's
  /// heights count upward, even with --depths. Batches must come in order.
  template <typename See>
  void solve(table::Batch& batch, See see) {
    groups_.locate(batch);
    if (streams_) upstream_.resize(groups_.size());
    for (table::Row& row : batch.rows) {
      if (row.kind != table::Row::Kind::value) continue;
      profile::Point point = {
          {batch.block.first_line + row.line, row.distance}, upward(row.height), {}};
      if (streams_) {
        std::optional<Upstream>& last = upstream_[row.group];
        require_room_for_slope(point.ground, point.place.line);
        point.result =
            last ? rules_.lowered(point.ground, last->result, last->x, row.distance) : point.ground;
        last = {point.result, row.distance};
      } else {
        const std::size_t slot = next_slots_[row.group]++;
        point.result = results_[slot];
        point.drains_to = drains_to_first_[slot] ? Outlet::first : Outlet::last;
      }
      row.result = upward(point.result);
      see(row.group, point);
    }
  }

  /// From a table's value to a height, or back.
  [[nodiscard]] Number upward(Number value) const { return request_.depths ? -value : value; }

  [[nodiscard]] const profile::DecimalRules& rules() const { return rules_; }
  [[nodiscard]] Outlet outlet() const { return plan_.outlet; }
  [[nodiscard]] const table::Groups& groups() const { return groups_; }
  [[nodiscard]] std::uint64_t undrained() const { return undrained_; }
  [[nodiscard]] unsigned workers() const { return workers_; }

 private:
  struct Upstream {
    Number result;
    Number x;
  };

  void require_room_for_slope(Number height, std::uint64_t line) const {
    if (rules_.sloped() && Decimal{std::int64_t{1} << 53} < abs(height)) refuse_slope(height, line);
  }
  [[noreturn]] void refuse_slope(Number height, std::uint64_t line) const;
  void each_kept_value(const std::function<void(const table::Row&, std::uint64_t line)>& visit);
  void solve_whole();
  void solve_section(const profile::Section<profile::DecimalRules>& section, std::size_t start);

  const Request& request_;
  table::Table& table_;
  profile::DecimalRules rules_;
  profile::Plan plan_;
  unsigned workers_;
  bool streams_;
  table::Groups groups_;
  std::uint64_t undrained_ = 0;

  std::vector<std::optional<Upstream>> upstream_;

  std::deque<table::Block> kept_;
  std::vector<Number> results_;  // Group after group.
  std::vector<bool> drains_to_first_;
  std::vector<std::size_t> next_slots_;
};

}  // namespace spillpoint::cli
