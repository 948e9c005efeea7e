#include "profile/ledger.hpp"

#include <algorithm>

namespace spillpoint::profile {
namespace {

bool is_larger(const Feature& one, const Feature& other) {
  if (one.volume != other.volume) return other.volume < one.volume;
  return one.origin.line != other.origin.line ? one.origin.line < other.origin.line
                                              : one.end.line < other.end.line;
}

}  // namespace

Decimal tidy(Decimal amount) {
  return round_to_place(amount, std::min(order_of(amount) - 15, 0), Round::nearest);
}

Decimal shore(const DecimalRules& rules, Number step, Decimal depth, Decimal bank) {
  const Decimal dry = bank - rules.drop({}, step);
  return dry.digits > 0 ? round_to_digits(quotient(step * depth, depth + dry), 17) : step;
}

void Totals::add(std::uint64_t count, Decimal changes, Decimal deepest, Decimal more_volume) {
  cells += count;
  sum += changes;
  max = std::max(max, deepest);
  volume += more_volume;
}

void Account::enter(const Largest& feature, bool counts, bool keeps_features) {
  if (!counts) {
    ++left_out;
    left_out_volume += feature.volume;
    return;
  }
  if (keeps_features) features.push_back(feature);
  if (!largest || is_larger(feature, *largest)) largest = feature;
}

void Account::finish(bool straight) {
  for (Totals* totals : {&raised, &lowered}) {
    if (straight) totals->volume = tidy(totals->volume);
  }
  std::sort(features.begin(), features.end(), is_larger);
}

void Ledger::add(std::uint32_t group, const Point& point) {
  if (group >= groups_.size()) groups_.resize(group + 1);
  Group& own = groups_[group];
  const auto move = static_cast<Move>(compare(point.result, point.ground));
  const bool goes_on =
      move == own.move && (move != Move::lowered || point.drains_to == own.track->first.drains_to);
  if (!goes_on && own.move != Move::none) close(group, &point);
  if (move != Move::none) {
    goes_on ? extend(*own.track, *own.previous, point) : open(own, point, move);
    ++own.track->cells;
    if (move == Move::raised && point.ground < own.track->lowest.ground) own.track->lowest = point;
    own.track->narrow = narrow(*own.track, point);
  }
  own.previous = point;
  ++account_.cells;
}

void Ledger::open(Group& group, const Point& point, Move move) {
  if (free_tracks_.empty()) free_tracks_.push_back(&tracks_.emplace_back());
  Track& track = *(group.track = free_tracks_.back());
  free_tracks_.pop_back();
  const Decimal depth = point.depth();
  group.move = move;
  track.cells = 0;
  track.deepenings = 0;
  track.max_depth = track.sum = depth;
  track.before = group.previous.value_or(point);
  track.first = track.lowest = point;
  track.twice_area = {0, depth.exponent + point.place.x.exponent()};
}

void Ledger::extend(Track& track, const Point& previous, const Point& point) const {
  const Decimal depth = point.depth();
  const Decimal before = previous.depth();
  const __int128_t deeper = (depth - before).digits;
  track.deepenings += (deeper > 0) - (deeper < 0);
  if (settings_.straight) {
    track.twice_area += (before + depth) * DecimalRules::length(previous.place.x, point.place.x);
  }
  track.sum += depth;
  const Decimal zero(0, track.sum.exponent);  // Gives both one exponent, for the fast path.
  track.max_depth = std::max(track.max_depth, depth) + zero;
}

std::optional<Ledger::Narrow> Ledger::narrow(const Track& track, const Point& last) const {
  const int place = track.sum.exponent;
  Narrow counts;
  std::int64_t ground = 0;
  std::int64_t result = 0;
  if (track.sum.digits >> 62 != 0 || track.twice_area.digits >> 125 != 0 ||
      !last.ground.count_in(place, ground) || !last.result.count_in(place, result) ||
      !track.lowest.ground.count_in(place, counts.lowest) ||
      (settings_.straight && !last.place.x.count_in(track.twice_area.exponent - place, counts.x)))
    return std::nullopt;
  counts.depth = std::abs(result - ground);
  return counts;
}

/// How far toward its neighbour the change of a point fades to nothing. Water ends at its
/// shoreline.
Decimal Ledger::reach(const Point& moved, Decimal depth, const Point& other) const {
  if (!settings_.straight) return {};
  const Decimal length = DecimalRules::length(moved.place.x, other.place.x);
  return settings_.carving ? length
                           : shore(rules_, Number(length), depth, other.ground - moved.result);
}

void Ledger::close(std::uint32_t group, const Point* after) {
  Group& own = groups_[group];
  const Track& track = *free_tracks_.emplace_back(own.track);
  const Point& last = *own.previous;
  const Point& beyond = after != nullptr ? *after : last;
  const bool is_cut = own.move == Move::lowered;
  own.move = Move::none;

  const Decimal first_depth = track.first.depth();
  const Decimal last_depth = last.depth();
  const Decimal first_shore = reach(track.first, first_depth, track.before);
  const Decimal last_shore = reach(last, last_depth, beyond);
  const Decimal twice_area = track.twice_area + first_depth * first_shore + last_depth * last_shore;
  const Decimal area = settings_.straight ? half(twice_area) : track.sum;
  const Decimal volume = area * rules_.z_factor();
  (is_cut ? account_.lowered : account_.raised)
      .add(track.cells, track.sum, track.max_depth, volume);

  const std::optional<Largest>& largest = account_.largest;
  if (is_cut != settings_.carving) return;
  if (!settings_.keeps_features && !settings_.counts && largest && volume < largest->volume) return;

  const bool to_last = track.lowest.drains_to == Outlet::last;
  const Point& origin = !is_cut ? track.lowest : to_last ? track.before : beyond;
  const Point& end = is_cut ? (to_last ? last : track.first) : (to_last ? beyond : track.before);
  Decimal length(track.cells);
  if (settings_.straight && is_cut) length = DecimalRules::length(origin.place.x, end.place.x);
  if (settings_.straight && !is_cut) {
    length =
        tidy(first_shore + DecimalRules::length(track.first.place.x, last.place.x) + last_shore);
  }
  const Feature feature = {settings_.straight ? tidy(volume) : volume,
                           track.cells,
                           group,
                           Number(track.max_depth),
                           Number(length),
                           origin.result,
                           origin.place,
                           end.place};
  account_.enter({feature, (to_last ? track.deepenings : -track.deepenings) > 0},
                 !settings_.counts || settings_.counts(feature, track.first.place, last.place),
                 settings_.keeps_features);
}

Account Ledger::finish() {
  for (std::uint32_t group = 0; group < groups_.size(); ++group) {
    if (groups_[group].move != Move::none) close(group, nullptr);
  }
  account_.finish(settings_.straight);
  return std::move(account_);
}

}  // namespace spillpoint::profile
