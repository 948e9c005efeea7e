// Profiles: ground in one dimension, such as a river bed or a series of counts.
//
// A NaN is a missing value: it stays NaN, and water passes over it. Every height in a result is one
// of the ground's, and a value moved to zero gets +0. All calls take linear time.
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

struct ProfileOptions {
  /// By default `both` for fill, and `last` for carve and drains.
  std::optional<Outlet> outlet = {};
  /// The values are measured downward, so a larger one is lower.
  bool depths = false;
};

/// Writes the lowest draining profile that is nowhere below `ground`.
/// `result` may be `ground` itself. Another overlap, or another length, is std::invalid_argument.
template <ProfileHeight T>
void fill(std::type_identity_t<std::span<const T>> ground, std::span<T> result,
          const ProfileOptions& options = {});

/// Writes the draining profile that is nowhere above `ground` and removes the least. With both ends
/// open, the divide is the earliest of the cheapest. `result` is as for fill.
template <ProfileHeight T>
void carve(std::type_identity_t<std::span<const T>> ground, std::span<T> result,
           const ProfileOptions& options = {});

/// Whether every value has a path to an outlet that never rises.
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
