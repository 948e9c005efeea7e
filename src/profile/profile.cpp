// A draining profile rises to a divide and falls from it. So each verb finds the divide, and then
// runs an extreme over either side: fill carries the highest value in from the outlet, and carve
// carries the lowest value out to it. docs/problems.md shows why. That is the vector path here;
// general.cpp takes every call that asks for more.
#include "spillpoint/profile.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <stdexcept>

#include "profile/general.hpp"
#include "profile/running.hpp"

namespace spillpoint {
namespace {

using profile::Direction;
using profile::Extreme;

Extreme highest(const ProfileOptions& options) {
  return options.depths ? Extreme::min : Extreme::max;
}

Extreme lowest(const ProfileOptions& options) {
  return options.depths ? Extreme::max : Extreme::min;
}

template <typename T>
void require_matching(std::span<const T> ground, std::span<const T> result) {
  if (ground.size() != result.size()) {
    throw std::invalid_argument("spillpoint: the result's length differs from the ground's");
  }
  const std::less<const T*> before;
  if (ground.data() != result.data() && before(ground.data(), result.data() + result.size()) &&
      before(result.data(), ground.data() + ground.size())) {
    throw std::invalid_argument("spillpoint: the result overlaps the ground without being it");
  }
}

template <typename T>
void run(Extreme extreme, Direction direction, std::span<const T> values, std::span<T> result) {
  run_extreme(best_target(), extreme, direction, values, result, profile::weakest<T>(extreme));
}

/// Hands `visit` each batch of `values` with its offset, its running extreme and the extreme so
/// far, until `visit` returns false. The batches stay in cache, and nothing is allocated.
template <typename T, typename Visit>
void visit_running_batches(std::span<const T> values, Extreme extreme, Visit visit) {
  std::array<T, 1024> running;
  T so_far = profile::weakest<T>(extreme);
  for (std::size_t offset = 0; offset < values.size(); offset += running.size()) {
    const auto batch = values.subspan(offset, std::min(running.size(), values.size() - offset));
    const auto result = std::span<T>(running).first(batch.size());
    so_far = run_extreme(best_target(), extreme, Direction::forward, batch, result, so_far);
    if (!visit(offset, result, so_far)) return;
  }
}

/// The position of the first value that no other beats.
template <typename T>
std::size_t find_extreme(std::span<const T> values, Extreme extreme) {
  std::size_t position = 0;
  T best = profile::weakest<T>(extreme);
  visit_running_batches(values, extreme, [&](std::size_t offset, std::span<T>, T so_far) {
    if (so_far != best) position = offset;
    best = so_far;
    return true;
  });
  return std::find(values.begin() + position, values.end(), best) - values.begin();
}

/// How many values come before the first one that an earlier value beats.
template <typename T>
std::size_t unbeaten_length(std::span<const T> values, Extreme extreme) {
  std::size_t length = values.size();
  visit_running_batches(values, extreme, [&](std::size_t offset, std::span<T> running, T) {
    // Unmoved values keep their bits, NaN included.
    if (std::memcmp(running.data(), &values[offset], running.size_bytes()) == 0) return true;
    length = offset;
    while (!profile::beats(extreme, running[length - offset], values[length])) ++length;
    return false;
  });
  return length;
}

bool is_plain(const ProfileOptions& options) {
  return options.nodata.empty() && options.missing.empty() && options.distance.empty() &&
         options.by.empty() && options.flows_to.empty() && !options.max_depth &&
         options.min_slope == 0 && options.z_factor == 1 && !options.fill_rest &&
         !options.fill_pits;
}

/// How many values drain to the first end, where only one end is open.
std::size_t forced_divide(Outlet outlet, std::size_t size) {
  return outlet == Outlet::first ? size : 0;
}

}  // namespace

template <ProfileHeight T>
void fill(std::type_identity_t<std::span<const T>> ground, std::span<T> result,
          const ProfileOptions& options) {
  require_matching<T>(ground, result);
  const Outlet outlet = profile::outlet_for_fill(options);
  if (!is_plain(options)) return profile::fill_general(ground, result, outlet, options);
  const std::size_t divide = outlet == Outlet::both ? find_extreme(ground, highest(options))
                                                    : forced_divide(outlet, ground.size());
  run(highest(options), Direction::forward, ground.first(divide), result.first(divide));
  run(highest(options), Direction::backward, ground.subspan(divide), result.subspan(divide));
}

template <ProfileHeight T>
void carve(std::type_identity_t<std::span<const T>> ground, std::span<T> result,
           const ProfileOptions& options) {
  require_matching<T>(ground, result);
  const Outlet outlet = options.outlet.value_or(Outlet::last);
  if (!is_plain(options) || outlet == Outlet::both) {
    return profile::carve_general(ground, result, outlet, options);
  }
  const std::size_t divide = forced_divide(outlet, ground.size());
  run(lowest(options), Direction::backward, ground.first(divide), result.first(divide));
  run(lowest(options), Direction::forward, ground.subspan(divide), result.subspan(divide));
}

template <ProfileHeight T>
bool drains(std::span<const T> ground, const ProfileOptions& options) {
  const Outlet outlet = options.outlet.value_or(Outlet::last);
  if (!is_plain(options)) {
    std::vector<T> filled(ground.size());
    profile::fill_general<T>(ground, filled, outlet, options);
    return std::ranges::equal(std::as_bytes(ground), std::as_bytes(std::span(filled)));
  }
  if (outlet != Outlet::last) ground = ground.subspan(unbeaten_length(ground, highest(options)));
  if (outlet != Outlet::first) ground = ground.subspan(unbeaten_length(ground, lowest(options)));
  return ground.empty();
}

#define INSTANTIATE(T)                                                             \
  template void fill<T>(std::span<const T>, std::span<T>, const ProfileOptions&);  \
  template void carve<T>(std::span<const T>, std::span<T>, const ProfileOptions&); \
  template bool drains<T>(std::span<const T>, const ProfileOptions&);
SPILLPOINT_EACH_PROFILE_HEIGHT(INSTANTIATE)

}  // namespace spillpoint
