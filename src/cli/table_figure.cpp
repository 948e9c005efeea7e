#include <fmt/format.h>

#include <filesystem>

#include "cli/table_outcome.hpp"

namespace spillpoint::cli {

plot::Figure draw(const TableOutcome& outcome, std::vector<plot::Sketch> sketches) {
  const table::Table& table = outcome.table;
  const auto label = [&](const table::Column& column) {
    if (!table.layout.header) return "column " + column.name;
    const bool lacks_unit = table.layout.units && !column.unit.empty();
    return lacks_unit ? fmt::format("{} ({})", column.name, column.unit) : column.name;
  };
  const bool carving = outcome.request.verb == Verb::carve;
  const std::size_t groups = outcome.solver.groups().size();
  sketches.resize(std::clamp<std::size_t>(groups, 1, plot::most_panels));
  plot::Figure figure = {
      .title = fmt::format("{}: {}",
                           table::to_utf8(std::filesystem::path(table.name).filename().string()),
                           carving ? "the least cut that drains" : "where water stays"),
      .x_label = table.columns.distance ? label(*table.columns.distance) : "row",
      .y_label = label(table.columns.heights),
      .raised = carving ? "raised" : "water",
      .stepped = !table.columns.distance,
      .downward = outcome.request.depths,
      .panels_in_a_row = sketches.size() > 3 ? 2U : 1U};
  if (groups > sketches.size()) {
    figure.note = fmt::format("The first {} of {} groups", sketches.size(), groups);
  }
  for (std::uint32_t group = 0; group < sketches.size(); ++group) {
    figure.panels.push_back(
        {group < groups ? outcome.group_title(group) : "", std::move(sketches[group])});
  }
  return figure;
}

}  // namespace spillpoint::cli
