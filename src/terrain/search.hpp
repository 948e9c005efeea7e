// The cheapest way out of one pit: Dijkstra's search, in which a cell costs its height above the
// pit. Costs sit on cells and not on steps, so no cell is queued twice.
//
// Pits are taken lowest first. Then any lower cell already drains, and so does any cell at the
// pit's own height that is not marked as a pit.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

#include "support/min_heap.hpp"
#include "terrain/pits.hpp"

namespace spillpoint::terrain {

template <typename T>
struct CutLimits {
  static constexpr double any_depth = std::numeric_limits<double>::infinity();
  static constexpr std::uint64_t any_cells = UINT64_MAX;

  double depth = any_depth;
  const T* uncut = nullptr;  // By Cell, the heights from which `depth` is measured.
  std::uint64_t cells = any_cells;

  [[nodiscard]] bool too_deep(Cell cell, T height) const {
    return uncut != nullptr && exceeds(uncut[cell], height, depth);
  }
};

enum class Outcome { drained, kept, given_up };

template <typename T>
class Search {
 public:
  /// All searches together may expand `budget` cells. Each cut adds the cell's old height to `log`.
  Search(const Surface<T>& surface, const CutLimits<T>& limits, std::uint64_t budget,
         std::vector<CellHeight<T>>& log)
      : surface_(surface), limits_(limits), budget_(budget), log_(log) {}

  /// The pit's cells, with the equal pits that it met and the cuts to them.
  [[nodiscard]] const std::vector<Cell>& joined() const { return joined_; }

  Outcome breach(Cell pit) {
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
        way = ways_[static_cast<std::uint32_t>(queue_.pop())];
      } else {
        return Outcome::kept;
      }
      if (surface_.has(way.end, mark::outlet)) {
        cut(way.end);
        return Outcome::drained;
      }
      if (surface_.has(way.end, mark::unknown)) return Outcome::given_up;
      if (ways_.size() > UINT32_MAX - 8) budget_ = 0;
      if (budget_ == 0) return Outcome::given_up;
      --budget_;
      if (expand(way, order)) return Outcome::drained;
    }
  }

  /// Returns whether the way ends beside ground that drains, and has been cut.
  bool expand(const Way& way, Order order) {
    const T* const z = surface_.z;
    const T level = level_;
    // Which neighbours are new cannot be predicted, so they are gathered without a branch.
    unsigned unseen = 0;
    for (unsigned direction = 0; direction < 8; ++direction) {
      unseen |= unsigned{!surface_.has(way.end + surface_.steps[direction], mark::seen)}
                << direction;
    }
    for (unseen &= (1U << surface_.directions) - 1; unseen != 0; unseen &= unseen - 1) {
      const unsigned direction = std::countr_zero(unseen);
      const Cell next = way.end + surface_.steps[direction];
      if (z[next] > level) {
        if (way.cells == limits_.cells || limits_.too_deep(next, level)) continue;
        const double depth =
            order == Order::cheapest ? static_cast<double>(gap(z[next], level)) : 1;
        const auto cost = static_cast<float>(std::min(way.cost + depth, most_cost));
        surface_.reach(next, direction);
        // The bits of a float that is not negative sort as it does. Ties go to the earlier way.
        queue_.push(std::uint64_t{std::bit_cast<std::uint32_t>(cost)} << 32 | ways_.size());
        ways_.push_back({next, cost, way.cells + 1});
        continue;
      }
      const bool drains = z[next] < level || !surface_.has(next, mark::pit);
      cut(way.end);
      if (drains) return true;
      // An equal pit is no way out, or two could drain into each other. They go on as one.
      join(next);
      if (way.cells > 0) {
        start_again_if_cheap();
        break;
      }
    }
    return false;
  }

  /// Cells already seen may be cheaper from what was just joined. Redoing no more than a multiple
  /// of the search keeps a flat full of equal pits from being quadratic.
  void start_again_if_cheap() {
    const std::size_t size = ways_.size() + joined_.size();
    if (redone_ + size > 4 * size) return;
    redone_ += size;
    forget_ways();
  }

  void forget_ways() {
    for (const Way& way : ways_) {
      if (surface_.z[way.end] > level_) surface_.marks[way.end] &= ~mark::seen;
    }
    ways_.clear();
    queue_.clear();
    next_joined_ = 0;
  }

  void join(Cell cell) {
    surface_.marks[cell] = (surface_.marks[cell] & ~mark::pit) | mark::seen;
    joined_.push_back(cell);
  }

  void cut(Cell end) {
    for (Cell cell = end; surface_.z[cell] > level_; cell = surface_.came_from(cell)) {
      log_.push_back({surface_.z[cell], cell});
      surface_.move(cell, level_);
      join(cell);
    }
  }

  static constexpr double most_cost = std::numeric_limits<float>::max();

  Surface<T> surface_;
  CutLimits<T> limits_;
  std::uint64_t budget_;
  std::vector<CellHeight<T>>& log_;

  T level_{};
  std::vector<Cell> joined_;  // All at level_, and seen.
  std::size_t next_joined_ = 0;
  std::vector<Way> ways_;  // One to each higher cell that is seen.
  MinHeap queue_;          // A way's cost above its index.
  std::size_t redone_ = 0;
};

}  // namespace spillpoint::terrain
