// A copy of a ground with its measured pools, which C++ and Python both hand to their users.
#pragma once

#include <memory>

#include "pools/measured.hpp"
#include "profile/general.hpp"
#include "profile/strung.hpp"

namespace spillpoint::terrain {

class KeptPools {
 public:
  /// A terrain. The sizes of its cells are copied too.
  explicit KeptPools(const Ground& ground);
  /// Profiles, whose points have their indexes among the cells of `ground`, in row order.
  KeptPools(const Ground& ground, profile::Strung points, double width);
  KeptPools(const KeptPools&) = delete;
  KeptPools& operator=(const KeptPools&) = delete;

  /// With no depth, the pools are brimming. `runoff` is empty, or in row order.
  [[nodiscard]] Water pour(std::optional<double> depth, std::span<const double> runoff) const;
  /// `result` holds the cells in row order, as the floats for the ground's type.
  void raise(const Water& water, void* result, std::size_t cells) const;

  [[nodiscard]] const MeasuredPools& measured() const { return *measured_; }

 private:
  Cells copy(const Ground& ground);

  Options options_;
  Arena arena_;
  Ground ground_ = {{}, {}, {}, options_};
  std::unique_ptr<MeasuredPools> measured_;
};

/// Adds a profile's pools or cuts to `records`, as a table would give them. They are in stored
/// values and not ranked yet. Its first value has the index `start`.
template <typename T>
void add_profile_records(bool carving, std::span<const T> ground, const ProfileOptions& options,
                         std::size_t start, Records& records) {
  for (const profile::Feature& one : profile::find_features(carving, ground, options)) {
    const double level = to_double(options.depths ? -one.level : one.level);
    const double length = to_double(one.length);
    const std::size_t origin = start + one.origin.line;
    const std::size_t end = start + one.end.line;
    if (carving) {
      records.cuts.push_back({one.cells,
                              level,
                              to_double(one.max_depth),
                              length,
                              length,
                              to_double(one.volume),
                              {origin, end}});
    } else {
      records.pools.push_back(
          {one.cells, level, to_double(one.max_depth), length, to_double(one.volume), origin, end});
    }
  }
}

}  // namespace spillpoint::terrain
