#include "report/table_outcome.hpp"
#include <fmt/format.h>
#include <array>
#include <filesystem>
#include <utility>
#include "files/errors.hpp"
#include "report/network_plot.hpp"
#include "report/raster_report.hpp"
#include "table/names.hpp"

namespace spillpoint::report {
namespace {

Change to_change(const profile::Totals& totals) {
  return {totals.cells, to_string(totals.sum), to_string(totals.max), to_string(totals.volume)};
}

bool units_differ(const table::Columns& columns) {
  return columns.distance && !columns.distance->unit.empty() && !columns.heights.unit.empty() &&
         columns.distance->unit != columns.heights.unit;
}

std::string describe(const TableOutcome& outcome) {
  constexpr std::array ends = {"the first row", "the last row", "both ends"};
  const auto& [treatment, table, solver, account, total_line, likely_nodata, records] = outcome;
  const table::Columns& columns = table.columns;
  std::string text =
      fmt::format("{}: {} in column {}", table.name, treatment.depths ? "depths" : "heights",
                  in_quotes(columns.heights.name));
  if (!columns.series.empty()) text += " to " + in_quotes(columns.series.back().name);
  if (columns.heights.style.decimal_mark == ',') text += " with decimal commas";
  text +=
      columns.distance ? ", distance in " + in_quotes(columns.distance->name) : ", rows of width 1";
  if (columns.north)
    text += " and " + in_quotes(columns.north->name) +
            (columns.metres_between ? " as metres on WGS 84" : "");
  const bool is_in_days = columns.distance && columns.distance->date_format != nullptr;
  if (is_in_days) text += " as days from the first";
  if (treatment.z_factor) text += ", a z-factor of " + to_string(*treatment.z_factor);
  if (!treatment.z_factor && columns.distance && !is_in_days) text += " taken in the same unit";
  if (const auto& network = solver.network()) {
    const auto mouths = std::ranges::count(network->drainage.below, profile::nowhere);
    return text + fmt::format(", {} reach{} open at {}, with {} mouth{}", solver.groups().size(),
                              solver.groups().size() == 1 ? "" : "es",
                              ends[static_cast<int>(solver.outlet())], mouths,
                              mouths == 1 ? "" : "s");
  }
  if (columns.has_groups()) {
    text +=
        fmt::format(", {} group{}", solver.groups().size(), solver.groups().size() == 1 ? "" : "s");
  }
  return text + fmt::format(", open at {}", ends[static_cast<int>(solver.outlet())]);
}

/// Tells the user of any guess that passes over rows.
void remark_on_layout(const table::Layout& layout, std::vector<std::string>& remarks) {
  if (layout.units) {
    remarks.push_back(fmt::format("Line {} is read as the header, and line {} as units.",
                                  layout.header->line, layout.units->line));
  } else if (layout.header && layout.header->line > 1) {
    remarks.push_back(fmt::format("Line {} is read as the header.", layout.header->line));
  } else if (!layout.header && layout.body_line > 1) {
    remarks.push_back(
        fmt::format("There is no header, and data begins on line {}.", layout.body_line));
  }
}

std::string remark_on_largest_pool(const TableOutcome& outcome) {
  const profile::Feature& pool = *outcome.account.largest;
  return fmt::format(
      "The largest pool{} is lowest on line {}, {} deep, and spills at line {}.",
      outcome.table.columns.by.empty() ? "" : " (" + outcome.group_title(pool.group) + ")",
      std::uint64_t{pool.origin.line}, to_string(pool.max_depth), std::uint64_t{pool.end.line});
}

void remark_on_largest_cut(const TableOutcome& outcome, std::vector<std::string>& remarks) {
  const auto& [treatment, table, solver, account, total_line, likely_nodata, records] = outcome;
  const profile::Largest& cut = *account.largest;
  const std::string value = to_string(solver.upward(cut.level));
  remarks.push_back(fmt::format(
      "The largest cut is caused by line {} ({}{}), and lowers {} value{}, as far as line {}.",
      cut.origin.line, value, table.columns.by.empty() ? "" : ", " + outcome.group_title(cut.group),
      cut.cells, cut.cells == 1 ? "" : "s", cut.end.line));

  // A cut that is mostly the slope's doing says nothing about one value.
  const Decimal slope_share = solver.rules().drop(cut.origin.x, cut.end.x);
  if (cut.runs_uphill && !(slope_share < cut.max_depth)) return;
  const bool is_nearly_all = cut.cells >= 3 && 4 * account.lowered.cells >= 3 * account.cells &&
                             2 * cut.cells * solver.groups().size() >= account.cells;
  const bool is_long = cut.cells >= 10 || (cut.cells >= 3 && 3 * cut.cells >= account.cells);
  if (is_long && !(is_nearly_all && cut.runs_uphill)) {
    remarks.emplace_back(
        "That one value flattens a long stretch. If it is a mistake, --fill-pits first raises such "
        "single values.");
  }
  if (is_nearly_all && solver.outlet() != Outlet::both) {
    remarks.push_back(fmt::format(
        "Nearly the whole series is flattened. If its rows run the other way, give --outlet {}.",
        solver.outlet() == Outlet::last ? "first" : "last"));
  }
}

std::vector<std::string> cautions(const TableOutcome& outcome) {
  const auto& [treatment, table, solver, account, total_line, likely_nodata, records] = outcome;
  const table::Column& heights = table.columns.heights;
  std::vector<std::string> lines = likely_nodata.warnings("--nodata=");
  lines.insert(lines.end(), solver.warnings().begin(), solver.warnings().end());
  if (const std::uint64_t line = solver.groups().line_out_of_order()) {
    lines.push_back(
        fmt::format("line {}: the dates in column {} are out of order; sort the rows, or give --by "
                    "if they are several series",
                    line, in_quotes(table.columns.dates->name)));
  }
  // A spreadsheet saves a merged cell's text in its first row alone.
  if (const std::uint64_t line = solver.groups().line_without_label()) {
    lines.push_back(
        fmt::format("line {}: column {} is empty, and --by takes all such rows as one profile; if "
                    "they belong with the row above, fill its label down",
                    line, in_quotes(table.columns.by.front().name)));
  }
  if (const auto alike = solver.groups().find_alike_groups()) {
    const std::vector<std::string> first = solver.groups().labels(alike->front());
    const std::vector<std::string> second = solver.groups().labels(alike->back());
    if (const auto [one, other] = std::ranges::mismatch(first, second); one != first.end()) {
      lines.push_back(fmt::format(
          "column {} holds both {} and {}, and --by takes them as two profiles; if they "
          "are one, spell them alike",
          in_quotes(table.columns.by[one - first.begin()].name), in_quotes(*one),
          in_quotes(*other)));
    }
  }
  if (table.columns.has_dates_as_numbers) {
    lines.push_back(fmt::format(
        "column {} is read as numbers; if it holds dates, write them as 2024-02-27 for --distance",
        in_quotes(table.columns.distance->name)));
  }
  if (table.columns.looks_like_grid)
    lines.emplace_back(
        "the rows seem to be the cells of a grid, but are read as one profile; --as raster reads a "
        "grid");
  if (solver.rules().sloped() && !table.columns.distance)
    lines.emplace_back("with no --distance, --min-slope is the fall from one value to the next");
  if (account.cells == 0)
    lines.push_back(fmt::format("column {} has no values", in_quotes(heights.name)));
  if (table::names_depths(heights.name) && !treatment.depths) {
    lines.push_back(
        fmt::format("column {} is read as heights; if it is measured downward, give --depths",
                    in_quotes(heights.name)));
  }
  if (units_differ(table.columns) && !treatment.z_factor) {
    lines.push_back(fmt::format(
        "the heights are in {} and the distance in {}; slopes and volumes need --z-factor",
        heights.unit, table.columns.distance->unit));
  }
  if (total_line) {
    lines.push_back(
        fmt::format("line {} looks like a row of totals, and is read as data", *total_line));
  }
  return lines;
}

std::string report_header(const TableOutcome& outcome) {
  const bool of_cuts = outcome.treatment.action == Action::carve;
  std::string own =
      of_cuts
          ? ",cells,max_depth,length,volume,pit_line,pit_distance,pit_height,end_line,end_distance"
          : ",cells,level,max_depth,length,volume,lowest_line,lowest_distance,spill_line,"
            "spill_distance";
  for (const raster::Column& column :
       further_columns(outcome.treatment.rain.has_value(), outcome.treatment.query.is_nested))
    own += "," + column.name;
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

std::string TableOutcome::group_title(std::uint32_t group) const {
  const std::vector<std::string> labels = solver.groups().labels(group);
  std::string title;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    title +=
        fmt::format("{}{} {}", i == 0 ? "" : ", ", table.columns.by[i].name, in_quotes(labels[i]));
  }
  return title;
}

Summary summarise(const TableOutcome& outcome) {
  const auto& [treatment, table, solver, account, total_line, likely_nodata, records] = outcome;
  const table::Columns& columns = table.columns;
  Summary summary;
  summary.cells = account.cells;
  summary.raised = to_change(account.raised);
  summary.lowered = to_change(account.lowered);
  summary.undrained = solver.undrained();
  summary.left_shallow_pit = solver.left_shallow_pit();
  summary.slope_cut_past_limit = treatment.max_depth && *treatment.max_depth < account.lowered.max;
  summary.drains = treatment.query.has_limits ? !account.largest : account.raised.cells == 0;
  if (treatment.query.has_limits)
    summary.left_out =
        solver.pools()
            ? records.left_out
            : terrain::LeftOut{account.left_out, Total() += to_double(account.left_out_volume)};
  if (treatment.rain) {
    summary.rain = solver.pools()->balance();
    summary.rain_name = name_rain(*treatment.rain, columns.heights.unit);
  }
  summary.subject = describe(outcome);
  summary.cell_noun = "values";
  summary.height_unit = columns.heights.unit;
  if (columns.distance && !columns.distance->unit.empty() &&
      (treatment.z_factor || !units_differ(columns))) {
    summary.volume_unit = columns.distance->unit + "²";
  }
  if (account.largest && treatment.action == Action::carve)
    remark_on_largest_cut(outcome, summary.remarks);
  if (account.largest && treatment.action != Action::carve && !treatment.rain)
    summary.remarks.push_back(remark_on_largest_pool(outcome));
  remark_on_layout(table.layout, summary.remarks);
  summary.cautions = cautions(outcome);
  return summary;
}

void write_report(const TableOutcome& outcome, files::Output& file) {
  const bool of_cuts = outcome.treatment.action == Action::carve;
  std::string text = report_header(outcome);
  const auto add = [&](auto... amounts) { ((text += "," + to_string(amounts)), ...); };
  std::uint64_t id = 0;
  const auto begin_row = [&](std::uint32_t group) {
    if (text.size() >= 1 << 16) file.write(std::exchange(text, {}));
    text += std::to_string(++id);
    for (const std::string& label : outcome.solver.groups().labels(group))
      text += "," + table::as_csv_text(label);
  };
  for (const Pool& pool : outcome.records.pools) {
    begin_row(outcome.solver.group_of(pool.lowest));
    add(Decimal{pool.cells});
    const auto add_rounded = [&](double value) {
      text += std::isnan(value) ? "," : "," + format_rounded(value);
    };
    for (const double value : {pool.level, pool.max_depth, pool.area, pool.volume})
      add_rounded(value);
    for (const profile::Place place :
         {outcome.solver.place_of(pool.lowest), outcome.solver.place_of(pool.spill)})
      add(Decimal{place.line}, place.x);
    std::vector<double> further;
    add_further_values(pool, outcome.treatment.rain.has_value(), outcome.treatment.query.is_nested,
                       further);
    std::ranges::for_each(further, add_rounded);
    text += '\n';
  }
  for (const profile::Feature& feature : outcome.account.features) {
    begin_row(feature.group);
    const Number level = outcome.solver.upward(feature.level);
    add(Decimal{feature.cells});
    if (!of_cuts) add(level);
    add(feature.max_depth, feature.length, feature.volume);
    add(Decimal{feature.origin.line}, feature.origin.x);
    if (of_cuts) add(level);
    add(Decimal{feature.end.line}, feature.end.x);
    text += '\n';
  }
  file.write(text);
}

Figure draw(const TableOutcome& outcome, std::vector<Panel> panels) {
  const table::Table& table = outcome.table;
  const auto label = [&](const table::Column& column) {
    if (!table.layout.header) return "column " + column.name;
    const bool lacks_unit = table.layout.units && !column.unit.empty();
    return lacks_unit ? fmt::format("{} ({})", column.name, column.unit) : column.name;
  };
  const bool carving = outcome.treatment.action == Action::carve;
  const auto& network = outcome.solver.network();
  const std::size_t groups = network ? std::ranges::count(network->drainage.below, profile::nowhere)
                                     : outcome.solver.groups().size();
  panels.resize(std::clamp<std::size_t>(groups, 1, most_panels));
  Figure figure = {
      .title = fmt::format("{}: {}",
                           table::to_utf8(std::filesystem::path(table.name).filename().string()),
                           carving ? "the least cut that drains"
                           : outcome.treatment.rain
                               ? "where water stays after " +
                                     name_rain(*outcome.treatment.rain, table.columns.heights.unit)
                               : "where water stays"),
      .x_label = table.columns.distance ? label(*table.columns.distance) : "row",
      .y_label = label(table.columns.heights),
      .raised = carving ? "raised" : "water",
      .stepped = !table.columns.distance,
      .downward = outcome.treatment.depths,
      .panels_in_a_row = panels.size() > 3 ? 2U : 1U};
  if (groups > panels.size()) {
    figure.note = network ? fmt::format("The longest {} of {} networks", panels.size(), groups)
                          : fmt::format("The first {} of {} groups", panels.size(), groups);
  }
  for (std::uint32_t group = 0; !network && group < std::min(groups, panels.size()); ++group)
    panels[group].title = outcome.group_title(group);
  if (network) {
    figure.stepped = false;
    figure.x_label =
        (is_drawn_by_distance(*network, table.columns.distance.has_value()) ? figure.x_label
                                                                            : "rows") +
        " from the mouth";
  }
  figure.panels = std::move(panels);
  return figure;
}

}  // namespace spillpoint::report
