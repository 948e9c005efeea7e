// The cheapest way out of one pit: Dijkstra's search, in which a cell costs its height above the
// pit. Costs sit on cells and not on steps, so no cell is queued twice. It takes O(k log k)
// time for the k cells that it sees. Dijkstra 1959; Lindsay and Dhun 2015.
//
// Pits are taken lowest first. Then any lower cell already drains, and so does any cell at the
// pit's own height that is not marked as a pit.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

#include "carve/cost_queue.hpp"
#include "ground/pits.hpp"
#include "support/threads.hpp"

namespace spillpoint::terrain {

template <typename T>
struct CutLimits {
  static constexpr double any_depth = std::numeric_limits<double>::infinity();
  static constexpr std::uint64_t any_cells = UINT64_MAX;

  double depth = any_depth;
  const T* uncut = nullptr;  // By Cell, the heights from which `depth` is measured.
  std::uint64_t cells = any_cells;
  const std::uint8_t* barriers = nullptr;  // By Cell.

  [[nodiscard]] bool is_barrier(Cell cell) const {
    return barriers != nullptr && barriers[cell] != 0;
  }

  /// Whether a cell must not be lowered to a height.
  [[nodiscard]] bool forbids(Cell cell, T height) const {
    return (uncut != nullptr && exceeds(uncut[cell], height, depth)) || is_barrier(cell);
  }
};

enum class Outcome { drained, kept, too_large, given_up };

template <typename T>
class Search {
 public:
  /// All searches together may expand `budget` cells. Each cut is added to `log`, from the pit
  /// outward.
  Search(const Surface<T>& surface, const CutLimits<T>& limits, std::uint64_t budget,
         std::vector<Lowering<T>>& log)
      : surface_(surface), limits_(limits), budget_(budget), log_(log) {}

  /// The pit's cells, with the equal pits that it met and the cuts to them.
  [[nodiscard]] const std::vector<Cell>& joined() const { return joined_; }

  /// A search that has seen more than `most_seen` higher cells is too large.
  Outcome breach(Cell pit, std::size_t most_seen = UINT32_MAX - 8) {
    most_seen_ = most_seen;
    level_ = surface_.z[pit];
    joined_.clear();
    join(pit);
    Outcome outcome = explore(Order::cheapest);
    // The cheapest way to a cell can be too long where a dearer one is not. And a search that
    // joined pits has counted from where it began.
    const bool has_length = limits_.cells != CutLimits<T>::any_cells;
    for (std::size_t tried = 0;
         has_length && outcome == Outcome::kept && tried != joined_.size();) {
      tried = joined_.size();
      outcome = explore(Order::shortest);
    }
    const std::uint8_t still_pit = outcome == Outcome::drained ? 0 : mark::pit;
    for (const Cell cell : joined_)
      surface_.marks[cell] = (surface_.marks[cell] & ~mark::seen) | still_pit;
    return outcome;
  }

 private:
  enum class Order { cheapest, shortest };

  struct Way {
    Cell end;
    float cost;
    std::uint32_t cells;
  };

  Outcome explore(Order order) {
    redone_ = 0;
    const Outcome outcome = explore_from_joined(order);
    forget_ways();
    return outcome;
  }

  Outcome explore_from_joined(Order order) {
    for (;;) {
      Way way{};
      if (next_joined_ < joined_.size()) {
        way = {joined_[next_joined_++], 0, 0};
      } else if (!queue_.empty()) {
        if (seen_.size() > most_seen_) return Outcome::too_large;
        way = queue_.pop();
      } else {
        return Outcome::kept;
      }
      if (surface_.has(way.end, mark::outlet)) {
        cut(way.end);
        return Outcome::drained;
      }
      if (surface_.has(way.end, mark::unknown)) return Outcome::given_up;
      if (budget_ == 0) return Outcome::given_up;
      if (--budget_ % (1 << 16) == 0) allow_interruption();
      if (expand(way, order)) return Outcome::drained;
    }
  }

  /// Returns whether the way ends beside ground that drains, and has been cut.
  bool expand(const Way& way, Order order) {
    // Which neighbours are new cannot be predicted, so they are sorted out without a branch. All
    // the loads come before any store, and so none has to wait.
    const Marks::Steps& steps = surface_.steps_from(way.end);
    std::array<T, 8> heights;
    unsigned unseen = 0;
    unsigned higher = 0;
    for (unsigned direction = 8; direction-- > 0;) {
      const Cell next = way.end + steps[direction];
      heights[direction] = surface_.z[next];
      unseen = 2 * unseen + !surface_.has(next, mark::seen | mark::missing);
      higher = 2 * higher + (heights[direction] > level_);
    }
    unseen &= (1U << surface_.directions) - 1;

    for (unsigned low = unseen & ~higher; low != 0; low &= low - 1) {
      const unsigned direction = std::countr_zero(low);
      const Cell next = way.end + steps[direction];
      cut(way.end);
      if (heights[direction] < level_ || !surface_.has(next, mark::pit)) return true;
      // An equal pit is no way out, or two could drain into each other. They go on as one.
      join(next);
      if (way.cells > 0) {
        start_again_if_cheap();
        return false;
      }
    }
    if (way.cells == limits_.cells) return false;
    for (higher &= unseen; higher != 0; higher &= higher - 1) {
      const unsigned direction = std::countr_zero(higher);
      const Cell next = way.end + steps[direction];
      if (limits_.forbids(next, level_)) continue;
      const double depth = order == Order::cheapest ? rise(level_, heights[direction]) : 1;
      surface_.reach(next, direction);
      queue_.push({next, add_cost(way.cost, depth), way.cells + 1});
      seen_.emplace_back(next);
    }
    return false;
  }

  /// Cells already seen may be cheaper from what was just joined. Redoing no more than a multiple
  /// of the search keeps a flat full of equal pits from being quadratic.
  void start_again_if_cheap() {
    const std::size_t size = seen_.size() + joined_.size();
    if (redone_ + size > 4 * size) return;
    redone_ += size;
    forget_ways();
  }

  void forget_ways() {
    for (const Cell cell : seen_)
      surface_.marks[cell] &= surface_.z[cell] > level_ ? ~mark::seen : 0xFF;
    seen_.clear();
    queue_.clear();
    next_joined_ = 0;
  }

  void join(Cell cell) {
    surface_.marks[cell] = (surface_.marks[cell] & ~mark::pit) | mark::seen;
    joined_.push_back(cell);
  }

  void cut(Cell end) {
    const std::size_t logged = log_.size();
    for (Cell cell = end; surface_.z[cell] > level_; cell = surface_.came_from(cell)) {
      log_.push_back({cell, surface_.direction_to(cell), surface_.z[cell], level_});
      surface_.move(cell, level_);
      join(cell);
    }
    std::reverse(log_.begin() + logged, log_.end());
  }

  Surface<T> surface_;
  CutLimits<T> limits_;
  std::uint64_t budget_;
  std::vector<Lowering<T>>& log_;

  T level_{};
  std::vector<Cell> joined_;  // All at level_, and seen.
  std::size_t next_joined_ = 0;
  std::vector<Cell> seen_;  // The higher cells.
  std::size_t most_seen_ = 0;
  CostQueue<Way> queue_;
  std::size_t redone_ = 0;
};

}  // namespace spillpoint::terrain
