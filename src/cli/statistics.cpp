#include <vector>

#include "cli/commands.hpp"
#include "cli/problem_input.hpp"
#include "files/output.hpp"
#include "plot/svg.hpp"
#include "spillpoint/profile.hpp"
#include "support/tally.hpp"

namespace spillpoint::cli {

void statistics(const Request& request) {
  SideOutput picture = open_picture(request);
  plot::Sketch sketch;
  ExactSum lowering = 0;
  const auto solve = [&](table::IntegerReader& reader) {
    const std::optional<std::int64_t> days = reader.next();
    if (!days)
      throw table::BadInteger("the input is empty; it should begin with the number of days");

    // Each block is carved behind the last value of the block before, which is all that it needs.
    std::vector<std::int64_t> carved = {INT64_MAX};
    read_values(reader, *days, "counts", [&](std::span<const std::int64_t> counts) {
      carved.assign(1, std::int64_t{carved.back()});
      carved.insert(carved.end(), counts.begin(), counts.end());
      carve(carved, std::span(carved), {.outlet = Outlet::last});
      ExactSum block_lowering = 0;
      for (std::size_t i = 0; i < counts.size(); ++i) {
        block_lowering += static_cast<std::uint64_t>(counts[i] - carved[i + 1]);
      }
      lowering += block_lowering;
      for (std::size_t i = 0; picture && i < counts.size(); ++i) {
        sketch.add({sketch.count() + 1.0, 1.0 * counts[i], 1.0 * carved[i + 1]});
      }
    });
  };
  read_problem(request.input, solve, [] { return ""; });
  if (picture) {
    picture->write(plot::to_svg({.title = fmt::format("Statistics: lowered by {} in all", lowering),
                                 .x_label = "day",
                                 .y_label = "count",
                                 .ground = "lowered count",
                                 .lowered = "rest of the real count",
                                 .shows_zero = true,
                                 .panels = {{"", std::move(sketch)}}}));
  }
  files::Output("-").write(fmt::format("{}\n", lowering));
  picture.commit();
}

}  // namespace spillpoint::cli
