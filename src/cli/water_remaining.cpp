#include <vector>

#include "cli/commands.hpp"
#include "cli/problem_input.hpp"
#include "files/output.hpp"
#include "spillpoint/profile.hpp"
#include "support/tally.hpp"

namespace spillpoint::cli {

void water_remaining(const Request& request) {
  std::string answers;  // Held back, so that bad input prints none.
  std::uint64_t case_number = 0;
  bool ended = false;
  const auto solve = [&](table::IntegerReader& reader) {
    for (case_number = 1; const std::int64_t sections = reader.next().value_or(0); ++case_number) {
      std::vector<std::int64_t> depths;
      read_values(reader, sections, "depths", [&](std::span<const std::int64_t> block) {
        depths.insert(depths.end(), block.begin(), block.end());
      });
      const auto surface = fill(depths, {.outlet = Outlet::both, .depths = true});
      answers += fmt::format("{}\n", tally_changes<std::int64_t>(depths, surface).sum);
    }
    ended = true;
  };
  read_problem(request.input, solve,
               [&] { return ended ? "" : fmt::format(", case {}", case_number); });
  files::Output("-").write(answers);
}

}  // namespace spillpoint::cli
