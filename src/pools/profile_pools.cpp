#include "pools/profile_pools.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "pools/layers.hpp"

namespace spillpoint::terrain {

using profile::Strung;

ProfilePools::ProfilePools(Strung points, RealUnits units, const Ground* whole)
    : points_(std::move(points)), units_(units), whole_(whole) {
  count_steps();
  Catchments catchments = find_catchments();
  tree_ = PoolTree::build(std::move(catchments), leaves_, 1);
  tree_.catchment = catch_rain([](std::size_t) { return 1; });
  tree_.room.assign(tree_.size(), 0);
  spans_.resize(tree_.size());
  for (Node pool = 1; pool < tree_.size(); ++pool) {
    FineSum room;
    spans_[pool] = grow(pool, [&](const Band& band) {
      room += band.volume();
      return true;
    });
    tree_.room[pool] = static_cast<double>(room);
  }
}

/// Whether water passes between a point and the one before it. Any index may be asked about.
bool ProfilePools::joins(std::size_t point) const {
  return point < points_.z.size() && (points_.marks[point] & Strung::walled) == 0;
}

double ProfilePools::length_to(std::size_t point) const {
  return points_.x.empty() ? 1 : std::abs(points_.x[point] - points_.x[point - 1]);
}

void ProfilePools::count_steps() {
  const std::vector<double>& z = points_.z;
  steps_.assign(z.size(), points_.x.empty() ? most_steps : HUGE_VAL);
  for (std::size_t i = 0; i < z.size(); ++i) {
    if (joins(i) && z[i - 1] == z[i]) steps_[i] = std::min(steps_[i], steps_[i - 1] + length_to(i));
    if ((joins(i) && z[i - 1] < z[i]) || (joins(i + 1) && z[i + 1] < z[i]) ||
        (points_.marks[i] & Strung::outlet) != 0)
      steps_[i] = 0;
  }
  for (std::size_t i = z.size(); i-- > 1;) {
    if (joins(i) && z[i - 1] == z[i])
      steps_[i - 1] = std::min(steps_[i - 1], steps_[i] + length_to(i));
  }
}

Catchments ProfilePools::find_catchments() {
  const std::vector<double>& z = points_.z;
  const auto rank = [&](std::size_t i) { return std::tuple(z[i], steps_[i], i); };
  Catchments found = {{{-HUGE_VAL, 0}}, {}, {}, {}};
  std::vector<std::int8_t> ways(z.size());
  leaves_.assign(z.size(), outside);
  for (std::size_t i = 0; i < z.size(); ++i) {
    if ((points_.marks[i] & Strung::outlet) != 0) continue;
    const bool goes_back = joins(i) && rank(i - 1) < rank(i);
    const bool goes_on = joins(i + 1) && rank(i + 1) < rank(i);
    if (goes_on && (!goes_back || z[i + 1] < z[i - 1] ||
                    (z[i - 1] == z[i] && steps_[i + 1] < steps_[i - 1]))) {
      ways[i] = 1;
    } else if (goes_back) {
      leaves_[i] = leaves_[i - 1];
    } else {
      leaves_[i] = found.bottoms.size();
      found.bottoms.push_back({z[i], i});
    }
  }
  for (std::size_t i = z.size(); i-- > 0;) {
    if (ways[i] == 1) leaves_[i] = leaves_[i + 1];
  }

  // A pass's feet are the two ends of the level stretch that holds it.
  for (std::size_t first = 0, last = 0; first < z.size(); first = ++last) {
    while (joins(last + 1) && z[last + 1] == z[first]) ++last;
    for (std::size_t i = first; i <= last + 1; ++i) {
      const std::size_t later = joins(i) && rank(i - 1) > rank(i) ? i - 1 : i;
      if (!joins(i) || later < first || later > last || leaves_[i - 1] == leaves_[i]) continue;
      const std::uint64_t steps = points_.x.empty() ? static_cast<std::uint64_t>(steps_[later]) : 0;
      // An outlet can have a way to either side, and the steeper comes first.
      const bool is_second =
          later == i ? joins(i + 1) && z[i + 1] < z[i - 1] : joins(i - 1) && z[i - 2] <= z[i];
      found.passes.push_back(
          {z[later], steps << 58 | later << 1 | is_second, leaves_[i - 1], leaves_[i]});
      found.feet.push_back({first, last});
    }
  }
  return found;
}

/// On straight ground, a piece gets the mean of the depths at its ends.
LongVector<double> ProfilePools::catch_rain(const std::function<double(std::size_t)>& depth) const {
  const std::vector<double>& z = points_.z;
  std::vector<FineSum> caught(tree_.size());
  for (std::size_t i = 0; i < z.size(); ++i) {
    if (points_.x.empty()) caught[leaves_[i]] += depth(i);
    if (points_.x.empty() || (points_.marks[i] & Strung::first_of_profile) != 0) continue;
    const double length = length_to(i);
    const double mean = (depth(i - 1) + depth(i)) / 2;
    double back = z[i - 1] < z[i] ? length : 0;
    if (z[i - 1] == z[i] && leaves_[i - 1] != leaves_[i])
      back = std::clamp((steps_[i] + length - steps_[i - 1]) / 2, 0.0, length);
    caught[joins(i) ? leaves_[i - 1] : outside] += back * mean;
    caught[joins(i) ? leaves_[i] : outside] += (length - back) * mean;
  }
  return make_each(1, caught.size(), [&](Node leaf) { return static_cast<double>(caught[leaf]); });
}

double ProfilePools::width(Span span, double level) const {
  if (points_.x.empty()) return span.last - span.first + 1;
  const std::vector<double>& z = points_.z;
  const auto shore = [&](std::size_t wet, std::size_t dry) {
    const std::size_t piece = std::max(wet, dry == SIZE_MAX ? 0 : dry);
    return joins(piece) ? length_to(piece) * ((level - z[wet]) / (z[dry] - z[wet])) : 0;
  };
  return std::abs(points_.x[span.last] - points_.x[span.first]) +
         shore(span.first, span.first - 1) + shore(span.last, span.last + 1);
}

ProfilePools::Span ProfilePools::grow(Node pool,
                                      const std::function<bool(const Band&)>& visit) const {
  const PoolTree::Nest& nest = tree_.nests[pool];
  Span span = {tree_.bottom_cells[pool], tree_.bottom_cells[pool]};
  if (!tree_.is_leaf(pool)) {
    const auto [one, other] = tree_.children(pool);
    span = {std::min(spans_[one].first, spans_[other].first),
            std::max(spans_[one].last, spans_[other].last)};
  }
  const auto before = [&] { return joins(span.first) ? points_.z[span.first - 1] : HUGE_VAL; };
  const auto after = [&] { return joins(span.last + 1) ? points_.z[span.last + 1] : HUGE_VAL; };
  double low = nest.floor;
  while (low < nest.spill) {
    while (before() <= low) --span.first;
    while (after() <= low) ++span.last;
    const double high = std::min({before(), after(), nest.spill});
    if (!visit({low, high, width(span, low), width(span, high), span})) break;
    low = high;
  }
  return span;
}

WetGround ProfilePools::when_full(Node pool) const {
  return {spans_[pool].last - spans_[pool].first + 1, width(spans_[pool], tree_.nests[pool].spill)};
}

Water ProfilePools::rain(double depth, GridView<const double> runoff) const {
  depth = in_steps(depth, units_.height);
  largest_runoff(runoff, {});
  const auto depth_at = [&](std::size_t point) {
    const double share = runoff.empty() ? 1 : runoff(0, cell_of(point));
    return share > 0 ? depth * share : 0;
  };
  Water water = Water::after(tree_, 1, catch_rain(depth_at), 1);
  for (std::size_t i = 0; i < water.partly_full.size(); ++i) {
    const Node pool = water.partly_full[i];
    FineSum rest;
    rest += water.held[pool];
    grow(pool, [&](const Band& band) {
      // The volume in a band is a quadratic of the rise. This form of its root does not cancel.
      const auto volume = static_cast<double>(rest);
      const double widening = (band.high_width - band.low_width) / (band.high - band.low);
      const double rise =
          2 * volume /
          (band.low_width + std::sqrt(band.low_width * band.low_width + 2 * widening * volume));
      water.level[pool] = std::min(band.low + rise, band.high);
      water.wet[i] = {band.span.last - band.span.first + 1, width(band.span, water.level[pool])};
      return static_cast<double>(rest += -band.volume()) > 0;
    });
  }
  return water;
}

std::vector<double> ProfilePools::levels(const Water& water) const {
  const LongVector<double> surfaces = water.surfaces(tree_);
  std::vector<double> all(leaves_.size());
  std::ranges::transform(leaves_, all.begin(), [&](Node leaf) { return surfaces[leaf]; });
  return all;
}

void ProfilePools::raise(const Water& water, Cells result) const {
  std::vector<double> all(result.columns, -HUGE_VAL);
  for (std::size_t point = 0; const double level : levels(water)) all[cell_of(point++)] = level;
  std::array<Label, tile_columns> labels;
  std::iota(labels.begin(), labels.end(), 0);
  each_strip({0, 0, 1, result.columns}, [&](const Window& strip) {
    raise_by_label(whole_->part(strip), labels.data(),
                   std::span(all).subspan(strip.left, strip.columns), result.part(strip));
  });
}

std::vector<double> ProfilePools::wet_at() const {
  throw std::invalid_argument("spillpoint: wet_at is for terrains");
}

std::vector<std::uint32_t> ProfilePools::ids(const Water&, const Listing&, bool) const {
  throw std::invalid_argument("spillpoint: a grid of ids is for terrains");
}

AddWidenings ProfilePools::widenings(bool) const {
  return [this](Node first, Node last, std::vector<Widening>& all) {
    for (Node pool = first; pool <= last; ++pool) {
      grow(pool, [&](const Band& band) {
        const double rate = (band.high_width - band.low_width) / (band.high - band.low);
        all.insert(all.end(),
                   {{band.low, band.low_width, rate}, {band.high, -band.high_width, -rate}});
        return true;
      });
    }
  };
}

}  // namespace spillpoint::terrain
