// A way out of a large basin, planned on blocks of 8 by 8 cells. A search through the whole basin
// would visit millions of cells to cut a few hundred; fenced into a corridor, it visits thousands.
#pragma once

#include <algorithm>

#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "support/tournament.hpp"
#include "terrain/surface.hpp"

namespace spillpoint::terrain {

template <typename T>
class Corridors {
 public:
  explicit Corridors(const Surface<T>& surface)
      : surface_(surface),
        tiling_({surface.grid.rows(), surface.grid.columns()}, {side, side}),
        blocks_(tiling_.size()) {
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      Block& block = blocks_[index];
      each_cell_of(index, [&](Cell cell) {
        block.lowest = std::min(block.lowest, surface.z[cell]);
        block.mean += static_cast<double>(surface.z[cell]) / (side * side);
        block.has_outlet |= surface.has(cell, mark::outlet);
      });
    }
  }

  /// Later ways should know of the channels that earlier ones cut.
  void note_cut(Cell cell) {
    Block& block = blocks_[block_of(cell)];
    block.lowest = std::min(block.lowest, surface_.z[cell]);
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
        if (blocks_[near].state == State::inside || blocks_[near].state == State::fence) return;
        set_state(near, State::fence);
        each_cell_of(near, [&](Cell cell) { surface_.marks[cell] |= mark::seen; });
      });
    }
    return *std::ranges::find_if(pit, [&](Cell cell) { return block_of(cell) == way.back(); });
  }

  /// Returns how many blocks the plan visited.
  std::size_t remove_fence() {
    for (const std::size_t index : touched_) {
      if (std::exchange(blocks_[index].state, State::untouched) != State::fence) continue;
      each_cell_of(index, [&](Cell cell) { surface_.marks[cell] &= ~mark::seen; });
    }
    return std::exchange(touched_, {}).size();
  }

 private:
  static constexpr std::size_t side = 8;
  enum class State : std::uint8_t { untouched, reached, inside, fence };

  struct Block {
    std::size_t parent = 0;
    double mean = 0;
    T lowest = std::numeric_limits<T>::max();
    bool has_outlet = false;
    State state = State::untouched;
  };

  struct Step {
    std::size_t block;
    float cost;
  };

  /// The blocks of the cheapest way, from its end back to the pit. A cut keeps to a block's lower
  /// cells, so a block counts as halfway between its mean and its lowest.
  std::vector<std::size_t> plan(std::span<const Cell> pit) {
    const T level = surface_.z[pit.front()];
    Tournament<Step> queue;
    const auto reach = [&](std::size_t index, Step from) {
      Block& block = blocks_[index];
      if (block.state != State::untouched) return;
      set_state(index, State::reached);
      block.parent = from.block;
      const double depth =
          (block.mean + static_cast<double>(block.lowest)) / 2 - static_cast<double>(level);
      queue.push({index, add_cost(from.cost, from.block == index ? 0 : std::max(0.0, depth))});
    };
    for (const Cell cell : pit) reach(block_of(cell), {block_of(cell), 0});

    Step step = queue.pop();
    for (; blocks_[step.block].lowest >= level && !blocks_[step.block].has_outlet;
         step = queue.pop()) {
      each_near(step.block, 1, [&](std::size_t near) { reach(near, step); });
    }
    std::vector<std::size_t> way = {step.block};
    while (blocks_[way.back()].parent != way.back()) way.push_back(blocks_[way.back()].parent);
    return way;
  }

  void set_state(std::size_t index, State state) {
    if (std::exchange(blocks_[index].state, state) == State::untouched) touched_.push_back(index);
  }

  [[nodiscard]] std::size_t block_of(Cell cell) const {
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
  Tiling tiling_;
  std::vector<Block> blocks_;
  std::vector<std::size_t> touched_;
};

}  // namespace spillpoint::terrain
