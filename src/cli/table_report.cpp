#include <fmt/format.h>

#include <utility>

#include "cli/table_outcome.hpp"

namespace spillpoint::cli {
namespace {

std::string header(const TableOutcome& outcome) {
  const bool of_cuts = outcome.request.verb == Verb::carve;
  const std::string own =
      of_cuts
          ? ",cells,max_depth,length,volume,pit_line,pit_distance,pit_height,end_line,end_distance"
          : ",cells,level,max_depth,length,volume,lowest_line,lowest_distance,spill_line,"
            "spill_distance";
  std::string text = "id";
  for (const table::Column& by : outcome.table.columns.by) {
    const bool clashes =
        (",id" + own + ",").find("," + table::lower_case(by.name) + ",") != std::string::npos;
    text += "," + table::as_csv_text(clashes || !outcome.table.layout.header ? "group_" + by.name
                                                                             : by.name);
  }
  return text + own + "\n";
}

}  // namespace

void write_report(const TableOutcome& outcome, files::Output& file) {
  const bool of_cuts = outcome.request.verb == Verb::carve;
  std::string text = header(outcome);
  const auto add = [&](auto... amounts) { ((text += "," + to_string(amounts)), ...); };
  std::uint64_t id = 0;
  for (const profile::Feature& feature : outcome.account.features) {
    text += std::to_string(++id);
    for (const std::string& label : outcome.solver.groups().labels(feature.group)) {
      text += "," + table::as_csv_text(label);
    }
    const Number level = outcome.solver.upward(feature.level);
    add(Decimal{feature.cells});
    if (!of_cuts) add(level);
    add(feature.max_depth, feature.length, feature.volume);
    add(Decimal{feature.origin.line}, feature.origin.x);
    if (of_cuts) add(level);
    add(Decimal{feature.end.line}, feature.end.x);
    text += '\n';
    if (text.size() >= 1 << 16) file.write(std::exchange(text, {}));
  }
  file.write(text);
}

}  // namespace spillpoint::cli
