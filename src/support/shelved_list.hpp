// Lists that are too long for memory, and wait on a shelf in pages. Sorted ones are merged with
// only one page of each in memory, in O(n log k) time for k lists. Knuth 1973, on external sorting.
#pragma once

#include <algorithm>
#include <queue>
#include <span>
#include <vector>

#include "support/shelf.hpp"
#include "support/threads.hpp"

namespace spillpoint {

/// Keeps a reference to the shelf.
template <typename T>
class ShelvedList {
 public:
  static constexpr std::size_t page_length = 256;

  explicit ShelvedList(Shelf& shelf, std::span<const T> items = {}) : shelf_(shelf) {
    for (const T& item : items) push_back(item);
    close();
  }

  void push_back(const T& item) {
    unwritten_.push_back(item);
    if (++size_ % page_length == 0) write_page();
  }
  /// Call it once the last item is added, and before any page is read.
  void close() {
    if (!unwritten_.empty()) write_page();
    release(unwritten_);
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  /// Several threads may call it at once.
  [[nodiscard]] std::vector<T> page(std::size_t number) const {
    std::vector<T> items;
    unpack(shelf_.get(pages_[number]), items);
    return items;
  }

 private:
  void write_page() {
    pages_.push_back(shelf_.put(pack(unwritten_)));
    unwritten_.clear();
  }

  Shelf& shelf_;
  std::vector<Shelf::Place> pages_;
  std::vector<T> unwritten_;
  std::size_t size_ = 0;
};

/// Calls `visit(list, item)` for the items of all the lists, in order of `item.key()`, by which
/// each list is sorted.
template <typename T, typename Visit>
void merge_lists(const std::vector<ShelvedList<T>>& lists, Visit visit) {
  constexpr std::size_t length = ShelvedList<T>::page_length;
  std::vector<std::vector<T>> pages(lists.size());
  std::vector<std::size_t> taken(lists.size());
  // Each list offers its first remaining item.
  using Offer = std::pair<decltype(T().key()), std::size_t>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  const auto offer_next = [&](std::size_t list) {
    if (taken[list] == lists[list].size()) return;
    if (taken[list] % length == 0) pages[list] = lists[list].page(taken[list] / length);
    offers.emplace(pages[list][taken[list] % length].key(), list);
  };
  for (std::size_t list = 0; list < lists.size(); ++list) offer_next(list);
  for (Heartbeat heartbeat; !offers.empty(); heartbeat.step()) {
    const std::size_t list = offers.top().second;
    offers.pop();
    visit(list, pages[list][taken[list]++ % length]);
    offer_next(list);
  }
}

}  // namespace spillpoint
