// The carve's first pass. A sector is copied with a halo, and opens those of its pits whose way out
// is short. What it does depends on that copy alone, so sectors may run in any order, anywhere.
#pragma once

#include <algorithm>
#include <vector>

#include "carve/notches.hpp"
#include "carve/quick_search.hpp"
#include "carve/spot.hpp"
#include "ground/keys.hpp"
#include "support/radix_sort.hpp"

namespace spillpoint::terrain {

/// One thread's copy of a sector.
template <typename T>
class SectorCopy {
 public:
  static constexpr std::size_t stride = quick_stride;
  static_assert(stride >= sector_side + 2 * sector_halo);

  /// `sector` is a window of `whole`. If that wraps round, so does the halo. `limits` is null for
  /// ground without limits, walls or barriers.
  void copy(const Surface<T>& whole, const CutLimits<T>* limits, const Window& sector) {
    const std::size_t columns = whole.grid.columns();
    window_ = widened(sector, sector_halo, whole.grid.rows(), columns);
    inside_ = {sector.top - window_.top, sector.left - window_.left, sector.rows, sector.columns};
    if (whole.wraps) {
      window_.left = (sector.left + round_up(sector_halo, columns) - sector_halo) % columns;
      window_.columns = sector.columns + 2 * sector_halo;
      inside_.left = sector_halo;
    }
    whole_ = whole.grid;
    surface_ = {
        {{copied(whole.marks, marks_), window_.rows, window_.columns, stride}, whole.directions},
        copied(whole.z, heights_),
        whole.zero};
    has_obstacles_ = limits != nullptr;
    limits_ = has_obstacles_ ? *limits : CutLimits<T>();
    if (limits_.uncut != nullptr) limits_.uncut = copied(limits_.uncut, uncut_);
    if (limits_.barriers != nullptr) limits_.barriers = copied(limits_.barriers, barriers_);
    each_rim_cell(window_.extent(), [&](std::size_t row, std::size_t column) {
      surface_.grid(row, column) |= mark::unknown;
    });
  }

  /// Takes the pits lowest first. Unless the terrain is small, it cuts the notches before that, and
  /// gives up on a search once it grows large. The searches may expand `effort` cells for every two
  /// of the sector. Returns the cuts, at the cells of the copy. They last until the next call.
  const std::vector<Lowering<T>>& open_pits(unsigned effort, bool is_small, Target target) {
    pits_ = find_pits(surface_, target);
    std::erase_if(pits_, [&](const CellHeight<T>& pit) { return !is_inside(pit.cell); });
    log_.clear();
    const bool is_quick = !is_small && !has_obstacles_;
    if (is_quick && effort > 0) cut_notches(surface_, pits_, log_);
    spare_.resize(pits_.size());
    const auto by_height = [](const CellHeight<T>& pit) { return to_key(pit.height); };
    if (radix_sort(std::span(pits_), std::span(spare_), by_height).data() != pits_.data())
      pits_.swap(spare_);
    // The floor is for small grids, where a search in full is cheap whatever its order.
    const std::uint64_t budget = effort * std::max<std::size_t>(inside_.cells(), 1 << 15) / 2;
    if (is_quick) {
      quick_search_.begin(surface_, budget, log_, target);
      try_pits(quick_search_);
      return log_;
    }
    // With several turns, a long cut can use the short ones.
    Search<T> search(surface_, limits_, budget, log_);
    try_pits(search, 1 << 12);
    if (is_small) try_pits(search, 1 << 14);
    if (is_small) try_pits(search, heights_.size());
    return log_;
  }

  /// Calls `visit(cells)` for each open patch: a level patch that lies at least partly in the
  /// sector, and in the copy has no lower neighbour and no outlet. The patches that touch the
  /// sector's rim come first. It follows open_pits, and is for ground without walls.
  template <typename Visit>
  void each_open_patch(Visit visit) {
    surface_.clear_marks();
    const auto look_at = [&](Cell cell) {
      if (surface_.has(cell, mark::pit | mark::outlet | patch_drains)) return;
      if (!grow_patch(surface_, cell, mark::outlet, patch_, pending_)) visit(patch_);
    };
    // Any other patch without a way out is a pit of the sector's own.
    each_rim_cell(inside_.extent(), [&](std::size_t row, std::size_t column) {
      look_at((inside_.top + row) * stride + inside_.left + column);
    });
    for (const auto [height, cell] : pits_) look_at(cell);
  }

  [[nodiscard]] const Surface<T>& surface() const { return surface_; }
  /// The sector's place in the copy.
  [[nodiscard]] const Window& inside() const { return inside_; }

  [[nodiscard]] Cell in_whole(Cell cell) const {
    const std::size_t column = window_.left + cell % stride;
    return (window_.top + cell / stride) * whole_.stride() +
           (column < whole_.columns() ? column : column % whole_.columns());
  }

 private:
  template <typename Field>
  Field* copied(const Field* whole, std::vector<Field>& cells) const {
    cells.resize((window_.rows + 1) * stride);  // A search may prefetch from the row after.
    for (std::size_t row = window_.top; row < window_.top + window_.rows; ++row) {
      Field* next = &cells[(row - window_.top) * stride];
      for (std::size_t left = window_.left, rest = window_.columns; rest > 0; left = 0) {
        const std::size_t count = std::min(rest, whole_.columns() - left);
        next = std::copy_n(whole + row * whole_.stride() + left, count, next);
        rest -= count;
      }
    }
    return cells.data();
  }

  [[nodiscard]] bool is_inside(Cell cell) const {
    return cell / stride - inside_.top < inside_.rows &&
           cell % stride - inside_.left < inside_.columns;
  }

  /// Leaves the pits that it could not open in the list.
  void try_pits(auto& search, auto... largest) {
    std::size_t failures = 0;
    for (std::size_t i = 0; i < pits_.size(); ++i) {
      const CellHeight<T> pit = pits_[i];
      // Pits in order of height lie all over the sector, which is larger than the fast caches.
      const Cell ahead = pits_[std::min(i + 2, pits_.size() - 1)].cell;
      for (const Cell cell : {ahead - stride, ahead, ahead + stride}) {
        __builtin_prefetch(surface_.z + cell);
        __builtin_prefetch(surface_.marks + cell);
      }
      if (!failed_.empty() && surface_.z[failed_.back()] != pit.height) forget_failures();
      if (!surface_.has(pit.cell, mark::pit) || surface_.z[pit.cell] != pit.height) continue;
      if (!surface_.has(pit.cell, mark::unknown)) {
        if (search.breach(pit.cell, largest...) == Outcome::drained) continue;
        // An equal pit that meets these cells would only repeat the search, so they stop it.
        for (const Cell cell : search.joined()) {
          if (!surface_.has(cell, mark::unknown)) failed_.push_back(cell);
          surface_.marks[cell] |= mark::unknown;
        }
      }
      pits_[failures++] = pit;
    }
    forget_failures();
    pits_.resize(failures);
  }

  void forget_failures() {
    for (const Cell cell : failed_) surface_.marks[cell] &= ~mark::unknown;
    failed_.clear();
  }

  GridView<std::uint8_t> whole_;
  Window window_ = {};
  Window inside_ = {};
  Surface<T> surface_ = {};
  bool has_obstacles_ = false;
  CutLimits<T> limits_;
  std::vector<T> heights_;
  std::vector<T> uncut_;
  std::vector<std::uint8_t> marks_;
  std::vector<std::uint8_t> barriers_;

  QuickSearch<T> quick_search_;
  std::vector<CellHeight<T>> pits_;
  std::vector<CellHeight<T>> spare_;
  std::vector<Cell> failed_;
  std::vector<Cell> patch_;
  std::vector<Cell> pending_;
  std::vector<Lowering<T>> log_;
};

}  // namespace spillpoint::terrain
