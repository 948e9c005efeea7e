#include <fmt/format.h>

#include <utility>

#include "cli/table_outcome.hpp"

namespace spillpoint::cli {
namespace {

/// A user's text as a field. An apostrophe goes before what a spreadsheet would take for a formula.
std::string as_text(const std::string& text) {
  const bool is_formula = text.find_first_of("=+-@\t\r\n") == 0 && !table::parse_number(text);
  const std::string shown = is_formula ? "'" + text : text;
  // Some spreadsheets split at semicolons, after which a formula could begin.
  return table::escaped(shown, shown.find(';') == std::string::npos ? ',' : ';');
}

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
    text += "," + as_text(clashes || !outcome.table.layout.header ? "group_" + by.name : by.name);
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
      text += "," + as_text(label);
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
