// Lets several threads find the plan's ways, with the result that one thread would get.
//
// Each way can end on the ways before it, so they are accepted in order. But most searches never
// come near the last few ways. So a thread searches ahead with the ways that are known, and notes
// the waypoints that it reached. If a way that was accepted since then crosses one of them, the
// search is repeated. Kung and Robinson 1981 call this optimistic concurrency.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

namespace spillpoint::terrain {

/// A waypoint, and whether the step to it goes through a gate.
struct Stop {
  std::uint32_t sector;
  std::uint16_t waypoint;
  bool is_past_gate;
};

/// A flag for each waypoint of the sectors that a search entered.
using Reached = std::unordered_map<std::uint32_t, std::vector<bool>>;

struct PlannedWay {
  enum class End { outlet, lower_ground_or_way, equal_ground };

  /// The stops that become goals for all later ways.
  [[nodiscard]] std::span<const Stop> crossed() const {
    return std::span(stops).subspan(end == End::outlet ? 0 : 1);
  }

  /// They run from the way's end backward. Each tells whether a gate lies between it and the next.
  std::vector<Stop> stops;
  End end = End::outlet;
  std::uint64_t expansions = 0;
};

/// One thread's searches.
class WaySearcher {
 public:
  virtual ~WaySearcher() = default;

  /// Makes these waypoints goals.
  virtual void add_crossed(std::span<const Stop> stops) = 0;
  /// A long search calls `is_wanted` now and then, and gives up if that says no.
  virtual std::optional<PlannedWay> find(std::size_t way, Reached& reached,
                                         const std::function<bool()>& is_wanted) = 0;
};

class Lookahead {
 public:
  /// How many ways past the last accepted one are searched. More would mostly have to be repeated.
  static constexpr std::size_t most_ahead = 64;

  /// `accept` gets the ways in order and one at a time, for as long as it returns true.
  Lookahead(std::size_t ways, std::function<bool(std::size_t way, const PlannedWay&)> accept)
      : ways_(ways), accept_(std::move(accept)) {}

  /// Each thread calls this with a new searcher. It returns when no more ways are wanted.
  void work(WaySearcher& searcher);

  // These two are for when all threads have returned.

  [[nodiscard]] std::size_t accepted() const { return accepted_; }
  [[nodiscard]] std::span<const Stop> crossed() const { return crossed_; }

 private:
  /// A search that is under way, or whose way waits for its turn. If a draft is cleared, its way is
  /// searched again.
  struct Draft {
    bool is_taken = false;
    /// The size of `crossed_` when the search began. Only later stops can spoil it.
    std::size_t known = 0;
    Reached reached;
    std::optional<PlannedWay> way;
  };

  void search_until_done(WaySearcher& searcher);
  // These need the lock.
  [[nodiscard]] std::optional<std::size_t> first_untaken() const;
  [[nodiscard]] bool still_holds(const Draft& draft) const;
  void accept_drafts();

  std::mutex mutex_;
  std::condition_variable has_changed_;
  std::size_t ways_;
  std::function<bool(std::size_t, const PlannedWay&)> accept_;
  std::size_t accepted_ = 0;
  std::vector<Stop> crossed_;
  std::vector<Draft> drafts_ = std::vector<Draft>(most_ahead);  // By way, in a ring.
};

}  // namespace spillpoint::terrain
