// fill, carve and check on a table: slices of rows are parsed, solved, and written out again.
#include <algorithm>
#include <limits>

#include "job/paths.hpp"
#include "job/table_files.hpp"
#include "report/curves.hpp"
#include "report/network_plot.hpp"
#include "report/table_outcome.hpp"
#include "support/threads.hpp"

namespace spillpoint::job {
namespace {

report::Sample to_sample(const profile::Point& point) {
  constexpr double most = std::numeric_limits<double>::max();
  const auto finite = [&](Number value) { return std::clamp(to_double(value), -most, most); };
  return {finite(point.place.x), finite(point.ground), finite(point.result)};
}

/// A pool or a cut can span reaches that lie anywhere in the table, so a network is accounted for,
/// and drawn, only once every row has passed.
profile::Account account_for_network(const table::Solver& solver,
                                     const profile::Ledger::Settings& settings,
                                     std::vector<report::Panel>& panels) {
  const table::TableNetwork& network = *solver.network();
  const auto locate = [&](profile::Feature& feature) {
    feature.group = solver.group_of(feature.origin.line);
    feature.origin = solver.place_of(feature.origin.line);
    feature.end = solver.place_of(feature.end.line);
  };
  std::vector<bool> left_out(network.ground.size());
  profile::Account account =
      account_for({network.with(solver.rules()), network.ground, locate}, settings, &left_out);
  if (!panels.empty()) panels = report::draw_networks(solver, settings.straight, left_out);
  return account;
}

/// Parses, solves and writes every row. `panels` has room for the groups to draw.
report::TableOutcome pass_rows(const TableJob& job, table::Table& table, table::Solver& solver,
                               std::optional<TableOutput>& output,
                               std::vector<report::Panel>& panels) {
  const bool carving = job.treatment.action == Action::carve;
  profile::Ledger::Settings settings = {carving, table.columns.distance.has_value(),
                                        !job.paths.report.empty() && !solver.pools()};
  if (job.treatment.query.has_limits) {
    settings.counts = [&](const profile::Feature& one, const profile::Place& first,
                          const profile::Place& last) {
      if (terrain::meets(job.treatment.query.limits, to_double(one.max_depth),
                         to_double(one.length), to_double(one.volume)))
        return true;
      if (one.group < panels.size() && !solver.network())
        panels[one.group].sketch.hide_change(to_double(first.x), to_double(last.x));
      return false;
    };
  }
  profile::Ledger ledger(solver.rules(), settings);
  const bool is_network = solver.network().has_value();
  std::optional<std::uint64_t> total_line;
  std::vector<table::Batch> batches(solver.workers());
  const auto solve = [&](unsigned worker) {
    table::Batch& batch = batches[worker];
    solver.solve(batch);
    std::uint64_t last_line = 0;
    each_run_of_values(batch, [&](std::span<const table::Row> rows) {
      const std::uint32_t group = rows[0].group;
      const auto point_at = [&solver, rows, first_line = batch.slice.first_line](std::size_t i) {
        return solver.point_of(rows[i], first_line);
      };
      last_line = point_at(rows.size() - 1).place.line;
      if (is_network) return;
      if (group >= panels.size()) return ledger.add_all(group, rows.size(), point_at);
      // The ledger may hide a change in the picture, which must have been drawn up to there.
      for (std::size_t i = 0; i < rows.size(); ++i) {
        ledger.add_all(group, 1, [&](std::size_t) { return point_at(i); });
        panels[group].sketch.add(to_sample(point_at(i)));
      }
    });
    if (last_line != 0) total_line.reset();
    if (batch.ends_with_total) total_line = last_line;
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
  const bool lists_pools = !job.paths.report.empty() || job.treatment.query.has_limits ||
                           job.treatment.query.wants_curves;
  return {job.treatment,
          table,
          solver,
          is_network ? account_for_network(solver, settings, panels) : ledger.finish(),
          total_line,
          likely_nodata,
          solver.pools() && lists_pools ? solver.pools()->records(job.treatment.query)
                                        : terrain::Records()};
}

}  // namespace

report::Summary run(const TableJob& job) {
  const bool prints = job.treatment.action != Action::check && job.paths.output.empty();
  require_separate_outputs(job.paths, prints ? "-" : job.paths.output);
  terrain::Options options;
  options.min_slope = to_double(job.treatment.min_slope.value_or(Decimal{}));
  if (job.treatment.rain) options.rain = job.treatment.rain->amount;
  options.query = job.treatment.query;
  require_sense(job.paths, job.treatment.action, options);
  TableInput input(job);
  const std::vector<std::string>& inputs = input.files();
  std::optional<TableOutput> output;
  if (job.treatment.action != Action::check) output.emplace(job.paths.output, inputs);
  SideOutput json(job.paths.json, inputs);
  SideOutput records(job.paths.report, inputs, "for a profile, --report", {".csv"});
  SideOutput curves(job.paths.curves, inputs, "--curves", {".csv", ".svg"});
  SideOutput picture(job.paths.plot, inputs, "for a profile, --plot", {".svg"});

  // A bar would run into rows that go to the same terminal.
  report::Progress progress(!job.is_quiet && job.paths.input != "-" && !prints);
  progress.begin("reading", 1);
  table::Table table = input.open(progress);
  table::Solver solver(job.treatment, table);
  std::vector<report::Panel> panels(picture ? report::most_panels : 0);
  const report::TableOutcome outcome = pass_rows(job, table, solver, output, panels);
  report::Summary summary = summarise(outcome);
  std::ranges::copy(input.warnings(), std::back_inserter(summary.cautions));
  if (!input.remark().empty()) summary.remarks.push_back(input.remark());

  if (output) output->finish(table, input);
  if (records) write_report(outcome, *records);
  if (curves) report::write_curves(outcome.records.curves, summary, job.paths.curves, *curves);
  if (picture) picture->write(to_svg(draw(outcome, std::move(panels))));
  if (json) json->write(to_json(summary, job.treatment.action));
  if (output) output->commit();
  for (SideOutput* side : {&json, &records, &curves, &picture}) side->commit();
  return summary;
}

}  // namespace spillpoint::job
