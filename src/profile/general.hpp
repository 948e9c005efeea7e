// The library's profile verbs with any options. `result` is either `ground` itself, or as long and
// separate. `ends`, unless it is empty, receives the end that each valid value drains to.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include "profile/ledger.hpp"
#include "profile/strung.hpp"
#include "spillpoint/profile.hpp"

namespace spillpoint::profile {

inline Outlet outlet_for_fill(const ProfileOptions& options) {
  return options.outlet.value_or(options.flows_to.empty() ? Outlet::both : Outlet::last);
}

template <typename T>
void fill_general(std::span<const T> ground, std::span<T> result, Outlet outlet,
                  const ProfileOptions& options, std::span<std::optional<Outlet>> ends = {});

template <typename T>
void carve_general(std::span<const T> ground, std::span<T> result, Outlet outlet,
                   const ProfileOptions& options, std::span<std::optional<Outlet>> ends = {});

/// Adds the valid values of each label, for a fill. The first of `ground` has the index `start`.
template <typename T>
void add_to_string(std::span<const T> ground, const ProfileOptions& options, std::size_t start,
                   Strung& points);

/// Lists the pools or cuts, as for a table. A place's
/// line is its index, and heights count upward. An infinite value is std::invalid_argument.
template <typename T>
std::deque<Feature> find_features(bool carving, std::span<const T> ground,
                                  const ProfileOptions& options);

}  // namespace spillpoint::profile
