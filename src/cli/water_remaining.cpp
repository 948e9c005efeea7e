#include <vector>

#include "cli/commands.hpp"
#include "cli/problem_input.hpp"
#include "files/output.hpp"
#include "plot/svg.hpp"
#include "spillpoint/profile.hpp"
#include "support/tally.hpp"

namespace spillpoint::cli {
namespace {

/// Adds a tank as it is before and after its boards come off.
void draw_tank(plot::Figure& figure, std::uint64_t number, std::span<const std::int64_t> depths,
               std::span<const std::int64_t> surface, ExactSum water) {
  plot::Panel before = {fmt::format("Tank {}, full", number), {}, true};
  plot::Panel after = {fmt::format("With the boards off, {} stays", water), {}};
  for (std::size_t i = 0; i < depths.size(); ++i) {
    before.sketch.add({i + 1.0, -1.0 * depths[i], 0});
    after.sketch.add({i + 1.0, -1.0 * depths[i], -1.0 * surface[i]});
  }
  figure.panels.insert(figure.panels.end(), {before, after});
}

}  // namespace

void water_remaining(const Request& request) {
  SideOutput picture = open_picture(request);
  plot::Figure figure = {.title = "Water Remaining",
                         .x_label = "section",
                         .y_label = "depth",
                         .ground = "bottom",
                         .downward = true,
                         .shows_zero = true,
                         .panels_in_a_row = 2};
  std::string answers;  // Held back, so that bad input prints none.
  std::uint64_t case_number = 0;
  bool ended = false;
  const auto solve = [&](table::IntegerReader& reader) {
    for (case_number = 1;; ++case_number) {
      const std::int64_t sections = reader.next().value_or(0);
      if (sections == 0) break;
      std::vector<std::int64_t> depths;
      read_values(reader, sections, "depths", [&](std::span<const std::int64_t> block) {
        depths.insert(depths.end(), block.begin(), block.end());
      });
      const auto surface = fill(depths, {.outlet = Outlet::both, .depths = true});
      const ExactSum water = tally_changes<std::int64_t>(depths, surface).sum;
      answers += fmt::format("{}\n", water);
      if (picture && case_number <= plot::most_panels) {
        draw_tank(figure, case_number, depths, surface, water);
      }
    }
    ended = true;
  };
  read_problem(request.input, solve,
               [&] { return ended ? "" : fmt::format(", case {}", case_number); });
  if (const std::uint64_t cases = case_number - 1; cases > plot::most_panels) {
    figure.note = fmt::format("The first {} of {} tanks", plot::most_panels, cases);
  }
  if (picture) picture->write(to_svg(figure));
  files::Output("-").write(answers);
  picture.commit();
}

}  // namespace spillpoint::cli
