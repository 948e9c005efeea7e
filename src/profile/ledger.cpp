#include "profile/ledger.hpp"

#include <algorithm>

namespace spillpoint::profile {
namespace {

/// A shoreline is a quotient, which may not end.
Decimal tidy(Decimal amount) {
  return round_to_place(amount, std::min(order_of(amount) - 15, 0), Round::nearest);
}

bool is_larger(const Feature& one, const Feature& other) {
  if (one.volume != other.volume) return other.volume < one.volume;
  return one.origin.line != other.origin.line ? one.origin.line < other.origin.line
                                              : one.end.line < other.end.line;
}

}  // namespace

void Ledger::add(std::uint32_t group, const Point& point) {
  if (group >= tracks_.size()) tracks_.resize(group + 1);
  Track& track = tracks_[group];
  const Decimal change = point.result - point.ground;
  const Move move = change.digits == 0  ? Move::none
                    : change.digits > 0 ? Move::raised
                                        : Move::lowered;
  const bool goes_on =
      move == track.move && (move != Move::lowered || point.drains_to == track.first.drains_to);
  if (!goes_on && track.move != Move::none) close(group, &point);
  if (move != Move::none) {
    goes_on ? extend(track, point, abs(change)) : open(track, point, move, abs(change));
  }
  track.previous = point;
  ++account_.cells;
}

void Ledger::open(Track& track, const Point& point, Move move, Decimal depth) const {
  track.move = move;
  track.cells = 1;
  track.deepenings = 0;
  track.depth = track.max_depth = track.sum = depth;
  track.before = track.previous.value_or(point);
  track.first = track.lowest = point;
  track.shore = reach(point, depth, track.before);
  track.twice_area = depth * track.shore;
}

void Ledger::extend(Track& track, const Point& point, Decimal depth) const {
  ++track.cells;
  const __int128_t deeper = (depth - track.depth).digits;
  track.deepenings += (deeper > 0) - (deeper < 0);
  if (settings_.straight) {
    track.twice_area +=
        (track.depth + depth) * DecimalRules::length(track.previous->place.x, point.place.x);
  }
  track.depth = depth;
  track.sum += depth;
  if (track.max_depth < depth) track.max_depth = depth;
  if (track.move == Move::raised && point.ground < track.lowest.ground) track.lowest = point;
}

/// How far toward its neighbour the change of a point fades to nothing. Water ends at its
/// shoreline.
Decimal Ledger::reach(const Point& moved, Decimal depth, const Point& other) const {
  if (!settings_.straight) return {};
  const Decimal length = DecimalRules::length(moved.place.x, other.place.x);
  if (settings_.carving) return length;
  const Decimal dry = other.ground - moved.result - rules_.drop(moved.place.x, other.place.x);
  return dry.digits > 0 ? round_to_digits(quotient(length * depth, depth + dry), 17) : length;
}

void Ledger::close(std::uint32_t group, const Point* after) {
  Track& track = tracks_[group];
  const Point& last = *track.previous;
  const Point& beyond = after != nullptr ? *after : last;
  const bool is_cut = track.move == Move::lowered;
  track.move = Move::none;

  const Decimal shore = reach(last, track.depth, beyond);
  const Decimal area =
      settings_.straight ? half(track.twice_area + track.depth * shore) : track.sum;
  const Decimal volume = area * rules_.z_factor();
  Totals& totals = is_cut ? account_.lowered : account_.raised;
  totals.cells += track.cells;
  totals.sum += track.sum;
  totals.max = std::max(totals.max, track.max_depth);
  totals.volume += volume;

  std::optional<LargestCut>& largest = account_.largest_cut;
  const bool is_kept = settings_.keeps_features && is_cut == settings_.carving;
  if (!is_kept && !(is_cut && (!largest || !(volume < largest->volume)))) return;

  const bool to_last = track.lowest.drains_to == Outlet::last;
  const Point& origin = !is_cut ? track.lowest : to_last ? track.before : beyond;
  const Point& end = is_cut ? (to_last ? last : track.first) : (to_last ? beyond : track.before);
  Decimal length(track.cells);
  if (settings_.straight && is_cut) length = DecimalRules::length(origin.place.x, end.place.x);
  if (settings_.straight && !is_cut) {
    length = tidy(track.shore + DecimalRules::length(track.first.place.x, last.place.x) + shore);
  }
  const Feature feature = {settings_.straight ? tidy(volume) : volume,
                           track.cells,
                           group,
                           Number(track.max_depth),
                           Number(length),
                           origin.result,
                           origin.place,
                           end.place};
  if (is_kept) account_.features.push_back(feature);
  if (is_cut && (!largest || is_larger(feature, *largest))) {
    largest = {feature, (to_last ? track.deepenings : -track.deepenings) > 0};
  }
}

Account Ledger::finish() {
  for (std::uint32_t group = 0; group < tracks_.size(); ++group) {
    if (tracks_[group].move != Move::none) close(group, nullptr);
  }
  for (Totals* totals : {&account_.raised, &account_.lowered}) {
    if (settings_.straight) totals->volume = tidy(totals->volume);
  }
  std::sort(account_.features.begin(), account_.features.end(), is_larger);
  return std::move(account_);
}

}  // namespace spillpoint::profile
