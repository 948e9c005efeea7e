// fill and carve on a river network, in place: a forest in which each point drains to one below it.
// The carve is the Statistics problem on a tree. A point can stand no higher than the lowest ground
// upstream of it, and that bound itself drains, so it is the least cut. Every pass takes the points
// upstream first or downstream first, so the time is linear and nothing recurses.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "profile/section.hpp"

namespace spillpoint::profile {

/// The number of a point or of a reach.
using Link = std::uint32_t;
/// What lies below a mouth.
constexpr Link nowhere = UINT32_MAX;

struct Drainage {
  template <typename Visit>
  void upstream_first(Visit visit) const {
    for (const Link point : order) visit(point, below[point]);
  }
  template <typename Visit>
  void downstream_first(Visit visit) const {
    for (std::size_t i = order.size(); i-- > 0;) visit(order[i], below[order[i]]);
  }

  std::vector<Link> below;
  /// Each point comes before the one below it.
  std::vector<Link> order;
};

struct ReachLoop : std::invalid_argument {
  explicit ReachLoop(Link on_loop) : invalid_argument("the reaches form a loop"), reach(on_loop) {}

  Link reach;
};

/// The points lie reach after reach, and `starts` says where each reach begins and the last ends.
/// Water passes through a reach that has none. `outlet` is the open end of every reach.
Drainage link_reaches(std::span<const std::size_t> starts, std::span<const Link> reach_below,
                      Outlet outlet);

/// Turns each point's position along its reach into the length of its step down. The step from one
/// reach to the next has none.
template <typename Rules>
void to_step_lengths(std::span<typename Rules::Position> x, std::span<const std::size_t> starts,
                     Outlet outlet) {
  using Position = typename Rules::Position;
  for (std::size_t reach = 0; reach + 1 < starts.size() && !x.empty(); ++reach) {
    const auto own = x.subspan(starts[reach], starts[reach + 1] - starts[reach]);
    const auto at = [&](std::size_t i) -> Position& {
      return own[outlet == Outlet::last ? i : own.size() - 1 - i];
    };
    for (std::size_t i = 0; i < own.size(); ++i)
      at(i) = i + 1 < own.size() ? Position(Rules::length(at(i), at(i + 1))) : Position{};
  }
}

template <typename Rules>
struct Network {
  using Height = typename Rules::Height;
  using Position = typename Rules::Position;

  [[nodiscard]] Position length(Link point) const {
    return lengths.empty() ? Position{} : lengths[point];
  }
  /// The point below this one, cut so that this one's water can come to it.
  [[nodiscard]] Height lowered_below(Link point) const {
    return rules.lowered(z[drainage.below[point]], z[point], Position{}, length(point));
  }

  const Rules& rules;
  const Drainage& drainage;
  std::span<Height> z;
  /// Of each point's step down. It may be empty where neither a slope nor a volume needs it.
  std::span<const Position> lengths = {};
};

/// Marks the points from which water meets ground past the depth limit before any that is lower.
/// As on a profile, of two equal heights the one in the earlier row counts as the lower.
template <typename Rules>
std::vector<bool> find_deep_pits(const Network<Rules>& network, const Plan& plan) {
  const auto& z = network.z;
  std::vector<bool> is_deep(z.size());
  if (!plan.depth_limit) return is_deep;
  // The water that is held back at or below a point is all that is lower than some point, its
  // gate. The gate is a deep pit, or else a peak, which holds only what it exceeds by the limit.
  std::vector<Link> gates(z.size());
  network.drainage.downstream_first([&](Link point, Link below) {
    gates[point] = point;
    if (below == nowhere) return;
    const Link gate = gates[below];
    const bool is_lower = plan.outlet == Outlet::last ? !(z[gate] < z[point]) : z[point] < z[gate];
    is_deep[point] = is_deep[gate] ? is_lower : network.rules.exceeds(z[gate], z[point]);
    is_deep[point] = is_deep[point] || (is_deep[below] && z[point] == z[below]);
    const bool holds_more =
        is_deep[gate] ? network.rules.exceeds(z[point], z[gate]) : z[gate] < z[point];
    if (!is_deep[point] && !holds_more) gates[point] = gate;
  });
  return is_deep;
}

/// Water goes no further than the points that `stops` marks. It may be empty.
template <typename Rules>
void flood(const Network<Rules>& network, const std::vector<bool>& stops = {}) {
  const auto& z = network.z;
  network.drainage.downstream_first([&](Link point, Link below) {
    if (below != nowhere && (stops.empty() || !stops[point]))
      z[point] = network.rules.raised(z[point], z[below], {}, network.length(point));
  });
}

/// Returns a flooded copy of the heights.
template <typename Rules>
auto flooded(Network<Rules> network, const std::vector<bool>& stops = {}) {
  std::vector levels(network.z.begin(), network.z.end());
  network.z = levels;
  flood(network, stops);
  return levels;
}

template <typename Rules>
std::uint64_t count_undrained(const Network<Rules>& network, const std::vector<bool>& stops = {}) {
  const auto levels = flooded(network, stops);
  std::uint64_t count = 0;
  for (std::size_t i = 0; i < levels.size(); ++i) count += network.z[i] < levels[i];
  return count;
}

/// Raises each point that is below all its neighbours to the lowest of them.
template <typename Rules>
void fill_one_point_pits(const Network<Rules>& network, const std::vector<bool>& stays) {
  const auto& z = network.z;
  std::vector rims(z.begin(), z.end());
  network.drainage.downstream_first([&](Link point, Link below) {
    if (below == nowhere) return;
    if (stays.empty() || !stays[point]) rims[point] = z[below];
    rims[below] = std::min(rims[below], z[point]);
  });
  for (std::size_t i = 0; i < z.size(); ++i) z[i] = std::max(z[i], rims[i]);
}

template <typename Rules>
void cut_downstream(const Network<Rules>& network, const std::vector<bool>& stops = {}) {
  network.drainage.upstream_first([&](Link point, Link below) {
    if (below != nowhere && (stops.empty() || !stops[point]))
      network.z[below] = network.lowered_below(point);
  });
}

template <typename Rules>
void carve_network(const Network<Rules>& network, const Plan& plan) {
  const auto& z = network.z;
  if (plan.fill_pits)
    fill_one_point_pits(network,
                        plan.fill_rest ? std::vector<bool>() : find_deep_pits(network, plan));
  if (plan.fill_rest && plan.depth_limit) {
    // With the ground no more than the limit below its fill, every pit can be cut open.
    const Rules level_rules = network.rules.without_slope();
    const auto levels = flooded(Network<Rules>{level_rules, network.drainage, z});
    for (std::size_t i = 0; i < z.size(); ++i) {
      if (level_rules.exceeds(levels[i], z[i])) z[i] = level_rules.within_limit(levels[i]);
    }
  }
  cut_downstream(network, find_deep_pits(network, plan));
}

}  // namespace spillpoint::profile
