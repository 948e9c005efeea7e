#include "profile/network.hpp"

#include <algorithm>
#include <new>

namespace spillpoint::profile {
namespace {

/// Kahn's method: a reach is taken once all that flow into it have been.
std::vector<Link> order_reaches(std::span<const Link> reach_below) {
  std::vector<Link> waiting(reach_below.size());
  for (const Link below : reach_below) {
    if (below != nowhere) ++waiting[below];
  }
  std::vector<Link> order;
  order.reserve(reach_below.size());
  for (Link source = 0; source < reach_below.size(); ++source) {
    for (Link reach = source; reach != nowhere && waiting[reach] == 0;) {
      waiting[order.emplace_back(reach)] = nowhere;
      reach = reach_below[reach];
      if (reach != nowhere) --waiting[reach];
    }
  }
  const auto left = std::ranges::find_if(waiting, [](Link count) { return count != nowhere; });
  if (left != waiting.end()) throw ReachLoop(left - waiting.begin());
  return order;
}

}  // namespace

Drainage link_reaches(std::span<const std::size_t> starts, std::span<const Link> reach_below,
                      Outlet outlet) {
  if (std::max(starts.back(), reach_below.size()) >= nowhere) throw std::bad_alloc();
  const std::vector<Link> reaches = order_reaches(reach_below);
  Drainage drainage = {std::vector<Link>(starts.back()), std::vector<Link>(starts.back())};
  // For each reach, the first point that water meets when it flows in.
  std::vector<Link> entries(reaches.size());
  std::size_t place = starts.back();
  for (std::size_t i = reaches.size(); i-- > 0;) {
    const Link reach = reaches[i];
    Link below = reach_below[reach] == nowhere ? nowhere : entries[reach_below[reach]];
    for (std::size_t step = 0; step < starts[reach + 1] - starts[reach]; ++step) {
      const Link point =
          outlet == Outlet::last ? starts[reach + 1] - 1 - step : starts[reach] + step;
      drainage.below[point] = below;
      drainage.order[--place] = below = point;
    }
    entries[reach] = below;
  }
  return drainage;
}

}  // namespace spillpoint::profile
