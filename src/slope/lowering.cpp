// Gives a carved surface its slope. Every cell gets one receiver, and the cells are then taken in
// the order of that tree, each lowering its receiver if it has no fall. No choice depends on the
// order of the cells, so blocks can do the same by exchanging rims. Linear time. The ordering is
// that of Braun and Willett 2013.
#include <algorithm>
#include <bit>
#include <deque>
#include <vector>

#include "ground/surface.hpp"
#include "slope/slope.hpp"
#include "support/steps.hpp"

namespace spillpoint::terrain {
namespace {

template <typename T>
class Descent {
 public:
  /// Only the cells of `block` are lowered.
  Descent(const Workspace& work, const Window& block)
      : surface_(work.surface<T>()),
        z_(surface_.z),
        block_(block),
        nodata_(work.nodata<T>()),
        slope_(work.options().min_slope),
        lengths_(work.step_lengths(1)),
        barriers_(work.barriers()) {
    surface_.clear_marks();
  }

  /// Gives the cells around the block their heights, and keeps the rest of their notes for later.
  void take_ring(std::span<const FlowNote> ring) {
    const std::size_t columns = surface_.grid.columns();
    auto next = ring.begin();
    each_rim_cell({block_.rows + 2, block_.columns + 2}, [&](std::size_t down, std::size_t right) {
      const FlowNote& note = *next++;
      const std::size_t row = block_.top + down - 1;
      const std::size_t column = block_.left + right - 1;
      if (row >= surface_.grid.rows() || column >= columns) return;
      const Cell cell = row * surface_.grid.stride() + column;
      if (surface_.has(cell, mark::missing)) return;
      z_[cell] = static_cast<T>(note.height);
      // Marked as an outlet, a cell takes care not to step off the grid.
      surface_.marks[cell] |= has_receiver | mark::outlet;
      if (note.steps == 0) surface_.marks[cell] |= may_receive;
      if (note.steps != 0 && note.steps != FlowNote::no_way_off)
        arrivals_.emplace_back(note.steps, cell);
      if (note.demand < HUGE_VAL)
        demands_.push_back({static_cast<T>(note.demand), surface_.neighbour(cell, note.direction)});
    });
    std::ranges::sort(arrivals_, std::greater());
    each_rim_cell(block_.extent(), [&](std::size_t row, std::size_t column) {
      notes_.push_back({.height = z_[cell_at(row, column)]});
    });
  }

  /// Points every cell that has a way down at a receiver. came_from(cell) is then its steepest way
  /// down, or on a flat the shortest way off.
  void find_receivers() {
    std::vector<Cell> flat;
    each_cell([&](Cell cell) {
      if (surface_.has(cell, mark::outlet) || point_downhill(cell)) {
        surface_.marks[cell] |= has_receiver | may_receive;
      } else {
        flat.push_back(cell);
      }
    });
    each_rim_note([&](Cell cell, FlowNote& note) {
      if (surface_.has(cell, has_receiver)) note.steps = 0;
    });
    cross_flats(flat);
  }

  /// A cell is taken once all that drain to it have been, so its height is final by then. Returns
  /// false if a height would be infinite.
  bool lower(std::vector<Lowering<T>>* log) {
    constexpr std::uint8_t done = UINT8_MAX;
    uncut_.assign(z_, z_ + (surface_.span() - surface_.grid.stride() + surface_.grid.columns()));
    for (const auto [height, cell] : demands_) {
      if (is_own(cell) && height < z_[cell]) surface_.move(cell, height);
    }
    std::vector<std::uint8_t> donors(surface_.span());
    each_cell([&](Cell cell) {
      if (passes_on(cell)) ++donors[surface_.came_from(cell)];
    });
    bool is_in_range = true;
    each_cell([&](Cell cell) {
      // A cell of the ring passes nothing on, since it is marked as an outlet.
      while (donors[cell] == 0 && passes_on(cell)) {
        const Cell receiver = surface_.came_from(cell);
        const T height = demand_of(cell);
        is_in_range &= height > -HUGE_VAL;
        // The log compares with the uncut height, so that the cells' order cannot change it.
        if (log != nullptr && height < uncut_[receiver])
          log->push_back({receiver, surface_.direction_to(cell) ^ 1, uncut_[receiver], height});
        if (height < z_[receiver]) surface_.move(receiver, height);
        donors[cell] = done;
        --donors[receiver];
        cell = receiver;
      }
    });
    return is_in_range;
  }

  std::vector<FlowNote> notes() {
    each_rim_note([&](Cell cell, FlowNote& note) {
      if (!passes_on(cell) || is_own(surface_.came_from(cell))) return;
      note.demand = demand_of(cell);
      if (note.demand < HUGE_VAL) note.direction = surface_.direction_to(cell) ^ 1;
    });
    return std::move(notes_);
  }

 private:
  // These borrow the bits of marks that have no use here.
  static constexpr std::uint8_t has_receiver = mark::pit;
  static constexpr std::uint8_t may_receive = mark::seen;

  [[nodiscard]] Cell cell_at(std::size_t row, std::size_t column) const {
    return (block_.top + row) * surface_.grid.stride() + block_.left + column;
  }
  [[nodiscard]] bool is_own(Cell cell) const {
    return cell / surface_.grid.stride() - block_.top < block_.rows &&
           cell % surface_.grid.stride() - block_.left < block_.columns;
  }
  [[nodiscard]] bool is_barrier(Cell cell) const {
    return barriers_ != nullptr && barriers_[cell] != 0;
  }
  [[nodiscard]] bool passes_on(Cell cell) const {
    return (surface_.marks[cell] & (has_receiver | mark::outlet)) == has_receiver;
  }

  template <typename Visit>
  void each_cell(Visit visit) const {
    for (std::size_t row = 0; row < block_.rows; ++row) {
      allow_interruption();
      for (Cell cell = cell_at(row, 0), end = cell + block_.columns; cell < end; ++cell) {
        if (!surface_.has(cell, mark::missing)) visit(cell);
      }
    }
  }

  template <typename Visit>
  void each_rim_note(Visit visit) {
    if (notes_.empty()) return;
    auto next = notes_.begin();
    each_rim_cell(block_.extent(), [&](std::size_t row, std::size_t column) {
      FlowNote& note = *next++;
      if (surface_.has(cell_at(row, column), mark::missing)) return void(note = {});
      visit(cell_at(row, column), note);
    });
  }

  void point(Cell cell, unsigned direction) const {
    surface_.marks[cell] = (surface_.marks[cell] & ~mark::direction) | (direction ^ 1);
  }

  /// Returns false if no neighbour is lower.
  [[nodiscard]] bool point_downhill(Cell cell) const {
    const StepLengths::Row& length = lengths_.from(cell);
    // Which neighbour wins cannot be predicted, so the choice is made on bits, without a branch.
    // The bits of a slope that is not negative sort as it does.
    std::int64_t steepest = -1;
    unsigned down = 0;
    for (unsigned direction = 0; direction < surface_.directions; ++direction) {
      const T next = z_[surface_.neighbour(cell, direction)];
      const double slope = rise(next, z_[cell]) / length[direction];
      const std::int64_t bits =
          std::bit_cast<std::int64_t>(slope) | -std::int64_t{next >= z_[cell]};
      down += (direction - down) * (bits > steepest);
      steepest = std::max(steepest, bits);
    }
    point(cell, down);
    return steepest >= 0;
  }

  /// Points a cell at its first equal neighbour that may receive, and returns whether there is one.
  /// A barrier cannot be given a fall, so it receives only once it has left the cells put off.
  bool point_across(Cell cell, Cell released, std::deque<Cell>& put_off) const {
    for (unsigned direction = 0; direction < surface_.directions; ++direction) {
      const Cell next = surface_.neighbour(cell, direction);
      if (z_[next] != z_[cell] || !surface_.has(next, may_receive)) continue;
      if (is_barrier(next) && next != released) {
        put_off.push_back(next);
        continue;
      }
      point(cell, direction);
      surface_.marks[cell] |= has_receiver;
      return true;
    }
    return false;
  }

  /// Waves spread from the ways off, and each finds its receivers before any of it may receive.
  void cross_flats(const std::vector<Cell>& flat) {
    std::deque<Cell> put_off;
    std::vector<Cell> wave;
    std::vector<Cell> next_wave;
    Cell released = SIZE_MAX;
    for (const Cell cell : flat) {
      if (point_across(cell, released, put_off)) next_wave.push_back(cell);
    }
    for (std::uint32_t steps = 0;; ++steps) {
      if (wave.empty() && next_wave.empty()) {
        if (arrivals_.empty() && put_off.empty()) return;
        if (arrivals_.empty()) {
          wave.push_back(released = put_off.front());
          put_off.pop_front();
        } else {
          steps = arrivals_.back().first;
        }
      }
      for (; !arrivals_.empty() && arrivals_.back().first == steps; arrivals_.pop_back())
        wave.push_back(arrivals_.back().second);
      for (const Cell cell : wave) surface_.marks[cell] |= may_receive;
      for (const Cell cell : wave) spread(cell, released, next_wave, put_off);
      for (const Cell cell : next_wave) note_steps(cell, steps + 1);
      wave.swap(next_wave);
      next_wave.clear();
    }
  }

  void spread(Cell cell, Cell released, std::vector<Cell>& next_wave, std::deque<Cell>& put_off) {
    surface_.each_neighbour(cell, [&](Cell next, unsigned) {
      if (z_[next] != z_[cell] || surface_.has(next, has_receiver)) return;
      if (surface_.has(cell, mark::outlet) && !is_own(next)) return;
      if (point_across(next, released, put_off)) next_wave.push_back(next);
    });
  }

  void note_steps(Cell cell, std::uint32_t steps) {
    if (notes_.empty()) return;
    const std::size_t row = cell / surface_.grid.stride() - block_.top;
    const std::size_t column = cell % surface_.grid.stride() - block_.left;
    if (is_on_rim(block_.extent(), row, column))
      notes_[rim_index(block_.extent(), row, column)].steps = steps;
  }

  /// The height to which a cell lowers its receiver. It is infinite if the cell has a fall to a
  /// neighbour as that was before the lowering, or if the receiver is a barrier.
  [[nodiscard]] T demand_of(Cell cell) const {
    const StepLengths::Row& length = lengths_.from(cell);
    const unsigned down = surface_.direction_to(cell) ^ 1;
    const auto falls_toward = [&](unsigned direction) {
      return falls(z_[cell], uncut_[surface_.neighbour(cell, direction)],
                   slope_ * length[direction]);
    };
    bool has_fall = falls_toward(down) || is_barrier(surface_.came_from(cell));
    for (unsigned direction = 0; !has_fall && direction < surface_.directions; ++direction)
      has_fall = falls_toward(direction);
    return has_fall ? std::numeric_limits<T>::infinity()
                    : step_or_overflow<T>(z_[cell], Toward::down, slope_ * length[down], nodata_);
  }

  Surface<T> surface_;
  T* z_;
  Window block_;
  std::vector<T> nodata_;
  double slope_;
  StepLengths lengths_;
  const std::uint8_t* barriers_;
  std::vector<T> uncut_;  // By Cell.

  // These are empty for a whole terrain.

  /// The ring's cells by their steps from a way off, the nearest last.
  std::vector<std::pair<std::uint32_t, Cell>> arrivals_;
  std::vector<CellHeight<T>> demands_;
  std::vector<FlowNote> notes_;
};

}  // namespace

template <typename T>
void slope_by_lowering(const Workspace& work, std::vector<Lowering<T>>* log) {
  const Extent size = work.ground().cells.extent();
  Descent<T> descent(work, {0, 0, size.rows, size.columns});
  descent.find_receivers();
  if (!descent.lower(log)) throw SlopeOutOfRange();
}

template <typename T>
std::vector<FlowNote> slope_block_by_lowering(const Workspace& work, const Window& block,
                                              std::span<const FlowNote> ring, bool is_last_visit,
                                              std::vector<Lowering<T>>* log) {
  Descent<T> descent(work, block);
  descent.take_ring(ring);
  descent.find_receivers();
  if (!descent.lower(log) && is_last_visit) throw SlopeOutOfRange();
  return descent.notes();
}

template std::vector<FlowNote> slope_block_by_lowering(const Workspace&, const Window&,
                                                       std::span<const FlowNote>, bool,
                                                       std::vector<Lowering<float>>*);
template std::vector<FlowNote> slope_block_by_lowering(const Workspace&, const Window&,
                                                       std::span<const FlowNote>, bool,
                                                       std::vector<Lowering<double>>*);
template void slope_by_lowering(const Workspace&, std::vector<Lowering<float>>*);
template void slope_by_lowering(const Workspace&, std::vector<Lowering<double>>*);

}  // namespace spillpoint::terrain
