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
  Account finish();

 private:
  enum class Move { lowered = -1, none, raised };

  struct Track;
  struct Group {
    std::optional<Point> previous;
    Move move = Move::none;
    Track* track = nullptr;  // Of its open stretch, unless `move` is none.
  };

  /// An open stretch. They are reused, so that a group without one costs little.
  struct Track {
    bool is_narrow = false;  // The three depths below have one exponent, and 62 bits hold two.
    std::uint64_t cells = 0;
    std::int64_t deepenings = 0;  // The steps that deepen it, less those that do the opposite.
    Decimal depth;                // At the previous point.
    Decimal max_depth;
    Decimal sum;
    Decimal twice_area;  // From its first point to its last.
    Point before;
    Point first;
    Point lowest;
  };

  void open(Group& group, const Point& point, Move move);
  void extend(Track& track, const Point& previous, const Point& point) const;
  bool extend_narrow(Track& track, const Point& previous, const Point& point) const;
  void close(std::uint32_t group, const Point* after);
  [[nodiscard]] Decimal reach(const Point& moved, Decimal depth, const Point& other) const;

  DecimalRules rules_;
  Settings settings_;
  std::vector<Group> groups_;
  std::deque<Track> tracks_;
  std::vector<Track*> free_tracks_;
  Account account_;
};

// These two run for every row of a table, so they are compiled into its loop.

/// Does what `extend` does in 64-bit integers, or returns false if those do not hold the values.
[[gnu::always_inline]] inline bool Ledger::extend_narrow(Track& track, const Point& previous,
                                                         const Point& point) const {
  const int place = track.sum.exponent;
  const int x_place = track.twice_area.exponent - place;
  std::int64_t ground = 0;
  std::int64_t result = 0;
  std::int64_t from = 0;
  std::int64_t to = 0;
  // No sum overflows: a step adds less than 2^126 to an area, and 2^62 to the depths.
  const bool fits = track.is_narrow && track.twice_area.digits >> 125 == 0 &&
                    point.ground.count_in(place, ground) && point.result.count_in(place, result) &&
                    (!settings_.straight || (previous.place.x.count_in(x_place, from) &&
                                             point.place.x.count_in(x_place, to)));
  const std::int64_t depth = fits ? std::abs(result - ground) : 0;
  if (!fits || depth >> 62 != 0) return false;
  const auto before = static_cast<std::int64_t>(track.depth.digits);
  track.deepenings += (depth > before) - (depth < before);
  track.twice_area.digits += __int128_t{before + depth} * std::abs(to - from);
  track.sum.digits += depth;
  track.depth.digits = depth;
  track.max_depth.digits = std::max(static_cast<std::int64_t>(track.max_depth.digits), depth);
  return true;
}

[[gnu::always_inline]] inline void Ledger::add(std::uint32_t group, const Point& point) {
  if (group >= groups_.size()) groups_.resize(group + 1);
  Group& own = groups_[group];
  const auto move = static_cast<Move>(compare(point.result, point.ground));
  const bool goes_on =
      move == own.move && (move != Move::lowered || point.drains_to == own.track->first.drains_to);
  if (!goes_on && own.move != Move::none) close(group, &point);
  if (move != Move::none) {
    if (!goes_on) {
      open(own, point, move);
    } else if (!extend_narrow(*own.track, *own.previous, point)) {
      extend(*own.track, *own.previous, point);
    }
    ++own.track->cells;
    if (move == Move::raised && point.ground < own.track->lowest.ground) own.track->lowest = point;
  }
  own.previous = point;
  ++account_.cells;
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
