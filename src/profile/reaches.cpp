#include "profile/reaches.hpp"

#include <numeric>
#include <unordered_map>

#include "profile/values.hpp"

namespace spillpoint::profile {
namespace {

/// Numbers each value's reach, and returns the reach below each reach.
std::vector<Link> number_reaches(const ProfileOptions& options, std::span<Link> reach_of) {
  std::unordered_map<std::uint64_t, Link> numbers;
  for (std::size_t i = 0; i < reach_of.size(); ++i)
    reach_of[i] = numbers.try_emplace(options.by[i], numbers.size()).first->second;
  std::vector<Link> reach_below(numbers.size(), nowhere);
  for (std::size_t i = 0; i < reach_of.size(); ++i) {
    if (options.flows_to[i] == no_reach) continue;
    const auto named = numbers.find(options.flows_to[i]);
    if (named == numbers.end()) refuse_entry("flows_to", i, "names no reach");
    Link& below = reach_below[reach_of[i]];
    if (below != nowhere && below != named->second)
      refuse_entry("flows_to", i, "differs from an earlier entry of its reach");
    below = named->second;
  }
  return reach_below;
}

}  // namespace

Reaches::Reaches(std::size_t size, const ProfileOptions& options, Outlet outlet,
                 const std::function<bool(std::size_t)>& is_valid) {
  require(!options.by.empty(), "flows_to needs by, which names each value's own reach");
  require(outlet != Outlet::both, "with flows_to, the outlet is first or last");
  std::vector<Link> reach_of(size);
  const std::vector<Link> reach_below = number_reaches(options, reach_of);
  starts.resize(reach_below.size() + 1);
  for (std::size_t i = 0; i < size; ++i) starts[reach_of[i] + 1] += is_valid(i);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  indexes.resize(starts.back());
  x.resize(starts.back());
  std::vector<Link> rows(reach_below.size());
  std::vector<Link> points(reach_below.size());
  for (std::size_t i = 0; i < size; ++i) {
    const Link reach = reach_of[i];
    const Link row = rows[reach]++;
    if (!is_valid(i)) continue;
    const double position = options.distance.empty() ? row : options.distance[i];
    require_next_distance(std::span(x).subspan(starts[reach], points[reach]), position, i);
    x[starts[reach] + points[reach]] = position;
    indexes[starts[reach] + points[reach]++] = i;
  }
  try {
    drainage = link_reaches(starts, reach_below, outlet);
  } catch (const ReachLoop& loop) {
    refuse_entry("flows_to", std::ranges::find(reach_of, loop.reach) - reach_of.begin(),
                 "is on a loop of reaches");
  }
}

}  // namespace spillpoint::profile
