// The pools and cuts of a terrain or a profile, and where a finite rain stays.
//
// Rain runs down the steepest way, fills a pool, spills into the next, and merges with it. There is
// no time, no soaking in and no flowing depth. Wrong arguments are std::invalid_argument.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "spillpoint/profile.hpp"
#include "spillpoint/records.hpp"
#include "spillpoint/terrain.hpp"

namespace spillpoint {

struct Rain {
  /// In the unit of the heights.
  double depth = 1;
  /// Empty, or for each cell in row order, what the depth is multiplied by. NaN means no rain.
  std::span<const double> runoff = {};
};

struct PoolQuery {
  /// Without it the rain is endless, and the pools are those of `fill`.
  std::optional<Rain> rain = {};
  /// Lists every nested pool, wet or dry, and not only the bodies of water.
  bool tree = false;
  Limits limits = {};
};

/// The tree of a ground's pools. It is built once, after which each rain is cheap. It keeps a copy
/// of the ground. The options may have no slope, and integers must lie within 2^53.
template <TerrainHeight T>
class Depressions {
 public:
  /// Water stands between the heights of the ground, so integers become floats.
  using Level = std::conditional_t<sizeof(T) <= 2 || std::same_as<T, float>, float, double>;

  explicit Depressions(GridView<const T> ground, const TerrainOptions<T>& options = {});
  explicit Depressions(std::span<const T> ground, const ProfileOptions& options = {});

  /// Writes the ground with the water that stays, in row order.
  Balance fill(const Rain& rain, std::span<Level> result) const;  // NOLINT(modernize-use-nodiscard)

  /// Largest first.
  [[nodiscard]] std::vector<Pool> pools(const PoolQuery& query = {}) const;
  /// The curves of those pools, one after another, each rising to its spill level.
  [[nodiscard]] std::vector<CurvePoint> curves(const PoolQuery& query = {}) const;
  /// For each cell of a terrain: the id of the pool that covers it. In a tree it is the smallest
  /// that does when full.
  [[nodiscard]] std::vector<std::uint32_t> ids(const PoolQuery& query = {}) const;
  /// For each cell of a terrain: the least uniform rain that puts it under water, or NaN.
  [[nodiscard]] std::vector<double> wet_at() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

template <typename T, typename... Rest>
Depressions(GridView<T>, Rest...) -> Depressions<std::remove_const_t<T>>;
template <Profile R, typename... Rest>
Depressions(const R&, Rest...) -> Depressions<std::ranges::range_value_t<R>>;

/// The pools that `fill` makes with these options, largest first.
template <TerrainHeight T>
[[nodiscard]] std::vector<Pool> pools(GridView<const T> ground,
                                      const TerrainOptions<T>& options = {},
                                      const Limits& limits = {});
template <ProfileHeight T>
[[nodiscard]] std::vector<Pool> pools(std::span<const T> ground, const ProfileOptions& options = {},
                                      const Limits& limits = {});

/// The cuts that `carve` makes with these options, largest first.
template <TerrainHeight T>
[[nodiscard]] std::vector<Cut> cuts(GridView<const T> ground, const TerrainOptions<T>& options = {},
                                    const Limits& limits = {});
template <ProfileHeight T>
[[nodiscard]] std::vector<Cut> cuts(std::span<const T> ground, const ProfileOptions& options = {},
                                    const Limits& limits = {});

// The same two for a grid that is not const, and for any container.

template <TerrainHeight T>
[[nodiscard]] std::vector<Pool> pools(GridView<T> ground, const TerrainOptions<T>& options = {},
                                      const Limits& limits = {}) {
  return spillpoint::pools(GridView<const T>(ground), options, limits);
}
template <TerrainHeight T>
[[nodiscard]] std::vector<Cut> cuts(GridView<T> ground, const TerrainOptions<T>& options = {},
                                    const Limits& limits = {}) {
  return spillpoint::cuts(GridView<const T>(ground), options, limits);
}
template <Profile R, typename T = std::ranges::range_value_t<R>>
[[nodiscard]] std::vector<Pool> pools(const R& ground, const ProfileOptions& options = {},
                                      const Limits& limits = {}) {
  return spillpoint::pools(std::span<const T>(ground), options, limits);
}
template <Profile R, typename T = std::ranges::range_value_t<R>>
[[nodiscard]] std::vector<Cut> cuts(const R& ground, const ProfileOptions& options = {},
                                    const Limits& limits = {}) {
  return spillpoint::cuts(std::span<const T>(ground), options, limits);
}

}  // namespace spillpoint
