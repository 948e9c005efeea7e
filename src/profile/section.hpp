// A profile with no missing values, and the rules by which its heights are compared and moved.
//
// The verbs are written once, over `Rules`, for binary numbers (the library) and for decimals
// (tables). Rules give the types Height, Position and Cost, and:
//
//   lowered(own, upstream, from, to)  `own`, or the highest height that is a fall below `upstream`
//   raised(own, downstream, from, to) `own`, or the lowest height that is a fall above `downstream`
//   excess(own, upstream, from, to)   how far `own` is above that fall, times any fixed factor
//   length(from, to)                  the distance between two positions
//   exceeds(high, low)                whether that climb is past the depth limit
//   within_limit(level)               the lowest height from which the climb to `level` is not
#pragma once

#include <cstddef>
#include <span>

#include "spillpoint/profile.hpp"

namespace spillpoint::profile {

/// What is asked, besides what the rules know.
struct Plan {
  Outlet outlet = Outlet::last;
  bool depth_limit = false;
  bool fill_rest = false;
  bool fill_pits = false;
};

template <typename Rules>
struct Section {
  using Height = typename Rules::Height;
  using Position = typename Rules::Position;

  const Rules& rules;
  std::span<Height> z;
  /// May be empty where neither a slope nor a width needs it.
  std::span<const Position> x = {};
  /// The ground is straight between points. Otherwise each is a level stretch of width 1.
  bool straight = false;

  [[nodiscard]] std::size_t size() const { return z.size(); }
  [[nodiscard]] Position position(std::size_t i) const { return x.empty() ? Position{} : x[i]; }

  [[nodiscard]] Section part(std::size_t first, std::size_t count) const {
    return {rules, z.subspan(first, count), x.empty() ? x : x.subspan(first, count), straight};
  }

  /// Point `i`, cut so that the water of its neighbour `from` can come to it.
  [[nodiscard]] Height lowered(std::size_t i, std::size_t from) const {
    return rules.lowered(z[i], z[from], position(from), position(i));
  }

  /// Point `i`, raised so that it drains to its neighbour `to`, which stands at `level`.
  [[nodiscard]] Height raised(std::size_t i, std::size_t to, Height level) const {
    return rules.raised(z[i], level, position(i), position(to));
  }
};

}  // namespace spillpoint::profile
