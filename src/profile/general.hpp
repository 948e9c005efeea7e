// The library's profile verbs with any options. `result` is `ground`, or apart and as long.
#pragma once

#include <span>

#include "spillpoint/profile.hpp"

namespace spillpoint::profile {

template <typename T>
void fill_general(std::span<const T> ground, std::span<T> result, Outlet outlet,
                  const ProfileOptions& options);

template <typename T>
void carve_general(std::span<const T> ground, std::span<T> result, Outlet outlet,
                   const ProfileOptions& options);

}  // namespace spillpoint::profile
