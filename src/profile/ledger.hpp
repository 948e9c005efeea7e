// What a verb changed on profiles: the totals, and each pool and cut. It sees every point once, in
// order, and keeps one point and one open stretch for each group.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "profile/network.hpp"
#include "spillpoint/profile.hpp"

namespace spillpoint::profile {

struct [[gnu::packed]] Place {
  std::uint64_t line = 0;
  Number x;
};

struct Point {
  [[nodiscard]] Decimal depth() const { return abs(result - ground); }

  Place place;
  Number ground;
  Number result;
  Outlet drains_to = Outlet::last;
};

/// A pool, or a cut: neighbouring points that were all raised, or lowered for one pit.
struct Feature {
  Decimal volume;
  std::uint64_t cells = 0;
  std::uint32_t group = 0;
  Number max_depth;
  Number length;
  /// Of the water at a pool's lowest point, or of a cut's pit.
  Number level;
  /// A pool's lowest point, or a cut's pit.
  Place origin;
  /// A pool's spill point, or the last point that a cut lowers.
  Place end;
};

struct Totals {
  void add(std::uint64_t count, Decimal changes, Decimal deepest, Decimal more_volume);

  std::uint64_t cells = 0;
  Decimal sum;
  Decimal max;
  Decimal volume;
};

struct Largest : Feature {
  /// The ground rises along most of this cut, as when the outlet is at the wrong end.
  bool runs_uphill = false;
};

struct Account {
  /// One that does not count is left out.
  void enter(const Largest& feature, bool counts, bool keeps_features);
  void finish(bool straight);

  std::uint64_t cells = 0;
  Totals raised;
  Totals lowered;
  /// The largest cut of a carve, or else the largest pool.
  std::optional<Largest> largest;
  /// All the cuts or pools, largest first, if they were asked for.
  std::deque<Feature> features;
  /// Those that fall short of the limits are in neither of these.
  std::uint64_t left_out = 0;
  Decimal left_out_volume;
};

/// Rounds to 15 digits, because a shoreline comes from a division whose digits may never end.
Decimal tidy(Decimal amount);

/// How far along a step water reaches from a point where it is `depth` deep. The ground at the
/// step's other end stands `bank` above that water.
Decimal shore(const DecimalRules& rules, Number step, Decimal depth, Decimal bank);

class Ledger {
 public:
  struct Settings {
    bool carving;
    /// The ground is straight between points. Otherwise each is a level stretch of width 1.
    bool straight;
    bool keeps_features;
    /// If it is set, it says whether a pool or cut counts. It is given the first and last points
    /// too.
    std::function<bool(const Feature&, const Place&, const Place&)> counts = {};
  };

  Ledger(const DecimalRules& rules, Settings settings)
      : rules_(rules), settings_(std::move(settings)) {}

  void add(std::uint32_t group, const Point& point);
  /// Adds `point_at(i)` for each i below `count`, and is quicker than adding them one by one.
  template <typename PointAt>
  void add_all(std::uint32_t group, std::size_t count, PointAt point_at) {
    for (std::size_t i = 0; i < count; ++i) {
      if (group < groups_.size()) i = go_on(groups_[group], i, count, point_at);
      if (i < count) add(group, point_at(i));
    }
  }
  Account finish();

 private:
  enum class Move { lowered = -1, none, raised };

  struct Track;
  struct Group {
    std::optional<Point> previous;
    Move move = Move::none;
    Track* track = nullptr;  // Of its open stretch, unless `move` is none.
  };

  /// An open stretch's last depth and position, and its lowest ground, in the units of its sums.
  struct Narrow {
    std::int64_t depth = 0;
    std::int64_t x = 0;
    std::int64_t lowest = 0;
  };

  /// An open stretch. They are reused, so that a group without one costs little.
  struct Track {
    /// It is set if 62 bits hold these and `max_depth`, which has the exponent of `sum`, and if 125
    /// hold the area.
    std::optional<Narrow> narrow;
    std::uint64_t cells = 0;
    std::int64_t deepenings = 0;  // The steps that deepen it, less those that do the opposite.
    Decimal max_depth;
    Decimal sum;
    Decimal twice_area;  // From its first point to its last.
    Point before;
    Point first;
    Point lowest;
  };

  void open(Group& group, const Point& point, Move move);
  void extend(Track& track, const Point& previous, const Point& point) const;
  /// Adds the points from `first` on, for as long as they neither open nor close a stretch and are
  /// easy to count. Returns the first that it did not add.
  template <typename PointAt>
  std::size_t go_on(Group& group, std::size_t first, std::size_t end, PointAt point_at);
  /// The same for an open stretch. It does what `extend` does, in plain integers.
  template <typename PointAt>
  std::size_t extend_narrow(Group& group, std::size_t first, std::size_t end,
                            PointAt point_at) const;
  [[nodiscard]] std::optional<Narrow> narrow(const Track& track, const Point& last) const;
  void close(std::uint32_t group, const Point* after);
  [[nodiscard]] Decimal reach(const Point& moved, Decimal depth, const Point& other) const;

  DecimalRules rules_;
  Settings settings_;
  std::vector<Group> groups_;
  std::deque<Track> tracks_;
  std::vector<Track*> free_tracks_;
  Account account_;
};

template <typename PointAt>
std::size_t Ledger::go_on(Group& group, std::size_t first, std::size_t end, PointAt point_at) {
  std::size_t next = first;
  if (group.move != Move::none) {
    next = extend_narrow(group, first, end, point_at);
  } else {
    while (next < end && point_at(next).result.has_form_of(point_at(next).ground)) ++next;
  }
  if (next == first) return next;
  // Copying a whole point would wait for its fields to reach the cache.
  const Point last = point_at(next - 1);
  Point& previous = group.previous.emplace();
  previous.place.line = last.place.line;
  previous.place.x = last.place.x;
  previous.ground = last.ground;
  previous.result = last.result;
  previous.drains_to = last.drains_to;
  account_.cells += next - first;
  return next;
}

template <typename PointAt>
std::size_t Ledger::extend_narrow(Group& group, std::size_t first, std::size_t end,
                                  PointAt point_at) const {
  Track& track = *group.track;
  const int place = track.sum.exponent;
  const int x_place = track.twice_area.exponent - place;
  const bool is_cut = group.move == Move::lowered;
  const bool straight = settings_.straight;
  if (!track.narrow) return first;
  auto [before, from, lowest] = *track.narrow;
  auto deepest = static_cast<std::int64_t>(track.max_depth.digits);

  std::int64_t deepenings = 0;
  std::int64_t sum = 0;
  __int128_t twice_area = 0;
  std::size_t lowest_point = end;
  std::size_t next = first;
  for (; next < end; ++next) {
    const Point point = point_at(next);
    std::int64_t ground = 0;
    std::int64_t result = 0;
    std::int64_t to = 0;
    if (!point.ground.count_in(place, ground) || !point.result.count_in(place, result) ||
        (straight && !point.place.x.count_in(x_place, to)))
      break;
    const std::int64_t depth = is_cut ? ground - result : result - ground;
    if (depth <= 0 || (depth | sum) >> 60 != 0 ||
        (is_cut && point.drains_to != track.first.drains_to))
      break;
    // The depths add up to less than 2^61, and a step is less than 2^63, so this stays below 2^126.
    twice_area += __int128_t{before + depth} * std::abs(to - from);
    sum += depth;
    deepenings += (depth > before) - (depth < before);
    deepest = std::max(deepest, depth);
    lowest_point = ground < lowest ? next : lowest_point;
    lowest = std::min(lowest, ground);
    before = depth;
    from = to;
  }
  *track.narrow = {before, from, lowest};
  track.cells += next - first;
  track.deepenings += deepenings;
  track.sum.digits += sum;
  track.twice_area.digits += twice_area;
  if (track.twice_area.digits >> 125 != 0) track.narrow.reset();
  track.max_depth.digits = deepest;
  if (!is_cut && lowest_point != end) track.lowest = point_at(lowest_point);
  return next;
}

struct SolvedNetwork {
  /// Its heights are the result.
  Network<DecimalRules> network;
  std::span<const Number> ground;
  /// Is given a feature whose places hold the numbers of points, and completes it.
  std::function<void(Feature&)> locate;
};

/// Unless `left_out` is null, it gets a mark at each point of a feature that does not count.
Account account_for(const SolvedNetwork& solved, const Ledger::Settings& settings,
                    std::vector<bool>* left_out = nullptr);

}  // namespace spillpoint::profile
