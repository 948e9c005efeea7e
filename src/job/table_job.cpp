// fill, carve and check on a table: slices of rows are parsed, solved, and written out again.
#include <algorithm>
#include <limits>

#include "job/paths.hpp"
#include "job/table_files.hpp"
#include "report/table_outcome.hpp"
#include "support/threads.hpp"

namespace spillpoint::job {
namespace {

report::Sample to_sample(const profile::Point& point) {
  constexpr double most = std::numeric_limits<double>::max();
  const auto finite = [&](Number value) { return std::clamp(to_double(value), -most, most); };
  return {finite(point.place.x), finite(point.ground), finite(point.result)};
}

/// Parses, solves and writes every row. `sketches` has room for the groups to draw.
report::TableOutcome pass_rows(const TableJob& job, table::Table& table, table::Solver& solver,
                               std::optional<TableOutput>& output,
                               std::vector<report::Sketch>& sketches) {
  const bool carving = job.treatment.action == Action::carve;
  profile::Ledger ledger(solver.rules(),
                         {carving, table.columns.distance.has_value(), !job.paths.report.empty()});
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

  // The headings wait for the first slice, so that a short table with a fault prints nothing.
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
  run_pipeline(
      solver.workers(), [&](unsigned worker) { return solver.take(batches[worker].slice); },
      stages);
  if (output) write_headings();
  LikelyNodata likely_nodata;
  for (const table::Batch& batch : batches) likely_nodata += batch.likely_nodata;
  return {job.treatment, table, solver, ledger.finish(), total_line, likely_nodata};
}

}  // namespace

report::Summary run(const TableJob& job) {
  const bool prints = job.treatment.action != Action::check && job.paths.output.empty();
  require_separate_outputs(job.paths, prints ? "-" : job.paths.output);
  TableInput input(job);
  const std::vector<std::string>& inputs = input.files();
  std::optional<TableOutput> output;
  if (job.treatment.action != Action::check) output.emplace(job.paths.output, inputs);
  SideOutput json(job.paths.json, inputs);
  SideOutput records(job.paths.report, inputs, "--report", ".csv");
  SideOutput picture(job.paths.plot, inputs, "--plot", ".svg");

  // A bar would run into rows that go to the same terminal.
  report::Progress progress(!job.is_quiet && job.paths.input != "-" && !prints);
  progress.begin("reading", 1);
  table::Table table = input.open(progress);
  table::Solver solver(job.treatment, table);
  std::vector<report::Sketch> sketches(picture ? report::most_panels : 0);
  const report::TableOutcome outcome = pass_rows(job, table, solver, output, sketches);
  report::Summary summary = summarise(outcome);
  if (!input.remark().empty()) summary.remarks.push_back(input.remark());

  if (output) output->finish(table, input);
  if (records) write_report(outcome, *records);
  if (picture) picture->write(to_svg(draw(outcome, std::move(sketches))));
  if (json) json->write(to_json(summary, job.treatment.action));
  if (output) output->commit();
  for (SideOutput* side : {&json, &records, &picture}) side->commit();
  return summary;
}

}  // namespace spillpoint::job
