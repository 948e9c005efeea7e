// Each pit in turn searches for its cheapest way out, and charges what that costs to every step
// that any way out of it could take. A step carries no more load than its cell stands above the
// pit, so no ground is charged twice, and the costs add up to a lower bound. This is dual ascent,
// as for Steiner trees: Wong 1984. A budget keeps the time to O(n log n).
#include "carve/bound.hpp"

#include <algorithm>
#include <cmath>

#include "carve/cost_queue.hpp"
#include "ground/pits.hpp"

namespace spillpoint::terrain {
namespace {

/// A depth as a whole number of small units, rounded down. So no rounding can raise the bound.
using Depth = std::uint32_t;
constexpr Depth most_units = (1U << 31) - 1;  // The sum of two still fits.

template <typename T>
class Ascent {
 public:
  Ascent(const Surface<T>& surface, double unit)
      : surface_(surface),
        per_unit_(1 / unit),
        loads_(arena_.take<Loads>(surface.span())),
        cells_(arena_.take<Reached>(surface.span())),
        budget_(32 * std::max<std::uint64_t>(surface.span(), 1 << 14)) {
    std::ranges::fill(cells_, Reached{most_units, 0});
  }

  /// Pits come highest first, so the room on a step only grows.
  ExactSum run() {
    std::vector<CellHeight<T>> pits = find_pits(surface_);
    std::sort(pits.begin(), pits.end(), std::greater());
    ExactSum sum = 0;
    for (const auto [height, first] : pits) {
      level_ = height;
      way_out_ = most_units;
      take_pit(surface_, first, [&](Cell cell) {
        surface_.marks[cell] |= mark::seen;
        reach(cell, 0);
      });
      search();
      charge_steps();
      sum += way_out_;
    }
    return sum;
  }

 private:
  using Loads = std::array<Depth, 8>;
  static constexpr Loads unloaded{};

  struct Reached {
    Depth distance;  // From the present pit.
    Depth heaviest;  // The greatest of the cell's loads, which are unset while this is 0.
  };
  struct Entry {
    Cell cell;
    Depth cost;  // The cell's distance and its cheapest step.
    Depth distance;
  };

  [[nodiscard]] Depth depth(Cell cell) const {
    if (!(surface_.z[cell] > level_)) return 0;
    return static_cast<Depth>(
        std::min<double>(rise(level_, surface_.z[cell]) * per_unit_, most_units));
  }

  [[nodiscard]] const Loads& loads_of(Cell cell) const {
    return cells_[cell].heaviest == 0 ? unloaded : loads_[cell];
  }

  void reach(Cell cell, Depth distance) {
    if (cells_[cell].distance == most_units) reached_.push_back(cell);
    cells_[cell].distance = distance;
    const Depth cost = distance + depth(cell) - cells_[cell].heaviest;
    if (cost >= way_out_) return;
    __builtin_prefetch(&loads_[cell]);
    queue_.push({cell, cost, distance});
  }

  /// Finds `way_out_`. The bound holds wherever a search stops, so one that is too long just stops.
  void search() {
    for (std::uint64_t steps = budget_ / 2 + 16; !queue_.empty(); heartbeat_.step()) {
      const Entry entry = queue_.pop();
      if (steps-- == 0) way_out_ = std::min(way_out_, entry.cost);
      if (entry.cost >= way_out_) break;
      budget_ -= budget_ > 0;
      if (entry.distance != cells_[entry.cell].distance) continue;  // A shorter way came since.
      if (surface_.has(entry.cell, mark::outlet)) {
        way_out_ = entry.cost;
      } else {
        step_out_of(entry.cell, entry.distance + depth(entry.cell));
      }
    }
    queue_.clear();
  }

  /// `full_cost` is the distance that a step with no load would reach.
  void step_out_of(Cell cell, Depth full_cost) {
    const Loads& loads = loads_of(cell);
    const Marks::Steps& steps = surface_.steps_from(cell);
    // Which neighbours gain cannot be predicted, so they are sorted out without a branch.
    unsigned gains = 0;
    for (unsigned direction = 8; direction-- > 0;)
      gains = 2 * gains + (full_cost - loads[direction] < cells_[cell + steps[direction]].distance);
    for (gains &= (1U << surface_.directions) - 1; gains != 0; gains &= gains - 1) {
      const unsigned direction = std::countr_zero(gains);
      const Cell next = cell + steps[direction];
      const Depth distance = full_cost - loads[direction];
      if (surface_.has(next, mark::missing)) continue;
      // Ground that is no higher is a way out, unless it is a pit that has had its turn.
      if (surface_.z[next] <= level_ && !surface_.has(next, mark::seen)) {
        way_out_ = std::min(way_out_, distance);
      } else if (distance < way_out_) {
        reach(next, distance);
      }
    }
  }

  /// Loads each step by as much as the distance grows along it. Along any way out of the pit, that
  /// adds up to `way_out_` or more. All the steps of an outlet lead outside.
  void charge_steps() {
    for (const Cell cell : reached_) {
      const Depth own = cells_[cell].distance;
      if (own >= way_out_) continue;
      const Depth room = depth(cell);
      const Marks::Steps& steps = surface_.steps_from(cell);
      const Loads& before = loads_of(cell);
      Loads beyond;
      beyond.fill(way_out_);
      if (!surface_.has(cell, mark::outlet)) {
        for (unsigned direction = 0; direction < 8; ++direction)
          beyond[direction] = cells_[cell + steps[direction & (surface_.directions - 1)]].distance;
      }
      Loads after;
      for (unsigned direction = 0; direction < 8; ++direction) {
        const Depth growth = std::max(std::min(beyond[direction], way_out_), own) - own;
        after[direction] = std::min(before[direction] + growth, room);
      }
      loads_[cell] = after;
      cells_[cell].heaviest = std::ranges::max(after);
    }
    for (const Cell cell : reached_) cells_[cell].distance = most_units;
    reached_.clear();
  }

  Surface<T> surface_;
  double per_unit_;
  Arena arena_;
  std::span<Loads> loads_;
  std::span<Reached> cells_;
  std::uint64_t budget_;
  Heartbeat heartbeat_;

  T level_{};
  Depth way_out_ = 0;
  std::vector<Cell> reached_;
  CostQueue<Entry> queue_;
};

}  // namespace

Value bound_least_cut(const Workspace& work, const Changes& known_cut) {
  // One pit's way out costs no more than the whole cut, and seldom thousands of times its deepest.
  const double total =
      static_cast<double>(known_cut.float_sum) + static_cast<double>(known_cut.integer_sum);
  const double dearest = std::min(total, 4096 * static_cast<double>(known_cut.max));
  if (dearest == 0 || !std::isfinite(dearest)) return 0;
  const double unit = std::ldexp(1, std::max(std::ilogb(dearest) - 30, -1000));
  return with_working_type(work.ground().cells.type, [&]<typename T>(T) {
    return unit * static_cast<Value>(Ascent<T>(work.surface<T>(), unit).run());
  });
}

}  // namespace spillpoint::terrain
