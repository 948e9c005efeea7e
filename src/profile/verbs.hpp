// fill and carve on a profile, with all their options, in place and in linear time.
//
// Both call `note(i, end)` with the end, first or last, toward which point `i` drains.
#pragma once

#include <cstdint>

#include "profile/divide.hpp"
#include "profile/pits.hpp"
#include "profile/section.hpp"

namespace spillpoint::profile {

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
