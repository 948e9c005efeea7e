#include "carve/lookahead.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "support/threads.hpp"

namespace spillpoint::terrain {

void Lookahead::work(WaySearcher& searcher) {
  try {
    search_until_done(searcher);
  } catch (...) {
    // The other threads would wait for this one's way for ever.
    const std::lock_guard lock(mutex_);
    ways_ = 0;
    has_changed_.notify_all();
    throw;
  }
}

void Lookahead::search_until_done(WaySearcher& searcher) {
  for (std::size_t known = 0;; allow_interruption()) {
    std::unique_lock lock(mutex_);
    if (accepted_ >= ways_) return;
    const std::optional<std::size_t> number = first_untaken();
    if (!number) {
      // The wait has a limit, because only the caller's thread can notice an interruption.
      has_changed_.wait_for(lock, std::chrono::milliseconds(50));
      continue;
    }
    Draft& draft = drafts_[*number % most_ahead];
    draft.is_taken = true;
    draft.known = crossed_.size();
    const std::vector<Stop> news(crossed_.begin() + std::exchange(known, draft.known),
                                 crossed_.end());
    lock.unlock();

    searcher.add_crossed(news);
    // Without a way that was accepted after it began, a search can miss its goal and spread over
    // the whole terrain. So it is stopped as soon as it is known to be out of date.
    std::optional<PlannedWay> way = searcher.find(*number, draft.reached, [&] {
      allow_interruption();
      const std::lock_guard checking(mutex_);
      return accepted_ < ways_ && still_holds(draft);
    });

    lock.lock();
    draft.way = std::move(way);
    if (!draft.way || !still_holds(draft)) draft = {};
    accept_drafts();
    has_changed_.notify_all();
  }
}

std::optional<std::size_t> Lookahead::first_untaken() const {
  for (std::size_t way = accepted_; way < std::min(accepted_ + most_ahead, ways_); ++way) {
    if (!drafts_[way % most_ahead].is_taken) return way;
  }
  return std::nullopt;
}

bool Lookahead::still_holds(const Draft& draft) const {
  const auto was_reached = [&](Stop stop) {
    const auto sector = draft.reached.find(stop.sector);
    return sector != draft.reached.end() && sector->second[stop.waypoint];
  };
  return std::ranges::none_of(std::span(crossed_).subspan(draft.known), was_reached);
}

void Lookahead::accept_drafts() {
  while (accepted_ < ways_ && drafts_[accepted_ % most_ahead].way) {
    const Draft draft = std::exchange(drafts_[accepted_ % most_ahead], {});
    if (!still_holds(draft)) return;
    const PlannedWay& way = draft.way.value();
    crossed_.insert(crossed_.end(), way.crossed().begin(), way.crossed().end());
    if (!accept_(accepted_++, way)) ways_ = accepted_;
  }
}

}  // namespace spillpoint::terrain
