// The search of search.hpp, in vector code and without a branch to mispredict. It knows no limits
// or walls, takes a bounded number of steps, and compares costs only by their first 11 bits.
// It is the first pass of a large terrain, which takes more of a carve's time than any other step.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "carve/search.hpp"
#include "support/target.hpp"

namespace spillpoint::terrain {

/// The stride of the surfaces that it searches. A row is a whole number of words of a bitmap, and
/// rows that are this far apart do not evict each other from the cache.
constexpr std::size_t quick_stride = 672;

template <typename T>
struct QuickSearch {
  /// In one step, a cell offers a cost to each of its eight neighbours. An offer's *slot* is its
  /// step * 8 + its lane.
  static constexpr std::size_t lanes = 8;
  static constexpr std::size_t most_steps = 2048;
  /// A search goes on past these steps only if there may be a way out within `sight` cells of its
  /// pit. Most others would run out of steps, and be left to the plan all the same.
  static constexpr std::size_t blind_steps = 64;
  static constexpr std::size_t sight = 24;
  /// The tiers of the tree follow each other from the leaves up, in groups of eight nodes.
  static constexpr std::array<std::size_t, 5> tier_starts = {0, 2048, 2304, 2336, 2344};

  struct Step {
    std::uint32_t cell;
    std::uint32_t slot;  // Of the offer that led here.
  };
  struct alignas(32) Offers : std::array<std::uint32_t, lanes> {};

  /// `ground` has the stride above. All searches together may take `all_steps`, and each cut is
  /// added to `cuts`, from the pit outward.
  void begin(const Surface<T>& ground, std::uint64_t all_steps, std::vector<Lowering<T>>& cuts,
             Target target);

  Outcome breach(Cell pit) { return kernel(*this, pit); }
  [[nodiscard]] const std::vector<Cell>& joined() const { return joined_cells; }

  // The rest is the kernel's state.

  Outcome (*kernel)(QuickSearch& search, Cell pit) = nullptr;
  Surface<T> surface = {};
  std::uint64_t budget = 0;
  std::vector<Lowering<T>>* log = nullptr;
  std::vector<Cell> joined_cells;
  std::vector<Step> steps;
  std::vector<float> costs;  // By slot.
  /// A tournament tree over the steps' offers, lane by lane. Between searches it is empty.
  std::vector<Offers> tree;
  /// A bit for each cell. Between searches all are clear.
  std::vector<std::uint32_t> seen;
};

}  // namespace spillpoint::terrain
