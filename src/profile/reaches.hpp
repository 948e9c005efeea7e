// A caller's values as the points of a network, by the labels of their reaches.
#pragma once

#include <functional>

#include "profile/network.hpp"

namespace spillpoint::profile {

struct Reaches {
  /// `is_valid` says which of the options' `size` values are points.
  Reaches(std::size_t size, const ProfileOptions& options, Outlet outlet,
          const std::function<bool(std::size_t)>& is_valid);

  /// The caller's index of each point.
  std::vector<std::size_t> indexes;
  /// Where each reach begins among the points, and where the last ends.
  std::vector<std::size_t> starts;
  /// Each point's position along its reach.
  std::vector<double> x;
  Drainage drainage;
};

}  // namespace spillpoint::profile
