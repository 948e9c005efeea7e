// fill and carve on a profile, with all their options, in place. They take linear time, and at most
// 8 bytes a value. Deep pits are found with a monotone queue, and split the profile into stretches.
//
// Both verbs call `note(i, end)` with the end, first or last, toward which point `i` drains.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>
#include "profile/divide.hpp"
#include "profile/section.hpp"

namespace spillpoint::profile {

/// Clears `deep` for the points that reach lower ground, or the end, within the limit.
template <typename Rules>
void clear_shallow(const Section<Rules>& section, Outlet toward, std::vector<bool>& deep) {
  const auto& z = section.z;
  std::deque<std::size_t> climbing;  // The points that are still undecided, lowest first.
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
  // No two such pits touch, and a raised one is no higher than its neighbour, so any order will do.
  for (std::size_t i = 0; i <= last; ++i) {
    const bool is_outlet =
        (i == 0 && plan.outlet != Outlet::last) || (i == last && plan.outlet != Outlet::first);
    const auto rim = std::min(z[i == 0 ? 1 : i - 1], z[i == last ? last - 1 : i + 1]);
    if (z[i] < rim && !is_outlet && !deep[i]) z[i] = rim;
  }
}

/// Calls `visit(i, level, end)` once for each point, and never looks at that point again. The water
/// comes in from the outlets, always on the side where it stands lower.
template <typename Rules, typename Visit>
void flood(const Section<Rules>& section, Outlet outlet, Visit visit) {
  if (section.size() == 0) return;
  std::size_t front = 0;
  std::size_t back = section.size() - 1;
  auto front_level = section.z[front];
  auto back_level = section.z[back];
  for (bool more = true; more;) {
    more = front < back;
    if (outlet == Outlet::both ? !(back_level < front_level) : outlet == Outlet::first) {
      visit(front++, front_level, Outlet::first);
      if (more) front_level = section.raised(front, front - 1, front_level);
    } else {
      visit(back--, back_level, Outlet::last);
      if (more) back_level = section.raised(back, back + 1, back_level);
    }
  }
}

template <typename Rules, typename Note>
void fill_section(const Section<Rules>& section, const Plan& plan, Note note) {
  each_stretch(section, plan, [&](std::size_t offset, const Section<Rules>& part) {
    flood(part, plan.outlet, [&](std::size_t i, auto level, Outlet end) {
      if (part.z[i] < level) part.z[i] = level;
      note(offset + i, end);
    });
  });
}

/// Raises the ground to no more than the limit below its fill. Every pit can then be cut open.
template <typename Rules>
void make_shallow(const Section<Rules>& section, Outlet outlet) {
  const Rules level_rules = section.rules.without_slope();
  flood(Section<Rules>{level_rules, section.z}, outlet, [&](std::size_t i, auto level, Outlet) {
    if (level_rules.exceeds(level, section.z[i])) section.z[i] = level_rules.within_limit(level);
  });
}

template <typename Rules, typename Note>
void carve_section(const Section<Rules>& section, const Plan& plan, Note note) {
  if (plan.fill_pits) fill_one_point_pits(section, plan);
  if (plan.fill_rest && plan.depth_limit) make_shallow(section, plan.outlet);
  each_stretch(section, plan, [&](std::size_t offset, const Section<Rules>& part) {
    std::size_t divide = plan.outlet == Outlet::first ? part.size() : 0;
    if (plan.outlet == Outlet::both) divide = cheapest_divide(part, plan.depth_limit);
    for (std::size_t i = divide; i-- > 1;) {
      part.z[i - 1] = part.lowered(i - 1, i);
      note(offset + i - 1, Outlet::first);
    }
    for (std::size_t i = divide + 1; i < part.size(); ++i) {
      part.z[i] = part.lowered(i, i - 1);
      note(offset + i, Outlet::last);
    }
  });
}

/// How many points fill would raise with no depth limit.
template <typename Rules>
std::uint64_t count_undrained(const Section<Rules>& section, Outlet outlet) {
  std::uint64_t count = 0;
  flood(section, outlet, [&](std::size_t i, auto level, Outlet) { count += section.z[i] < level; });
  return count;
}

}  // namespace spillpoint::profile
