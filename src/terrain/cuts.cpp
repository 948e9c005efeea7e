// A cut lowers its cells to its pit's height, so it is a connected set of lowered cells of one
// height. Under a slope it is instead a tree: each cell has its height from the lowest one above
// it.
#include <optional>

#include "support/height_types.hpp"
#include "terrain/features.hpp"
#include "terrain/pits.hpp"
#include "terrain/real_units.hpp"
#include "terrain/slope.hpp"
#include "terrain/step_lengths.hpp"

namespace spillpoint::terrain {
namespace {

template <typename T>
class CutFinder {
 public:
  CutFinder(const Terrain<T>& ground, const T* result, std::span<const CellShape> shapes)
      : terrain_(ground),
        surface_(ground.surface()),
        result_(result),
        shapes_(shapes),
        lengths_(sizes_in_steps(shapes, 1), surface_.grid.stride()),
        sloped_(wants_slope(ground.options())),
        pits_(find_pits(surface_)) {
    std::sort(pits_.begin(), pits_.end());
  }

  Cuts find() {
    std::vector<Cell> lowered;
    surface_.each_cell([&](Cell cell) {
      if (is_lowered(cell)) lowered.push_back(cell);
    });
    for (const bool is_last_try : {false, true}) {
      for (const Cell cell : lowered) {
        if (surface_.has(cell, mark::seen)) continue;
        const std::optional<Cell> pit =
            sloped_ ? source_of(cell) : level_neighbour(cell, is_last_try);
        if (pit ? !is_lowered(*pit) : is_last_try)
          add_cut(pit ? *pit : nearest_level_pit(cell), cell);
      }
    }
    sort_largest_first(cuts_.list);
    return std::move(cuts_);
  }

 private:
  [[nodiscard]] T carved(Cell cell) const { return terrain_.turned(result_[cell]); }
  [[nodiscard]] bool is_lowered(Cell cell) const { return carved(cell) < surface_.z[cell]; }

  [[nodiscard]] std::optional<Cell> source_of(Cell cell) const {
    std::optional<Cell> source;
    surface_.each_neighbour(cell, [&](Cell next, unsigned) {
      if (carved(next) > carved(cell) && (!source || carved(next) < carved(*source))) source = next;
    });
    return source;
  }

  /// One that was not lowered, and that is a pit unless `any` will do.
  [[nodiscard]] std::optional<Cell> level_neighbour(Cell cell, bool any) const {
    std::optional<Cell> found;
    surface_.each_neighbour(cell, [&](Cell next, unsigned) {
      const bool will_do =
          surface_.has(next, mark::pit) || (any && surface_.has(next, mark::outlet));
      if (!found && will_do && !is_lowered(next) && carved(next) == carved(cell)) found = next;
    });
    return found;
  }

  /// For the far part of a cut that a deeper one has crossed. Only cuts in tiles can cross, so the
  /// pit is near.
  [[nodiscard]] Cell nearest_level_pit(Cell cell) const {
    const std::size_t stride = surface_.grid.stride();
    const std::size_t reach = 2 * tile_rows * stride;
    const CellHeight<T> last = {carved(cell), cell + reach};
    std::pair best(SIZE_MAX, cell);
    for (auto pit = std::lower_bound(pits_.begin(), pits_.end(),
                                     CellHeight<T>{last.height, cell - std::min(cell, reach)});
         pit != pits_.end() && *pit < last; ++pit) {
      const std::size_t distance =
          gap(pit->cell / stride, cell / stride) + gap(pit->cell % stride, cell % stride);
      best = std::min(best, std::pair(distance, pit->cell));
    }
    return best.second;
  }

  void add_cut(Cell pit, Cell start) {
    Feature cut = {
        .number = cuts_.lines.size(), .level = static_cast<double>(result_[pit]), .origin = pit};
    bool has_way_out = false;
    surface_.marks[start] |= mark::seen;
    queue_.assign(1, start);
    for (; cut.cells < queue_.size(); ++cut.cells) {
      const Cell cell = queue_[cut.cells];
      const auto depth = static_cast<double>(gap(surface_.z[cell], carved(cell)));
      cut.max_depth = std::max(cut.max_depth, depth);
      cut.volume += depth * shapes_[cell / surface_.grid.stride()].area;
      bool is_way_out = surface_.has(cell, mark::outlet);
      surface_.each_neighbour(cell, [&](Cell next, unsigned direction) {
        is_way_out |= carved(next) < carved(cell);
        if (!is_lowered(next) || surface_.has(next, mark::seen)) return;
        if (sloped_ ? source_of(next) != cell : carved(next) != carved(cell)) return;
        surface_.reach(next, direction);
        queue_.push_back(next);
      });
      if (is_way_out || !has_way_out) cut.end = cell;
      has_way_out |= is_way_out;
    }

    std::vector<Cell>& line = cuts_.lines.emplace_back(1, cut.end);
    while (line.back() != start) line.push_back(surface_.came_from(line.back()));
    line.push_back(pit);
    std::ranges::reverse(line);
    for (std::size_t i = 1; i < line.size(); ++i) cut.extent += length(line[i - 1], line[i]);
    cuts_.list.push_back(cut);
  }

  [[nodiscard]] double length(Cell from, Cell to) const {
    const std::size_t stride = surface_.grid.stride();
    const StepLengths::Row& steps = lengths_.from(from);
    return std::hypot(gap(from % stride, to % stride) * steps[0],
                      gap(from / stride, to / stride) * steps[to > from ? 2 : 3]);
  }

  const Terrain<T>& terrain_;
  const Surface<T>& surface_;
  const T* result_;
  std::span<const CellShape> shapes_;
  StepLengths lengths_;
  bool sloped_;
  std::vector<CellHeight<T>> pits_;
  std::vector<Cell> queue_;
  Cuts cuts_;
};

}  // namespace

template <typename T>
Cuts find_cuts(GridView<T> ground, GridView<const T> result, const TerrainOptions<T>& options,
               std::span<const CellShape> shapes) {
  for (Cell cell = 0; cell < ground.rows() * ground.columns(); ++cell) {
    T& height = ground.data()[cell];
    height = options.depths ? std::min(height, result.data()[cell])
                            : std::max(height, result.data()[cell]);
  }
  const Terrain<T> terrain(ground, options);
  return CutFinder<T>(terrain, result.data(), shapes).find();
}

#define INSTANTIATE(T)                                                              \
  template Cuts find_cuts(GridView<T>, GridView<const T>, const TerrainOptions<T>&, \
                          std::span<const CellShape>);
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::terrain
