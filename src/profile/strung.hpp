// Profiles strung together as plain arrays, from which one tree of pools is built for them all.
#pragma once

#include <cstdint>
#include <vector>

#include "profile/verbs.hpp"

namespace spillpoint::profile {

struct Strung {
  enum Mark : std::uint8_t {
    outlet = 1,
    /// No water passes between this point and the one before it.
    walled = 2,
    first_of_profile = 4
  };

  /// `as_height` and `as_position` make doubles of the section's numbers.
  template <typename Rules, typename AsHeight, typename AsPosition>
  void add(const Section<Rules>& section, const Plan& plan, AsHeight as_height,
           AsPosition as_position) {
    if (section.size() == 0) return;
    const std::size_t start = z.size();
    for (std::size_t i = 0; i < section.size(); ++i) {
      z.push_back(as_height(section.z[i]));
      if (section.straight) x.push_back(as_position(section.x[i]));
    }
    marks.resize(z.size());
    marks[start] = walled | first_of_profile;
    each_stretch(section, plan, [&](std::size_t offset, const Section<Rules>& part) {
      // With one open end, a deep pit takes water only from the side that drains toward it.
      if (plan.outlet != Outlet::both) marks[start + offset] |= walled;
      if (plan.outlet != Outlet::last) marks[start + offset] |= outlet;
      if (plan.outlet != Outlet::first) marks[start + offset + part.size() - 1] |= outlet;
    });
  }

  std::vector<double> z;  // They count upward.
  /// It is empty for level sections of width 1.
  std::vector<double> x;
  std::vector<std::uint8_t> marks;
  /// Empty, or the caller's index of each point.
  std::vector<std::size_t> indexes;
};

}  // namespace spillpoint::profile
