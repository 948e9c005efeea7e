// Adding a run of points at once has a naive twin, which adds them one by one in decimals.
#include "profile/ledger.hpp"

#include <fmt/format.h>

#include "../library/support.hpp"

namespace spillpoint::tests {
namespace {

using profile::Ledger;
using profile::Point;

std::string transcribe(const profile::Account& account) {
  std::string text =
      fmt::format("{} {}", account.cells, account.largest && account.largest->runs_uphill);
  for (const profile::Totals& totals : {account.raised, account.lowered}) {
    text += fmt::format("\n{} {} {} {}", totals.cells, to_string(totals.sum), to_string(totals.max),
                        to_string(totals.volume));
  }
  for (const profile::Feature& one : account.features) {
    text += fmt::format("\n{} {} {} {} {} {} {} {}", to_string(one.volume), one.cells, one.group,
                        to_string(one.max_depth), to_string(one.length), to_string(one.level),
                        one.origin.line, one.end.line);
  }
  return text;
}

TEST(Ledger, RunsAddUpAsSinglePointsDo) {
  const profile::DecimalRules rules({}, Decimal{1}, std::nullopt);
  Random random(1);
  std::size_t features = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    const Ledger::Settings settings = {trial % 2 == 0, trial / 2 % 2 == 0, true};
    // Few values force ties, and the widest are past what the integers of a run can hold.
    const std::uint64_t range = std::array{4ULL, 1000ULL, 1ULL << 59, ~0ULL}[trial / 4 % 4];
    const bool mixes_places = trial / 16 % 2 == 0;
    const auto number = [&](bool negative, std::uint64_t digits) {
      return Number(negative, digits, mixes_places && random() % 8 == 0 ? -1 : 0);
    };
    Ledger by_runs(rules, settings);
    Ledger by_points(rules, settings);
    for (std::uint64_t run = 0, line = 0; run < 8; ++run) {
      const auto group = static_cast<std::uint32_t>(random() % 2);
      std::vector<Point> points(random() % 12);
      const Number level = number(false, random() % range);
      const Outlet end = random() % 2 == 0 ? Outlet::first : Outlet::last;
      for (Point& point : points) {
        const Number ground = number(random() % 8 == 0, random() % range);
        ++line;
        point = {{line, Number(false, line * (range / 128 + 1) + random() % 2, 0)},
                 ground,
                 settings.carving ? std::min(ground, level) : std::max(ground, level),
                 random() % 16 == 0 ? Outlet::last : end};
        by_points.add(group, point);
      }
      by_runs.add_all(group, points.size(), [&](std::size_t i) { return points[i]; });
    }
    const profile::Account wanted = by_points.finish();
    features += wanted.features.size();
    ASSERT_EQ(transcribe(by_runs.finish()), transcribe(wanted)) << "trial " << trial;
  }
  EXPECT_GT(features, 4000);
}

}  // namespace
}  // namespace spillpoint::tests
