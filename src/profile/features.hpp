// The pools or cuts of a profile of binary numbers, by the same ledger as a table's.
#pragma once

#include <deque>
#include <span>

#include "profile/ledger.hpp"

namespace spillpoint::profile {

/// Labels in `options.by` count from 0. A place's line is its index, and heights count upward. An
/// infinite value is std::invalid_argument.
template <typename T>
std::deque<Feature> find_features(bool carving, std::span<const T> ground,
                                  const ProfileOptions& options);

}  // namespace spillpoint::profile
