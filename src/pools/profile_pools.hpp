// The pools of profiles, in linear time but for the sort of their passes. Level sections follow a
// terrain's rules on one row. On straight ground each piece sends its rain downhill, and a level
// stretch to its nearer end that falls. A pool covers an interval, which grows as its water rises.
#pragma once

#include "pools/measured.hpp"
#include "profile/strung.hpp"

namespace spillpoint::terrain {

class ProfilePools final : public MeasuredPools {
 public:
  /// `whole` is the caller's ground in the type of its results, as one row, with its options. It is
  /// needed only by `raise`, and must then outlive this.
  ProfilePools(profile::Strung points, RealUnits units, const Ground* whole = nullptr);

  [[nodiscard]] const PoolTree& tree() const override { return tree_; }
  [[nodiscard]] RealUnits units() const override { return units_; }
  [[nodiscard]] Water rain(double depth, GridView<const double> runoff) const override;
  void raise(const Water& water, Cells result) const override;
  [[nodiscard]] std::vector<double> wet_at() const override;

  [[nodiscard]] const profile::Strung& points() const { return points_; }
  /// The level of the water over each point's catchment, which may be below the point.
  [[nodiscard]] std::vector<double> levels(const Water& water) const;

 private:
  /// The points under a pool, from the first to the last.
  struct Span {
    std::size_t first;
    std::size_t last;
  };
  /// A part of a layer, in which the water's width grows evenly.
  struct Band {
    double low;
    double high;
    double low_width;
    double high_width;
    Span span;

    [[nodiscard]] double volume() const { return (low_width + high_width) / 2 * (high - low); }
  };

  [[nodiscard]] bool joins(std::size_t point) const;
  [[nodiscard]] double length_to(std::size_t point) const;
  void count_steps();
  Catchments find_catchments();
  [[nodiscard]] LongVector<double> catch_rain(
      const std::function<double(std::size_t)>& depth) const;
  [[nodiscard]] double width(Span span, double level) const;
  /// Visits the bands of a pool's layer from its floor up, until `visit` returns false.
  Span grow(Node pool, const std::function<bool(const Band&)>& visit)
      const;  // NOLINT(modernize-use-nodiscard)

  [[nodiscard]] WetGround when_full(Node pool) const override;
  [[nodiscard]] std::vector<std::uint32_t> ids(const Water& water, const Listing& listing,
                                               bool is_nested) const override;
  [[nodiscard]] AddWidenings widenings(bool is_nested) const override;
  [[nodiscard]] Cell cell_of(Cell point) const override {
    return points_.indexes.empty() ? point : points_.indexes[point];
  }

  profile::Strung points_;
  RealUnits units_;
  const Ground* whole_;
  std::vector<double> steps_;  // Over level ground, to a point that falls or is open.
  std::vector<Node> leaves_;   // By point.
  PoolTree tree_;
  std::vector<Span> spans_;  // By pool, when it is full.
};

}  // namespace spillpoint::terrain
