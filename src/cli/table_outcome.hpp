// Telling what a verb did to a table: as the summary, the report and the picture.
#pragma once

#include "cli/summary.hpp"
#include "cli/table_solver.hpp"
#include "plot/svg.hpp"

namespace spillpoint::cli {

struct TableOutcome {
  const Request& request;
  const table::Table& table;
  const TableSolver& solver;
  profile::Account account;
  /// The line of the last value, if its row calls itself a total.
  std::optional<std::uint64_t> total_line;

  /// Such as "region = North".
  [[nodiscard]] std::string group_title(std::uint32_t group) const;
};

Summary summarise(const TableOutcome& outcome);

/// One row for each pool or cut, as CSV in UTF-8.
void write_report(const TableOutcome& outcome, files::Output& file);

/// `sketches` are those of the first groups.
plot::Figure draw(const TableOutcome& outcome, std::vector<plot::Sketch> sketches);

}  // namespace spillpoint::cli
