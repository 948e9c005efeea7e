// A way out of a large basin, planned on squares of 8 by 8 cells. A search through the whole basin
// would visit millions of cells to cut a few hundred; fenced into a corridor, it visits thousands.
// The plan is Dijkstra's search on the squares, as in the hierarchical search of Botea et al. 2004.
#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "carve/cost_queue.hpp"
#include "ground/surface.hpp"

namespace spillpoint::terrain {

template <typename T>
class Corridors {
 public:
  /// Heights are averaged with `datum` added, so that no plan depends on the working type.
  Corridors(const Surface<T>& surface, Value datum)
      : surface_(surface),
        datum_(datum),
        tiling_({surface.grid.rows(), surface.grid.columns()}, {side, side}),
        squares_(tiling_.size()) {
    for (std::size_t index = 0; index < squares_.size(); ++index) {
      Square& square = squares_[index];
      each_cell_of(index, [&](Cell cell) {
        square.lowest = std::min(square.lowest, surface.z[cell]);
        square.mean += as_double(surface.z[cell]) / (side * side);
        square.has_outlet |= surface.has(cell, mark::outlet);
      });
    }
  }

  /// Later ways should know of the channels that earlier ones cut.
  void note_cut(Cell cell) {
    Square& square = squares_[square_of(cell)];
    square.lowest = std::min(square.lowest, surface_.z[cell]);
  }

  /// Plans a way from a pit's cells to lower ground or an outlet, and fences it by marking the
  /// cells around it as seen. Returns the cell of the pit where it begins.
  Cell fence_way_out(std::span<const Cell> pit) {
    const std::vector<std::size_t> way = plan(pit);
    for (const std::size_t index : way) {
      each_near(index, 1, [&](std::size_t near) { set_state(near, State::inside); });
    }
    for (const std::size_t index : way) {
      each_near(index, 2, [&](std::size_t near) {
        if (squares_[near].state == State::inside || squares_[near].state == State::fence) return;
        set_state(near, State::fence);
        each_cell_of(near, [&](Cell cell) { surface_.marks[cell] |= mark::seen; });
      });
    }
    return *std::ranges::find_if(pit, [&](Cell cell) { return square_of(cell) == way.back(); });
  }

  /// Returns how many squares the plan visited.
  std::size_t remove_fence() {
    for (const std::size_t index : touched_) {
      if (std::exchange(squares_[index].state, State::untouched) != State::fence) continue;
      each_cell_of(index, [&](Cell cell) { surface_.marks[cell] &= ~mark::seen; });
    }
    return std::exchange(touched_, {}).size();
  }

 private:
  static constexpr std::size_t side = 8;
  enum class State : std::uint8_t { untouched, reached, inside, fence };

  struct Square {
    std::size_t parent = 0;
    double mean = 0;
    T lowest = std::numeric_limits<T>::max();
    bool has_outlet = false;
    State state = State::untouched;
  };

  struct Step {
    std::size_t square;
    float cost;
  };

  /// Returns the squares of the cheapest way, from its end back to the pit. A cut keeps to a
  /// square's lower cells, so a square counts as halfway between its mean and its lowest.
  std::vector<std::size_t> plan(std::span<const Cell> pit) {
    const T level = surface_.z[pit.front()];
    CostQueue<Step> queue;
    const auto reach = [&](std::size_t index, Step from) {
      Square& square = squares_[index];
      if (square.state != State::untouched) return;
      set_state(index, State::reached);
      square.parent = from.square;
      const double depth = (square.mean + as_double(square.lowest)) / 2 - as_double(level);
      queue.push({index, add_cost(from.cost, from.square == index ? 0 : std::max(0.0, depth))});
    };
    for (const Cell cell : pit) reach(square_of(cell), {square_of(cell), 0});

    Step step = queue.pop();
    for (; squares_[step.square].lowest >= level && !squares_[step.square].has_outlet;
         step = queue.pop()) {
      each_near(step.square, 1, [&](std::size_t near) { reach(near, step); });
    }
    std::vector<std::size_t> way = {step.square};
    while (squares_[way.back()].parent != way.back()) way.push_back(squares_[way.back()].parent);
    return way;
  }

  [[nodiscard]] double as_double(T height) const {
    return datum_ == 0 ? static_cast<double>(height) : static_cast<double>(height + datum_);
  }

  void set_state(std::size_t index, State state) {
    if (std::exchange(squares_[index].state, state) == State::untouched) touched_.push_back(index);
  }

  [[nodiscard]] std::size_t square_of(Cell cell) const {
    return cell / surface_.grid.stride() / side * tiling_.across() +
           cell % surface_.grid.stride() / side;
  }

  template <typename Visit>
  void each_cell_of(std::size_t index, Visit visit) const {
    const Window window = tiling_[index];
    for (std::size_t row = window.top; row < window.top + window.rows; ++row) {
      for (std::size_t i = 0; i < window.columns; ++i)
        visit(row * surface_.grid.stride() + window.left + i);
    }
  }

  template <typename Visit>
  void each_near(std::size_t index, std::size_t reach, Visit visit) const {
    const std::size_t across = tiling_.across();
    const Window near =
        widened({index / across, index % across, 1, 1}, reach, tiling_.down(), across);
    for (std::size_t row = near.top; row < near.top + near.rows; ++row) {
      for (std::size_t i = 0; i < near.columns; ++i) visit(row * across + near.left + i);
    }
  }

  Surface<T> surface_;
  Value datum_;
  Tiling tiling_;
  std::vector<Square> squares_;
  std::vector<std::size_t> touched_;
};

}  // namespace spillpoint::terrain
