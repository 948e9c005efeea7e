// Profiles: ground in one dimension, such as a river bed or a series of counts.
//
// A NaN is a missing value: it stays NaN, and water passes over it. Without a slope or
// `fill_rest`, every height in a result is one of the ground's. A value moved to zero gets +0. All
// calls take linear time.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>
#include <vector>

namespace spillpoint {

template <typename T>
concept ProfileHeight = std::same_as<T, std::int32_t> || std::same_as<T, std::uint32_t> ||
    std::same_as<T, std::int64_t> || std::same_as<T, std::uint64_t> || std::same_as<T, float> ||
    std::same_as<T, double>;

/// A span, vector or array of heights.
template <typename R>
concept Profile = std::ranges::contiguous_range<R> && ProfileHeight<std::ranges::range_value_t<R>>;

/// The ends of a profile that let water out.
enum class Outlet { first, last, both };

/// What `flows_to` holds at a river's mouth.
inline constexpr std::uint64_t no_reach = UINT64_MAX;

struct ProfileOptions {
  /// By default `both` for fill, and `last` for carve and drains.
  std::optional<Outlet> outlet = {};
  /// The values are measured downward, so a larger one is lower.
  bool depths = false;
  /// Further values that mean missing. They are compared in the ground's type.
  std::vector<long double> nodata = {};
  /// Empty, or each value's position, rising or falling, with straight ground between. A repeat is
  /// a step of no length. Without it each value is a level section of width 1.
  std::span<const double> distance = {};
  /// Empty, or a label for each value. Each label has a profile of its own.
  std::span<const std::uint64_t> by = {};

  /// Pits deeper than this are real: they become outlets and stay. No cut is deeper, except as a
  /// slope needs.
  std::optional<double> max_depth = {};
  /// Floats only: every step toward the outlet falls by at least this much for a unit of distance.
  double min_slope = 0;
  /// Converts heights to the unit of distance, for the slope.
  double z_factor = 1;

  /// carve only: where `max_depth` forbids the cut, raise the ground too, so that it all drains.
  bool fill_rest = false;
  /// carve only: first raise one-value pits to their lower neighbour.
  bool fill_pits = false;

  /// Empty, or a flag for each value that is non-zero where it is missing.
  std::span<const std::uint8_t> missing = {};

  /// Empty, or for each value the label in `by` of the reach below its own, which makes a network
  /// of the profiles. A reach's open end is a neighbour of the closed end of the reach below, with
  /// no distance between them. The open end is `last` unless `outlet` is `first`.
  std::span<const std::uint64_t> flows_to = {};
};

/// Writes the lowest draining profile that is nowhere below `ground`.
/// `result` may be `ground` itself. Another overlap, another length, a distance that turns back, or
/// an option that makes no sense is std::invalid_argument. A slope that the type cannot hold is
/// std::range_error.
template <ProfileHeight T>
void fill(std::type_identity_t<std::span<const T>> ground, std::span<T> result,
          const ProfileOptions& options = {});

/// Writes the draining profile that is nowhere above `ground` and removes the least. With both ends
/// open, the divide is the earliest of the cheapest. `result` is as for fill.
template <ProfileHeight T>
void carve(std::type_identity_t<std::span<const T>> ground, std::span<T> result,
           const ProfileOptions& options = {});

/// Whether fill, given the same outlet, would change nothing.
template <ProfileHeight T>
[[nodiscard]] bool drains(std::span<const T> ground, const ProfileOptions& options = {});

// The same three for any container, returning the result.

template <Profile R, typename T = std::ranges::range_value_t<R>>
[[nodiscard]] std::vector<T> fill(const R& ground, const ProfileOptions& options = {}) {
  std::vector<T> result(std::ranges::size(ground));
  spillpoint::fill(ground, std::span<T>(result), options);
  return result;
}

template <Profile R, typename T = std::ranges::range_value_t<R>>
[[nodiscard]] std::vector<T> carve(const R& ground, const ProfileOptions& options = {}) {
  std::vector<T> result(std::ranges::size(ground));
  spillpoint::carve(ground, std::span<T>(result), options);
  return result;
}

template <Profile R, typename T = std::ranges::range_value_t<R>>
[[nodiscard]] bool drains(const R& ground, const ProfileOptions& options = {}) {
  return spillpoint::drains(std::span<const T>(ground), options);
}

}  // namespace spillpoint
