// Giving each row of a table its result: as the rows pass, or from a first pass over all of them.
#pragma once

#include <optional>
#include <vector>

#include "profile/ledger.hpp"
#include "profile/section.hpp"
#include "support/action.hpp"
#include "support/long_vector.hpp"
#include "table/groups.hpp"
#include "table/pools.hpp"
#include "table/table.hpp"

namespace spillpoint::table {

/// What to do to a table's heights. The amounts are decimals, like the heights.
struct Treatment {
  Action action = Action::fill;
  std::optional<Outlet> outlet;
  bool depths = false;
  std::optional<Decimal> max_depth;
  std::optional<Decimal> min_slope;
  std::optional<Decimal> z_factor;
  bool fill_rest = false;
  bool fill_pits = false;
  unsigned threads = 0;
  std::optional<terrain::RainDepth> rain;
  terrain::Query query;

  [[nodiscard]] bool needs_tree() const { return rain || query.is_nested || query.wants_curves; }
};

/// The values of a table whose groups are the reaches of a network, reach after reach.
struct TableNetwork {
  [[nodiscard]] profile::Network<profile::DecimalRules> with(
      const profile::DecimalRules& rules) const {
    return {rules, drainage, results, lengths};
  }

  profile::Drainage drainage;
  LongVector<Number> lengths;
  LongVector<Number> ground;
  std::span<Number> results;
};

class Solver {
 public:
  /// Reads and solves the whole table, unless each result depends only on the rows before it.
  /// Keeps references to its arguments, which must outlive it.
  Solver(const Treatment& treatment, Table& table);

  /// Gives the next slice of a pass over the table, or returns false at the end.
  bool take(Slice& slice);

  /// Sets the results of a parsed batch. Batches must come in order.
  void solve(Batch& batch);

  /// A solved row of a batch that begins at `first_line`. Its heights count upward, even with
  /// --depths.
  [[nodiscard]] profile::Point point_of(const Row& row, std::uint64_t first_line) const {
    return {{first_line + row.line, row.distance},
            upward(row.height),
            upward(row.result),
            row.drains_to_first ? Outlet::first : Outlet::last};
  }

  /// Turns a table's value into a height that counts upward, or back.
  [[nodiscard]] Number upward(Number value) const { return treatment_.depths ? -value : value; }

  [[nodiscard]] const profile::DecimalRules& rules() const { return rules_; }
  [[nodiscard]] const Treatment& treatment() const { return treatment_; }
  [[nodiscard]] Outlet outlet() const { return plan_.outlet; }
  [[nodiscard]] const Groups& groups() const { return groups_; }
  [[nodiscard]] std::uint64_t undrained() const { return undrained_; }
  /// Whether the carve lowered the rim of a deep pit that it kept, so that a check now fails.
  [[nodiscard]] bool left_shallow_pit() const { return left_shallow_pit_; }
  [[nodiscard]] unsigned workers() const { return workers_; }

  /// It is set if the treatment needs the tree.
  [[nodiscard]] const std::optional<TablePools>& pools() const { return pools_; }
  /// It is set if the groups are the reaches of a network.
  [[nodiscard]] const std::optional<TableNetwork>& network() const { return network_; }
  /// Translate a cell of those pools, or a point of that network, once all rows have their results.
  [[nodiscard]] profile::Place place_of(std::size_t cell) const { return places_[cell]; }
  [[nodiscard]] std::uint32_t group_of(std::size_t cell) const {
    return std::ranges::upper_bound(next_slots_, cell) - next_slots_.begin();
  }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  struct Upstream {
    Number result;
    Number x;
  };

  struct KeptSlice {
    std::span<const char> text;
    std::uint64_t first_line;
    std::size_t line_ends;
  };

  void require_room_for_fractions(Number height, std::uint64_t line) const {
    if (makes_heights_ && Decimal{std::int64_t{1} << 53} < abs(height)) refuse_size(height, line);
  }
  [[noreturn]] void refuse_size(Number height, std::uint64_t line) const;
  template <typename Visit>
  void each_kept_value(Visit visit);
  void carve_as_they_pass(Batch& batch);
  void keep_text();
  void solve_whole();
  void solve_network(std::span<const std::size_t> starts, LongVector<Number> positions);
  [[nodiscard]] std::optional<double> rain_depth();
  void solve_section(const profile::Section<profile::DecimalRules>& section, std::size_t start);

  const Treatment& treatment_;
  Table& table_;
  profile::DecimalRules rules_;
  profile::Plan plan_;
  unsigned workers_;
  bool streams_;
  bool makes_heights_;
  Groups groups_;
  std::uint64_t undrained_ = 0;
  bool left_shallow_pit_ = false;

  std::vector<std::optional<Upstream>> upstream_;

  Arena kept_text_;
  std::vector<KeptSlice> kept_;
  std::size_t taken_ = 0;       // How many of those the current pass has had.
  LongVector<Number> results_;  // Group after group.
  std::vector<bool> drains_to_first_;
  std::vector<std::size_t> next_slots_;

  std::optional<TablePools> pools_;
  std::optional<TableNetwork> network_;
  std::vector<profile::Place> places_;
  std::vector<std::string> warnings_;
};

}  // namespace spillpoint::table
