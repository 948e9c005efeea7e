// The two contest problems: Water Remaining is a profile's fill, and Statistics its carve.
#include <algorithm>
#include <array>
#include <string>
#include <vector>
#include "files/errors.hpp"
#include "files/streams.hpp"
#include "job/paths.hpp"
#include "report/svg.hpp"
#include "spillpoint/profile.hpp"
#include "support/sums.hpp"
#include "table/integers.hpp"

namespace spillpoint::job {
namespace {

/// Opens the file that --plot names, if any.
SideOutput open_picture(const Paths& paths) {
  if (paths.plot == "-") {
    throw failure("the answers and --plot would both go to standard output");
  }
  return {paths.plot, {paths.input_file()}, "for a profile, --plot", {".svg"}};
}

/// Reads a contest problem's input with `solve(reader)`, and then demands its end. Errors get the
/// file, the line, and whatever `place()` adds.
template <typename Solve, typename Place>
void read_problem(const std::string& path, Solve solve, Place place) {
  files::Input input(path);
  table::IntegerReader reader(input.name(),
                              [&](std::span<char> buffer) { return input.read(buffer); });
  try {
    solve(reader);
    if (const std::string word = reader.next_word(); !word.empty()) {
      throw table::BadInteger(in_quotes(word) + " comes after the end of the input");
    }
  } catch (const table::BadInteger& error) {
    throw failure("{}: line {}{}: {}", input.name(), reader.line(), place(), error.what());
  }
}

/// Hands `take` the next `count` values in batches, so that `count` is never trusted with memory.
template <typename Take>
void read_values(table::IntegerReader& reader, std::uint64_t count, const char* noun, Take take) {
  std::array<std::int64_t, 2048> buffer;
  for (std::uint64_t done = 0; done < count;) {
    const auto batch =
        std::span(buffer).first(std::min<std::uint64_t>(buffer.size(), count - done));
    const std::size_t found = reader.read(batch);
    done += found;
    if (found < batch.size()) {
      throw table::BadInteger(fmt::format("the input ends after {} of {} {}", done, count, noun));
    }
    take(batch);
  }
}

/// Adds a tank as it is before and after its boards come off.
void draw_tank(report::Figure& figure, std::uint64_t number, std::span<const std::int64_t> depths,
               std::span<const std::int64_t> surface, ExactSum water) {
  report::Panel before = {fmt::format("Tank {}, full", number), {}, true};
  report::Panel after = {fmt::format("With the boards off, {} stays", water), {}};
  for (std::size_t i = 0; i < depths.size(); ++i) {
    before.sketch.add({i + 1.0, -1.0 * depths[i], 0});
    after.sketch.add({i + 1.0, -1.0 * depths[i], -1.0 * surface[i]});
  }
  figure.panels.insert(figure.panels.end(), {before, after});
}

}  // namespace

std::vector<std::string> solve_water_remaining(const Paths& paths) {
  SideOutput picture = open_picture(paths);
  report::Figure figure = {.title = "Water Remaining",
                           .x_label = "section",
                           .y_label = "depth",
                           .ground = "bottom",
                           .downward = true,
                           .shows_zero = true,
                           .panels_in_a_row = 2};
  std::string answers;  // Held back, so that bad input prints none.
  std::uint64_t case_number = 0;
  bool ended = false;
  bool is_empty = false;
  const auto solve = [&](table::IntegerReader& reader) {
    for (case_number = 1;; ++case_number) {
      const std::optional<std::int64_t> given = reader.next();
      is_empty = !given && case_number == 1;
      const std::int64_t sections = given.value_or(0);
      if (sections == 0) break;
      std::vector<std::int64_t> depths;
      read_values(reader, sections, "depths", [&](std::span<const std::int64_t> batch) {
        depths.insert(depths.end(), batch.begin(), batch.end());
      });
      const auto surface = fill(depths, {.outlet = Outlet::both, .depths = true});
      ExactSum water = 0;
      for (std::size_t i = 0; i < depths.size(); ++i) water += gap(depths[i], surface[i]);
      answers += fmt::format("{}\n", water);
      if (picture && case_number <= report::most_panels) {
        draw_tank(figure, case_number, depths, surface, water);
      }
    }
    ended = true;
  };
  read_problem(paths.input, solve,
               [&] { return ended ? "" : fmt::format(", case {}", case_number); });
  if (const std::uint64_t cases = case_number - 1; cases > report::most_panels) {
    figure.note = fmt::format("The first {} of {} tanks", report::most_panels, cases);
  }
  if (picture) picture->write(to_svg(figure));
  files::Output("-").write(answers);
  picture.commit();
  if (is_empty)
    return {paths.input_name() + " is empty, so there is no tank; the input should end with 0"};
  return {};
}

std::vector<std::string> solve_statistics(const Paths& paths) {
  SideOutput picture = open_picture(paths);
  report::Sketch sketch;
  ExactSum lowering = 0;
  const auto solve = [&](table::IntegerReader& reader) {
    const std::optional<std::int64_t> days = reader.next();
    if (!days)
      throw table::BadInteger("the input is empty; it should begin with the number of days");

    std::int64_t lowest = INT64_MAX;
    read_values(reader, *days, "counts", [&](std::span<const std::int64_t> counts) {
      // The carve toward the last day is the running minimum. With one value kept from batch to
      // batch and the sum taken in the same loop, no carved count is ever stored.
      std::int64_t carved = lowest;
      ExactSum batch_lowering = 0;
#pragma GCC unroll 4
      for (const std::int64_t count : counts) {
        // A new least count is rare. With a branch for it, no step waits for the one before.
        if (count < carved) [[unlikely]] {
          carved = count;
          continue;
        }
        batch_lowering += static_cast<std::uint64_t>(count - carved);
      }
      lowering += batch_lowering;
      for (std::size_t i = 0; picture && i < counts.size(); ++i) {
        lowest = std::min(lowest, counts[i]);
        sketch.add({sketch.count() + 1.0, 1.0 * counts[i], 1.0 * lowest});
      }
      lowest = carved;
    });
  };
  read_problem(paths.input, solve, [] { return ""; });
  if (picture) {
    picture->write(
        report::to_svg({.title = fmt::format("Statistics: lowered by {} in all", lowering),
                        .x_label = "day",
                        .y_label = "count",
                        .ground = "lowered count",
                        .lowered = "rest of the real count",
                        .shows_zero = true,
                        .panels = {{"", std::move(sketch)}}}));
  }
  files::Output("-").write(fmt::format("{}\n", lowering));
  picture.commit();
  return {};
}

}  // namespace spillpoint::job
