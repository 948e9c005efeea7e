// The library's profile verbs with any options. `result` is `ground`, or apart and as long.
// `ends`, unless it is empty, gets the end that each valid value drains to.
#pragma once

#include <optional>
#include <span>

#include "spillpoint/profile.hpp"

namespace spillpoint::profile {

template <typename T>
void fill_general(std::span<const T> ground, std::span<T> result, Outlet outlet,
                  const ProfileOptions& options, std::span<std::optional<Outlet>> ends = {});

template <typename T>
void carve_general(std::span<const T> ground, std::span<T> result, Outlet outlet,
                   const ProfileOptions& options, std::span<std::optional<Outlet>> ends = {});

}  // namespace spillpoint::profile
