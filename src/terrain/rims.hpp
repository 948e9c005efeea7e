// Verbs whose changes run from block to block exchange rims. Each block posts a note for every cell
// of its rim, and is briefed with the notes of its ring: the cells that surround it.
#pragma once

#include <vector>

#include "ground/surface.hpp"
#include "terrain/hub.hpp"

namespace spillpoint::terrain {

/// Rims and rings are both listed in the order of each_rim_cell.
template <typename Note>
class RimBoard {
 public:
  /// A rim cell, by its block and its place in that block's rim.
  struct Place {
    std::size_t block;
    std::size_t index;
  };

  /// Keeps a reference to `blocks`. Every block starts out due.
  RimBoard(const Partition& blocks, const Options& options)
      : blocks_(blocks),
        wraps_(options.wrap),
        directions_(options.connectivity),
        rims_(blocks.size()),
        is_due_(blocks.size(), true) {}

  /// It is empty until the block has posted it.
  std::vector<Note>& rim(std::size_t block) { return rims_[block]; }

  [[nodiscard]] bool is_due(std::size_t block) const { return is_due_[block]; }
  [[nodiscard]] bool is_any_due() const {
    return std::find(is_due_.begin(), is_due_.end(), true) != is_due_.end();
  }
  void set_due(std::size_t block, bool is_due) { is_due_[block] = is_due; }
  void set_all_due() { is_due_.assign(is_due_.size(), true); }

  /// Returns `read(note)` for each cell of a block's ring, or `absent` where there is no note.
  template <typename Item, typename Read>
  [[nodiscard]] std::vector<Item> ring(std::size_t block, Item absent, Read read) const {
    const Window own = blocks_[block];
    std::vector<Item> items;
    each_rim_cell({own.rows + 2, own.columns + 2}, [&](std::size_t row, std::size_t column) {
      const std::optional<Place> place = find(own.top + row - 1, own.left + column - 1);
      items.push_back(place ? read(rims_[place->block][place->index]) : absent);
    });
    return items;
  }

  /// Makes the blocks that touch this one due, even if they have posted nothing yet.
  void set_neighbours_due(std::size_t block) {
    const std::size_t across = blocks_.across();
    for (unsigned direction = 0; direction < 8; ++direction) {
      const std::size_t row = block / across + rows_down[direction];
      std::size_t column = block % across + columns_right[direction];
      if (wraps_) column = (column + across) % across;
      if (row < blocks_.down() && column < across) is_due_[row * across + column] = true;
    }
  }

  /// Calls `visit(index, place, note)` for each rim cell that `is_wanted(index)`, with each of its
  /// neighbours in the ring that has a note.
  template <typename IsWanted, typename Visit>
  void each_facing(std::size_t block, IsWanted is_wanted, Visit visit) const {
    const Window own = blocks_[block];
    std::size_t index = 0;
    each_rim_cell(own.extent(), [&](std::size_t row, std::size_t column) {
      for (unsigned direction = is_wanted(index) ? 0 : 8; direction < directions_; ++direction) {
        const std::size_t next_row = row + rows_down[direction];
        const std::size_t next_column = column + columns_right[direction];
        if (next_row < own.rows && next_column < own.columns) continue;
        if (const auto place = find(own.top + next_row, own.left + next_column))
          visit(index, *place, rims_[place->block][place->index]);
      }
      ++index;
    });
  }

 private:
  /// A row or column before the first is a huge number.
  [[nodiscard]] std::optional<Place> find(std::size_t row, std::size_t column) const {
    const Extent terrain = blocks_.terrain();
    if (wraps_) column = (column + terrain.columns) % terrain.columns;
    if (row >= terrain.rows || column >= terrain.columns) return std::nullopt;
    const std::size_t block = blocks_.block_at(row, column);
    if (rims_[block].empty()) return std::nullopt;
    const Window other = blocks_[block];
    return Place{block, rim_index(other.extent(), row - other.top, column - other.left)};
  }

  const Partition& blocks_;
  bool wraps_;
  unsigned directions_;
  std::vector<std::vector<Note>> rims_;
  std::vector<bool> is_due_;
};

}  // namespace spillpoint::terrain
