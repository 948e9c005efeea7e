// fill, carve and check on a table: blocks of rows are parsed, solved, and written out again.
#include <algorithm>
#include <limits>

#include "cli/commands.hpp"
#include "cli/side_output.hpp"
#include "cli/table_files.hpp"
#include "cli/table_outcome.hpp"
#include "support/relay.hpp"

namespace spillpoint::cli {
namespace {

plot::Sample to_sample(const profile::Point& point) {
  constexpr double most = std::numeric_limits<double>::max();
  const auto finite = [&](Number value) { return std::clamp(to_double(value), -most, most); };
  return {finite(point.place.x), finite(point.ground), finite(point.result)};
}

/// The one pass that every row makes. `sketches` has room for the groups to draw.
TableOutcome pass_rows(const Request& request, table::Table& table, TableSolver& solver,
                       std::optional<TableOutput>& output, std::vector<plot::Sketch>& sketches) {
  const bool carving = request.verb == Verb::carve;
  profile::Ledger ledger(solver.rules(),
                         {carving, table.columns.distance.has_value(), !request.report.empty()});
  std::optional<std::uint64_t> total_line;
  std::vector<table::Batch> batches(solver.workers());
  const auto solve = [&](unsigned worker) {
    std::uint64_t last_line = 0;
    solver.solve(batches[worker], [&](std::uint32_t group, const profile::Point& point) {
      ledger.add(group, point);
      if (group < sketches.size()) sketches[group].add(to_sample(point));
      last_line = point.place.line;
    });
    if (last_line != 0) total_line.reset();
    if (batches[worker].ends_with_total) total_line = last_line;
  };

  // The headings wait for the first block, so that a short table with a fault prints nothing.
  std::string headings = carving ? table.writer.headings(table.before_body, "_carved", "_cut")
                                 : table.writer.headings(table.before_body, "_filled", "_depth");
  const auto write_headings = [&] {
    if (!headings.empty()) output->write(table, headings);
    headings.clear();
  };
  std::vector<Stage> stages = {
      {false, [&](unsigned worker) { table.parser.parse(batches[worker]); }}, {true, solve}};
  if (output) {
    stages.push_back({false, [&](unsigned worker) { table.writer.write(batches[worker]); }});
    stages.push_back({true, [&](unsigned worker) {
                        write_headings();
                        output->write(table, batches[worker].output);
                      }});
  }
  run_relay(
      solver.workers(), [&](unsigned worker) { return solver.take(batches[worker].block); },
      stages);
  if (output) {
    write_headings();
    output->finish(table);
  }
  return {request, table, solver, ledger.finish(), total_line};
}

}  // namespace

Summary run_on_table(const Request& request) {
  const std::vector<std::string> inputs = {input_file(request)};
  TableInput input(request);
  std::optional<TableOutput> output;
  if (request.verb != Verb::check) output.emplace(request, inputs);
  SideOutput json(request.json, inputs);
  SideOutput report(request.report, inputs, "--report", ".csv");
  SideOutput picture(request.plot, inputs, "--plot", ".svg");

  // A bar would run into rows that go to the same terminal.
  Progress progress(!request.quiet && request.input != "-" && (!output || !request.output.empty()));
  progress.begin("reading", 1);
  table::Table table = input.open(progress);
  TableSolver solver(request, table);
  std::vector<plot::Sketch> sketches(picture ? plot::most_panels : 0);
  const TableOutcome outcome = pass_rows(request, table, solver, output, sketches);
  Summary summary = summarise(outcome);
  if (!input.remark().empty()) summary.remarks.push_back(input.remark());

  if (report) write_report(outcome, *report);
  if (picture) picture->write(to_svg(draw(outcome, std::move(sketches))));
  if (json) json->write(to_json(summary));
  if (output) output->commit();
  for (SideOutput* side : {&json, &report, &picture}) side->commit();
  return summary;
}

}  // namespace spillpoint::cli
