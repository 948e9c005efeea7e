#include "carve/carve.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "carve/corridor.hpp"
#include "carve/flood.hpp"
#include "fill/fill.hpp"
#include "slope/slope.hpp"
#include "support/threads.hpp"

namespace spillpoint::terrain {
namespace {

/// Every lowering, in batches and in the order in which they were made.
template <typename T>
using CutLog = std::vector<std::vector<Lowering<T>>>;

constexpr std::size_t halo = 32;

// A search that sees more cells than this is large. A tile leaves it to the whole grid, where it
// goes by a corridor, which is much faster and cuts a little more. The first few large searches are
// cheap enough to do in full.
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
  /// Returns the cuts, at the cells of `whole`.
  std::vector<Lowering<T>> run(const Surface<T>& whole, CutLimits<T> limits, const Window& tile,
                               unsigned effort) {
    const Window window = widened(tile, halo, whole.grid.rows(), whole.grid.columns());
    const GridView<std::uint8_t> marks = copy_window<std::uint8_t>(whole.grid, window, marks_);
    const Surface<T> surface = {{marks, whole.directions},
                                copy_window<T>(whole.heights(), window, heights_).data(),
                                whole.zero};
    if (limits.uncut != nullptr)
      limits.uncut = copy_window<T>(whole.heights(), window, uncut_).data();
    if (limits.barriers != nullptr) {
      const Mask all(limits.barriers, whole.grid.rows(), whole.grid.columns(), whole.grid.stride());
      limits.barriers = copy_window(all, window, barriers_).data();
    }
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

    for (Lowering<T>& cut : log_) {
      const std::size_t row = window.top + cut.cell / window.columns;
      cut.cell = row * whole.grid.stride() + window.left + cut.cell % window.columns;
    }
    return log_;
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
      surface.z[log_.back().cell] = log_.back().before;
      surface.marks[log_.back().cell] &= ~(mark::unknown | mark::pit);
    }
  }

  std::vector<T> heights_;
  std::vector<T> uncut_;
  std::vector<std::uint8_t> marks_;
  std::vector<std::uint8_t> barriers_;
  std::vector<Lowering<T>> log_;
};

/// Further cuts never block a way out, so where two tiles cut the same cell, the lower cut is kept.
template <typename T>
CutLog<T> breach_tiles(const Surface<T>& surface, const CutLimits<T>& limits, unsigned threads,
                       unsigned effort) {
  const Tiling tiling = {{surface.grid.rows(), surface.grid.columns()}, {tile_rows, tile_columns}};
  std::vector<TileBreacher<T>> workers(worker_count(threads, tiling.size()));
  CutLog<T> cuts(tiling.size());
  run_jobs(workers.size(), tiling.size(), [&](unsigned worker, std::size_t index) {
    cuts[index] = workers[worker].run(surface, limits, tiling[index], effort);
  });
  for (auto& batch : cuts) {
    for (Lowering<T>& cut : batch) {
      cut.before = surface.z[cut.cell];
      if (cut.after < cut.before) surface.move(cut.cell, cut.after);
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
                  Value datum, std::vector<Lowering<T>>& log, CarveStages& stages) {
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
    // A corridor knows nothing of limits, of walls, or of a seam.
    const std::uint64_t spare =
        work_in_full - std::min(work_in_full, effort * cells - search.budget());
    Outcome outcome =
        limits.any() ? search.breach(cell) : search.breach(cell, large_search + spare);
    if (outcome == Outcome::too_large && !limits.any()) {
      if (!corridors) corridors.emplace(surface, datum);
      ++stages.corridors;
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

/// No two such pits touch, so the order does not matter. A deep one is real, and stays.
template <typename T>
void fill_one_cell_pits(const Surface<T>& surface, const Ground& ground) {
  const bool keeps_deep = ground.options.max_depth && !ground.options.fill_rest;
  const std::vector<Cell> deep = keeps_deep ? find_deep_pits(ground) : std::vector<Cell>();
  std::vector<CellHeight<T>> raised;
  each_lowest_cell(surface, [&](Cell cell) {
    T rim = surface.z[surface.neighbour(cell, 0)];
    surface.each_neighbour(cell,
                           [&](Cell next, unsigned) { rim = std::min(rim, surface.z[next]); });
    if (rim > surface.z[cell] && !std::ranges::binary_search(deep, cell))
      raised.push_back({rim, cell});
  });
  for (const auto [height, cell] : raised) surface.move(cell, height);
}

/// Raises the ground to no more than the depth limit below its fill. Every pit can then be cut
/// open.
template <typename T>
void make_shallow(const Workspace& work) {
  const double depth = work.options().depth_limit();
  raise_toward_fill(
      work.surface<T>(), work.ground(), [depth, nodata = work.nodata<T>()](T height, T level) {
        return exceeds(level, height, depth) ? depth_below<T>(level, depth, nodata) : height;
      });
}

/// Raises the ground to the level that the barriers would hold if all else were cut away. Every pit
/// can then be opened without lowering one, and no cell that is raised here is cut.
template <typename T>
void fill_behind_barriers(const Workspace& work, Cells scratch) {
  const Surface<T> surface = work.surface<T>();
  T lowest = std::numeric_limits<T>::max();
  surface.each_cell([&](Cell cell) { lowest = std::min(lowest, surface.z[cell]); });
  T* const bare = scratch.as<T>().data();
  surface.each_cell([&](Cell cell) {
    if (work.barriers()[cell] == 0) bare[cell] = std::min(bare[cell], lowest);
  });
  Ground ground = work.ground();
  ground.cells = scratch;
  raise_to_fill(surface, ground);
}

template <typename T>
void tell_cuts(const CutLog<T>& log, const Workspace& work, const CarveOutputs& outputs) {
  const Surface<T> surface = work.surface<T>();
  const std::vector<CellShape> shapes = work.shapes();
  std::vector<bool> counted(outputs.movement != nullptr ? surface.span() : 0);
  for (const auto& batch : log) {
    for (const Lowering<T>& cut : batch) {
      // A cell's first entry has the height that it had at the start.
      if (outputs.movement != nullptr && !counted[cut.cell]) {
        counted[cut.cell] = true;
        outputs.movement->add(cut.before, surface.z[cut.cell], false,
                              shapes[cut.cell / surface.grid.stride()].area);
      }
      if (outputs.steps == nullptr) continue;
      outputs.steps->push_back({work.stored(cut.after), work.place_of(cut.cell),
                                work.place_of(surface.neighbour(cut.cell, cut.direction ^ 1))});
    }
  }
}

template <typename T>
CarveStages carve_as(Workspace& work, const CarveOutputs& outputs, unsigned effort) {
  const Options& options = work.options();
  const Surface<T> surface = work.surface<T>();
  if (options.fill_pits) fill_one_cell_pits(surface, work.ground());
  const bool has_barriers = work.barriers() != nullptr;
  const T* const dry =
      has_barriers && !options.fill_rest ? work.snapshot().as<const T>().data() : nullptr;
  if (has_barriers) fill_behind_barriers<T>(work, work.snapshot());
  if (options.fill_rest && options.max_depth) make_shallow<T>(work);

  const CutLimits<T> limits = {options.depth_limit(),
                               options.max_depth ? work.snapshot().as<const T>().data() : nullptr,
                               options.max_cells.value_or(CutLimits<T>::any_cells),
                               work.has_walls() || options.wrap, work.barriers()};
  CutLog<T> log = breach_tiles(surface, limits, options.threads, effort);
  CarveStages stages;
  stages.flooded = !breach_whole(surface, limits, effort, work.datum(), log.emplace_back(), stages);
  if (stages.flooded) breach_along_flood(surface, limits, log.back());

  if (dry != nullptr) {
    surface.each_cell([&](Cell cell) { surface.z[cell] = std::min(surface.z[cell], dry[cell]); });
  }
  if (options.fill_rest && (options.max_cells || has_barriers))
    raise_to_fill(surface, work.ground());
  if constexpr (std::is_floating_point_v<T>) {
    if (options.wants_slope())
      slope_by_lowering(work, outputs.steps != nullptr ? &log.back() : nullptr);
  }
  if (outputs.movement != nullptr || outputs.steps != nullptr) tell_cuts(log, work, outputs);
  return stages;
}

}  // namespace

CarveStages carve(Workspace& work, const CarveOutputs& outputs, unsigned effort) {
#define CARVE_AS(T) \
  if (work.ground().cells.type == CellType::of<T>()) return carve_as<T>(work, outputs, effort);
  SPILLPOINT_EACH_WORKING_TYPE(CARVE_AS)
  __builtin_unreachable();
}

}  // namespace spillpoint::terrain
