// Telling what a verb did to a table: as the summary, the report and the picture.
#pragma once

#include "files/streams.hpp"
#include "report/summary.hpp"
#include "report/svg.hpp"
#include "table/solver.hpp"

namespace spillpoint::report {

struct TableOutcome {
  const table::Treatment& treatment;
  const table::Table& table;
  const table::Solver& solver;
  profile::Account account;
  /// The line of the last value, if its row calls itself a total.
  std::optional<std::uint64_t> total_line;
  LikelyNodata likely_nodata;
  /// From the tree of pools, if the solver has one. They then replace the account's features.
  terrain::Records records;

  /// Names a group by its columns and their values.
  [[nodiscard]] std::string group_title(std::uint32_t group) const;
};

Summary summarise(const TableOutcome& outcome);

/// Writes one row for each pool or cut, as CSV in UTF-8.
void write_report(const TableOutcome& outcome, files::Output& file);

/// `panels` are those of the first groups, or of the longest networks.
Figure draw(const TableOutcome& outcome, std::vector<Panel> panels);

}  // namespace spillpoint::report
