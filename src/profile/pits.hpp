// The pits of a profile that are deeper than the limit. Linear time, and 8 bytes a value at most.
#pragma once

#include <deque>
#include <vector>

#include "profile/section.hpp"

namespace spillpoint::profile {

/// Clears `deep` for the points that reach lower ground, or the end, within the limit.
template <typename Rules>
void clear_shallow(const Section<Rules>& section, Outlet toward, std::vector<bool>& deep) {
  const auto& z = section.z;
  std::deque<std::size_t> climbing;  // Those that have met neither fate yet, lowest first.
  for (std::size_t step = 0; step < z.size(); ++step) {
    const std::size_t i = toward == Outlet::last ? step : z.size() - 1 - step;
    // Of two equal heights, the earlier counts as the lower.
    const auto is_above = [&](std::size_t j) { return i < j ? !(z[j] < z[i]) : z[i] < z[j]; };
    for (; !climbing.empty() && is_above(climbing.back()); climbing.pop_back()) {
      deep[climbing.back()] = false;
    }
    while (!climbing.empty() && section.rules.exceeds(z[i], z[climbing.front()])) {
      climbing.pop_front();
    }
    climbing.push_back(i);
  }
  for (const std::size_t i : climbing) deep[i] = false;
}

/// Marks every point of every deep pit.
template <typename Rules>
std::vector<bool> find_deep_pits(const Section<Rules>& section, Outlet outlet) {
  std::vector<bool> deep(section.size(), true);
  if (outlet != Outlet::last) clear_shallow(section, Outlet::first, deep);
  if (outlet != Outlet::first) clear_shallow(section, Outlet::last, deep);
  for (std::size_t i = 1; i < section.size(); ++i) {
    if (deep[i - 1] && section.z[i] == section.z[i - 1]) deep[i] = true;
  }
  return deep;
}

/// Calls `visit(offset, part)` for each stretch that has outlets at its open ends and none inside.
/// With both ends open, two stretches share the deep pit between them.
template <typename Rules, typename Visit>
void each_stretch(const Section<Rules>& section, const Plan& plan, Visit visit) {
  if (section.size() == 0) return;
  std::size_t start = 0;
  const auto visit_until = [&](std::size_t end) {
    if (end > start) visit(start, section.part(start, end - start));
  };
  if (plan.depth_limit) {
    const std::vector<bool> deep = find_deep_pits(section, plan.outlet);
    for (std::size_t i = 0; i < section.size(); ++i) {
      if (!deep[i]) continue;
      visit_until(plan.outlet == Outlet::first ? i : i + 1);
      start = plan.outlet == Outlet::last ? i + 1 : i;
    }
  }
  visit_until(section.size());
}

/// Raises each point that is below both its neighbours to the lower of them. A closed end has one.
template <typename Rules>
void fill_one_point_pits(const Section<Rules>& section, const Plan& plan) {
  const auto& z = section.z;
  if (z.size() < 2) return;
  const bool keeps_deep = plan.depth_limit && !plan.fill_rest;
  const auto deep = keeps_deep ? find_deep_pits(section, plan.outlet) : std::vector<bool>(z.size());
  const std::size_t last = z.size() - 1;
  // No two such pits touch, and a raised one is no higher than its neighbour: order is free.
  for (std::size_t i = 0; i <= last; ++i) {
    const bool is_outlet =
        (i == 0 && plan.outlet != Outlet::last) || (i == last && plan.outlet != Outlet::first);
    const auto rim = std::min(z[i == 0 ? 1 : i - 1], z[i == last ? last - 1 : i + 1]);
    if (z[i] < rim && !is_outlet && !deep[i]) z[i] = rim;
  }
}

}  // namespace spillpoint::profile
