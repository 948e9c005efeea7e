// From the level fill to the sloping one. Most cells already have their fall and keep their height,
// so Dijkstra's search is run only where they do not, as the heights are swept upward:
//
// - When the sweep reaches a doubtful cell, all ground below it is final. If the cell falls to none
//   of that, it *waits* for its new height from the search.
// - A cell is doubtful if it had no fall to begin with, or if a lower neighbour is still waiting,
//   or has been given a height too close to its own.
//
// It takes O(n log n) time at worst. The result is that of Priority-Flood with a least step:
// Barnes, Lehman and Mulla 2014.
#include <algorithm>
#include <bit>
#include <deque>
#include <limits>
#include <numeric>
#include <vector>

#include "fill/fill.hpp"
#include "ground/keys.hpp"
#include "ground/pits.hpp"
#include "slope/slope.hpp"
#include "support/radix_sort.hpp"
#include "support/steps.hpp"
#include "support/threads.hpp"

namespace spillpoint::terrain {
namespace {

/// A priority queue, lowest first. A flat is searched in waves, so most cells come in order and
/// need no heap.
template <typename T>
class WaveQueue {
 public:
  [[nodiscard]] bool empty() const { return in_order_.empty() && others_.empty(); }
  [[nodiscard]] const CellHeight<T>& top() const {
    return is_other_next() ? others_.top() : in_order_.front();
  }
  void pop() { is_other_next() ? others_.pop() : in_order_.pop_front(); }

  void push(CellHeight<T> one) {
    const bool follows = in_order_.empty() || in_order_.back().height <= one.height;
    follows ? in_order_.push_back(one) : others_.push(one);
  }

 private:
  [[nodiscard]] bool is_other_next() const {
    return !others_.empty() &&
           (in_order_.empty() || others_.top().height < in_order_.front().height);
  }

  std::deque<CellHeight<T>> in_order_;
  LowestFirst<T> others_;
};

template <typename T>
class Sweep {
 public:
  explicit Sweep(const Workspace& work)
      : surface_(work.surface<T>()),
        z_(surface_.z),
        nodata_(work.nodata<T>()),
        drops_(work.step_lengths(work.options().min_slope)) {}

  void run() {
    surface_.clear_marks();
    Arena arena;
    const std::span<CellHeight<T>> found = cells_without_fall(arena);
    std::span<const CellHeight<T>> level =
        radix_sort(found, arena.take<CellHeight<T>>(found.size()),
                   [](const CellHeight<T>& one) { return to_key(one.height); });

    for (Heartbeat heartbeat; !level.empty() || !doubtful_.empty() || !search_.empty();
         heartbeat.step()) {
      T next = level.empty() ? top : level.front().height;
      if (!doubtful_.empty()) next = std::min(next, doubtful_.top().height);
      const bool is_search_next =
          !search_.empty() && (search_.top().height < next || (level.empty() && doubtful_.empty()));
      if (!newly_waiting_.empty() &&
          lowest_shore_ <= (is_search_next ? search_.top().height : next)) {
        doubt_shores();
      } else if (is_search_next) {
        settle_lowest();
      } else {
        // Cells of one height are all judged before any of them takes a height from another.
        const std::size_t first = newly_waiting_.size();
        for (; !level.empty() && level.front().height == next; level = level.subspan(1)) {
          make_wait(level.front());
        }
        for (; !doubtful_.empty() && doubtful_.top().height == next; doubtful_.pop()) {
          judge(doubtful_.top());
        }
        for (const CellHeight<T>& cell : std::span(newly_waiting_).subspan(first))
          begin_waiting(cell);
      }
    }
  }

 private:
  static constexpr std::uint8_t waiting = mark::seen;
  static constexpr T top = std::numeric_limits<T>::infinity();

  [[nodiscard]] std::span<CellHeight<T>> cells_without_fall(Arena& arena) const {
    const std::size_t columns = surface_.grid.columns();
    const std::span<std::uint8_t> flags = arena.take<std::uint8_t>(surface_.span());
    std::ranges::fill(flags, 0);
    for (std::size_t row = 1; row + 1 < surface_.grid.rows(); ++row) {
      const Cell start = row * surface_.grid.stride();
      const T* const own = z_ + start;
      const std::uint8_t* const marks = surface_.marks + start;
      std::uint8_t* const lacks_fall = flags.data() + start;
      for (std::size_t i = 1; i + 1 < columns; ++i) lacks_fall[i] = (marks[i] & mark::lasting) == 0;
      for (unsigned direction = 0; direction < surface_.directions; ++direction) {
        const T* const next = own + static_cast<std::ptrdiff_t>(surface_.steps[direction]);
        if (const double drop = drops_.from(start)[direction]; drop == 0) {
          for (std::size_t i = 1; i + 1 < columns; ++i) lacks_fall[i] &= !(own[i] > next[i]);
        } else {
          for (std::size_t i = 1; i + 1 < columns; ++i)
            lacks_fall[i] &= !falls(own[i], next[i], drop);
        }
      }
      surface_.each_seam_cell(row, [&](Cell cell) {
        flags[cell] = !surface_.has(cell, mark::lasting);
        for (unsigned direction = 0; direction < surface_.directions; ++direction)
          flags[cell] &= !falls(z_[cell], z_[surface_.neighbour(cell, direction)],
                                drops_.from(cell)[direction]);
      });
    }
    const auto cells =
        arena.take<CellHeight<T>>(std::accumulate(flags.begin(), flags.end(), std::size_t{0}));
    std::size_t count = 0;
    each_flag(flags, [&](Cell cell) { cells[count++] = {z_[cell], cell}; });
    return cells;
  }

  /// Calls `visit(next, direction)` for those neighbours of an inner cell that `is_wanted`. Which
  /// they are cannot be predicted, so they are sorted out without a branch.
  template <typename IsWanted, typename Visit>
  void each_wanted(Cell cell, IsWanted is_wanted, Visit visit) const {
    const Marks::Steps& steps = surface_.steps_from(cell);
    unsigned wanted = 0;
    for (unsigned direction = 8; direction-- > 0;)
      wanted = 2 * wanted + is_wanted(cell + steps[direction]);
    for (wanted &= (1U << surface_.directions) - 1; wanted != 0; wanted &= wanted - 1) {
      const unsigned direction = std::countr_zero(wanted);
      visit(cell + steps[direction], direction);
    }
  }

  void judge(CellHeight<T> doubted) {
    const Cell cell = doubted.cell;
    if (surface_.has(cell, waiting) || z_[cell] != doubted.height) return;
    const StepLengths::Row& drops = drops_.from(cell);
    bool keeps_height = surface_.has(cell, mark::outlet);
    for (unsigned direction = 0; direction < surface_.directions && !keeps_height; ++direction) {
      keeps_height = falls(z_[cell], z_[surface_.neighbour(cell, direction)], drops[direction]) &&
                     !surface_.has(surface_.neighbour(cell, direction), waiting);
    }
    keeps_height ? offer_to_neighbours(cell) : make_wait(doubted);
  }

  void make_wait(CellHeight<T> own) {
    surface_.marks[own.cell] |= waiting;
    z_[own.cell] = top;
    newly_waiting_.push_back(own);
  }

  /// Takes the best height that the final ground around the cell offers.
  void begin_waiting(CellHeight<T> own) {
    T best = top;
    T shore = lowest_shore_;
    const auto is_final = [&](Cell next) {
      const bool is_ground = !surface_.has(next, waiting | mark::missing);
      shore = std::min(shore, (is_ground & (z_[next] > own.height)) ? z_[next] : top);
      return is_ground & (z_[next] <= own.height);
    };
    each_wanted(own.cell, is_final, [&](Cell next, unsigned direction) {
      best = std::min(
          best, step_from<T>(z_[next], Toward::up, drops_.from(own.cell)[direction], nodata_));
    });
    lowest_shore_ = shore;
    offer(own.cell, best);
  }

  void offer(Cell cell, T height) {
    if (!(height < z_[cell])) return;
    surface_.move(cell, height);
    search_.push({height, cell});
  }

  void offer_to_neighbours(Cell cell) {
    const StepLengths::Row& drops = drops_.from(cell);
    double last_drop = -1;
    T height{};
    const auto offer_to = [&](Cell next, unsigned direction) {
      if (std::exchange(last_drop, drops[direction]) != drops[direction]) {
        height = step_from<T>(z_[cell], Toward::up, drops[direction], nodata_);
      }
      offer(next, height);
    };
    const auto may_gain = [&, own = z_[cell]](Cell next) {
      return surface_.has(next, waiting) & (z_[next] > own);
    };
    if (!surface_.has(cell, mark::outlet)) return each_wanted(cell, may_gain, offer_to);
    surface_.each_neighbour(cell, [&](Cell next, unsigned direction) {
      if (may_gain(next)) offer_to(next, direction);
    });
  }

  void settle_lowest() {
    const CellHeight<T> lowest = search_.top();
    search_.pop();
    if (!surface_.has(lowest.cell, waiting)) return;  // A lower offer came since.
    surface_.marks[lowest.cell] &= ~waiting;
    offer_to_neighbours(lowest.cell);
    const StepLengths::Row& drops = drops_.from(lowest.cell);
    for (unsigned direction = 0; direction < surface_.directions && drops[0] > 0; ++direction) {
      const Cell next = surface_.neighbour(lowest.cell, direction);
      if (z_[next] > lowest.height && !falls(z_[next], lowest.height, drops[direction]) &&
          !surface_.has(next, waiting | mark::lasting)) {
        doubtful_.push({z_[next], next});
      }
    }
  }

  /// Makes the higher neighbours of the cells that still wait doubtful. This is put off until the
  /// sweep is about to reach the lowest of them, because by then most cells have their heights.
  void doubt_shores() {
    for (const CellHeight<T>& own : newly_waiting_) {
      if (!surface_.has(own.cell, waiting)) continue;
      surface_.each_neighbour(own.cell, [&](Cell next, unsigned) {
        if (z_[next] >= lowest_shore_ && z_[next] > own.height && !surface_.has(next, waiting)) {
          doubtful_.push({z_[next], next});
        }
      });
    }
    newly_waiting_.clear();
    lowest_shore_ = top;
  }

  Surface<T> surface_;
  T* z_;
  std::vector<T> nodata_;
  StepLengths drops_;
  LowestFirst<T> doubtful_;
  WaveQueue<T> search_;
  std::vector<CellHeight<T>> newly_waiting_;  // Cells that began to wait, with their old heights.
  T lowest_shore_ = top;                      // The lowest of their higher neighbours.
};

template <typename T>
void fill_and_slope(const Workspace& work) {
  const Surface<T> surface = work.surface<T>();
  Ground ground = work.ground();
  if (work.options().max_depth) {
    find_pits(surface);
    for (const Cell first : find_deep_pits(ground)) {
      take_pit(surface, first, [&](Cell cell) { surface.marks[cell] |= mark::outlet; });
    }
    // With only the lasting marks left, the marks that are not zero are outlets, or harmless walls.
    surface.clear_marks();
    ground.sinks = surface.grid;
  }
  raise_to_fill(surface, ground);
  Sweep<T>(work).run();
}

}  // namespace

void fill_sloping(const Workspace& work) {
  work.ground().cells.type.bytes == 4 ? fill_and_slope<float>(work) : fill_and_slope<double>(work);
}

}  // namespace spillpoint::terrain
