#include "terrain/breach.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "support/height_types.hpp"
#include "support/parallel.hpp"
#include "terrain/corridor.hpp"
#include "terrain/flood.hpp"

namespace spillpoint::terrain {
namespace {

constexpr std::size_t halo = 32;

// A search that sees more cells than this is large. A tile leaves it to the whole grid, where it
// goes by a corridor: much faster, and a little dearer. The first few are cheap enough to do in
// full.
constexpr std::size_t large_search = 1 << 12;
constexpr std::uint64_t work_in_full = 1 << 20;

/// Copies a window to `cells`, and returns the copy.
template <typename T>
GridView<T> copy_window(GridView<const T> grid, const Window& window, std::vector<T>& cells) {
  cells.resize(window.rows * window.columns);
  const GridView<T> copy(cells.data(), window.rows, window.columns);
  copy_cells(crop(grid, window), copy);
  return copy;
}

/// Breaches a tile's own pits on a private copy with a halo, as far as that shows the way.
template <typename T>
class alignas(128) TileBreacher {
 public:
  /// Returns the cuts, as cells of `whole` with their new heights.
  std::vector<CellHeight<T>> run(const Surface<T>& whole, CutLimits<T> limits, const Window& tile,
                                 unsigned effort) {
    const Window window = widened(tile, halo, whole.grid.rows(), whole.grid.columns());
    const GridView<std::uint8_t> marks =
        copy_window<std::uint8_t>(whole.mark_grid(), window, marks_);
    const Surface<T> surface(copy_window<T>(whole.grid, window, heights_), marks.data(),
                             whole.directions, whole.zero);
    if (limits.uncut != nullptr) limits.uncut = copy_window<T>(whole.grid, window, uncut_).data();
    mark_rim_unknown(marks);

    std::vector<CellHeight<T>> pits = find_pits(surface);
    std::erase_if(pits, [&](const CellHeight<T>& pit) {
      return window.top + pit.cell / window.columns - tile.top >= tile.rows ||
             window.left + pit.cell % window.columns - tile.left >= tile.columns;
    });
    std::sort(pits.begin(), pits.end());

    log_.clear();
    Search<T> search(surface, limits, effort * heights_.size() / 4, log_);
    for (const auto [height, cell] : pits) {
      if (!surface.has(cell, mark::pit) || surface.has(cell, mark::unknown)) continue;
      const std::size_t logged = log_.size();
      if (search.breach(cell, large_search) != Outcome::drained)
        leave_for_later(surface, search.joined(), logged);
    }

    std::vector<CellHeight<T>> cuts(log_.size());
    std::ranges::transform(log_, cuts.begin(), [&](const CellHeight<T>& cut) {
      const std::size_t row = window.top + cut.cell / window.columns;
      return CellHeight<T>{surface.z[cut.cell],
                           row * whole.grid.stride() + window.left + cut.cell % window.columns};
    });
    return cuts;
  }

 private:
  static void mark_rim_unknown(GridView<std::uint8_t> marks) {
    for (std::size_t row = 0; row < marks.rows(); ++row) {
      const bool whole_row = row == 0 || row + 1 == marks.rows();
      const std::size_t step = whole_row ? 1 : std::max<std::size_t>(marks.columns() - 1, 1);
      for (std::size_t column = 0; column < marks.columns(); column += step)
        marks(row, column) |= mark::unknown;
    }
  }

  /// Takes back a failed search's cuts, and stops any equal pit that meets it from trying again.
  void leave_for_later(const Surface<T>& surface, const std::vector<Cell>& joined,
                       std::size_t logged) {
    for (const Cell cell : joined) surface.marks[cell] |= mark::unknown;
    for (; log_.size() > logged; log_.pop_back()) {
      surface.z[log_.back().cell] = log_.back().height;
      surface.marks[log_.back().cell] &= ~(mark::unknown | mark::pit);
    }
  }

  std::vector<T> heights_;
  std::vector<T> uncut_;
  std::vector<std::uint8_t> marks_;
  std::vector<CellHeight<T>> log_;
};

/// A way to lower ground stays one whatever else is cut, so the tiles' cuts merge by minimum.
template <typename T>
CutLog<T> breach_tiles(const Surface<T>& surface, const CutLimits<T>& limits, unsigned threads,
                       unsigned effort) {
  const Tiling tiling = tiles_of(surface.grid);
  std::vector<TileBreacher<T>> workers(worker_count(threads, tiling.size()));
  CutLog<T> cuts(tiling.size());
  run_jobs(workers.size(), tiling.size(), [&](unsigned worker, std::size_t index) {
    cuts[index] = workers[worker].run(surface, limits, tiling[index], effort);
  });
  for (auto& batch : cuts) {
    for (CellHeight<T>& cut : batch) {
      cut.height = std::exchange(surface.z[cut.cell], std::min(surface.z[cut.cell], cut.height));
    }
  }
  return cuts;
}

/// Finishes the pit that `search` found too large.
template <typename T>
Outcome breach_in_corridor(const Surface<T>& surface, Search<T>& search, Corridors<T>& corridors) {
  const std::vector<Cell> pit = search.joined();
  const Outcome outcome = search.breach(corridors.fence_way_out(pit));
  search.spend(corridors.remove_fence());
  if (outcome == Outcome::drained) {
    for (const Cell cell : pit) surface.marks[cell] &= ~mark::pit;
  }
  return outcome;
}

/// Returns false if the effort ran out.
template <typename T>
bool breach_whole(const Surface<T>& surface, const CutLimits<T>& limits, unsigned effort,
                  std::vector<CellHeight<T>>& log) {
  std::vector<CellHeight<T>> pits = find_pits(surface);
  std::sort(pits.begin(), pits.end());
  // The floor is for small grids, where a search in full is cheap whatever its order.
  const std::uint64_t cells =
      std::max<std::uint64_t>(surface.grid.rows() * surface.grid.columns(), 1 << 14);
  Search<T> search(surface, limits, effort * cells, log);
  std::vector<bool> kept(surface.span());
  std::optional<Corridors<T>> corridors;
  std::size_t noted = 0;
  for (const auto [height, cell] : pits) {
    if (!surface.has(cell, mark::pit) || kept[cell]) continue;
    // A corridor knows nothing of the limits.
    const std::uint64_t spare =
        work_in_full - std::min(work_in_full, effort * cells - search.budget());
    Outcome outcome =
        limits.any() ? search.breach(cell) : search.breach(cell, large_search + spare);
    if (outcome == Outcome::too_large && !limits.any()) {
      if (!corridors) corridors.emplace(surface);
      for (; noted < log.size(); ++noted) corridors->note_cut(log[noted].cell);
      outcome = breach_in_corridor(surface, search, *corridors);
    }
    if (outcome != Outcome::drained && outcome != Outcome::kept) return false;
    if (outcome == Outcome::kept) {
      for (const Cell joined : search.joined()) kept[joined] = true;
    }
  }
  return true;
}

/// The last resort, in O(n log n): each pit is cut along the flood's tree until that is low enough.
/// The tree has no cycle, so here a pit may end at an equal one.
template <typename T>
void breach_along_flood(const Surface<T>& surface, const CutLimits<T>& limits,
                        std::vector<CellHeight<T>>& log) {
  std::vector<CellHeight<T>> entries =
      flood(surface, limits.uncut != nullptr ? limits.uncut : surface.z, limits.depth);
  std::sort(entries.begin(), entries.end());
  std::vector<Cell> way;
  for (const auto [level, entry] : entries) {
    way.clear();
    for (Cell cell = entry; !surface.has(cell, mark::outlet) && way.size() <= limits.cells;) {
      cell = surface.came_from(cell);
      if (surface.z[cell] <= level) break;
      way.push_back(cell);
    }
    if (surface.z[entry] < level || way.size() > limits.cells) continue;
    for (const Cell cell : way) {
      log.push_back({surface.z[cell], cell});
      surface.move(cell, level);
    }
  }
}

}  // namespace

template <typename T>
CutLog<T> breach(const Surface<T>& surface, const CutLimits<T>& limits, unsigned threads,
                 unsigned effort) {
  surface.clear_marks();
  CutLog<T> log = breach_tiles(surface, limits, threads, effort);
  if (!breach_whole(surface, limits, effort, log.emplace_back()))
    breach_along_flood(surface, limits, log.back());
  return log;
}

#define INSTANTIATE(T) \
  template CutLog<T> breach(const Surface<T>&, const CutLimits<T>&, unsigned, unsigned);
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::terrain
