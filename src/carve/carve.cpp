#include "carve/carve.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "carve/flood.hpp"
#include "carve/passes.hpp"
#include "carve/plan.hpp"
#include "carve/spillways.hpp"
#include "fill/deep_pits.hpp"
#include "fill/fill.hpp"

namespace spillpoint::terrain {
namespace {

/// Further cuts never block a way out, so where two sectors cut the same cell, the lower is kept.
template <typename T>
CutLog<T> breach_sectors(const Surface<T>& surface, const CutLimits<T>& limits,
                         const Options& options, unsigned effort) {
  struct alignas(128) Worker : SectorCopy<T> {};
  const Tiling sectors({surface.grid.rows(), surface.grid.columns()}, {sector_side, sector_side});
  std::vector<Worker> workers(worker_count(options.threads, sectors.size()));
  CutLog<T> log(sectors.size());
  run_jobs(workers.size(), sectors.size(), [&](unsigned worker, std::size_t index) {
    workers[worker].copy(surface, &limits, sectors[index]);
    log[index] = {Moment::Stage::first_pass,
                  workers[worker].open_pits(effort, false, options.target)};
    for (Lowering<T>& cut : log[index].cuts) cut.cell = workers[worker].in_whole(cut.cell);
  });
  for (auto& batch : log) {
    for (Lowering<T>& cut : batch.cuts) {
      cut.before = surface.z[cut.cell];
      if (cut.after < cut.before) surface.move(cut.cell, cut.after);
    }
  }
  return log;
}

/// Returns false if the effort ran out.
template <typename T>
bool breach_whole(const Surface<T>& surface, const CutLimits<T>& limits, unsigned effort,
                  std::vector<Lowering<T>>& log) {
  std::vector<CellHeight<T>> pits = find_pits(surface);
  std::sort(pits.begin(), pits.end());
  // The floor is for small grids, where a search in full is cheap whatever its order.
  const std::uint64_t cells =
      std::max<std::uint64_t>(surface.grid.rows() * surface.grid.columns(), 1 << 14);
  Search<T> search(surface, limits, effort * cells, log);
  std::vector<bool> kept(surface.span());
  for (const auto [height, cell] : pits) {
    if (!surface.has(cell, mark::pit) || kept[cell]) continue;
    const Outcome outcome = search.breach(cell);
    if (outcome == Outcome::drained) continue;
    if (outcome != Outcome::kept) return false;
    for (const Cell joined : search.joined()) kept[joined] = true;
  }
  return true;
}

/// No two such pits touch, so the order does not matter. A deep one is real, and stays.
template <typename T>
void fill_one_cell_pits(const Surface<T>& surface, const Ground& ground) {
  const bool keeps_deep = ground.options.max_depth && !ground.options.fill_rest;
  const std::vector<Cell> deep = keeps_deep ? find_deep_pits(ground) : std::vector<Cell>();
  std::vector<CellHeight<T>> raised;
  each_lowest_cell(surface, ground.options.target, [&](Cell cell, bool is_alone) {
    if (!is_alone || std::ranges::binary_search(deep, cell)) return;
    T rim = surface.z[surface.neighbour(cell, 0)];
    surface.each_neighbour(cell,
                           [&](Cell next, unsigned) { rim = std::min(rim, surface.z[next]); });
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
void measure_cuts(const CutLog<T>& log, const Workspace& work, Movement& movement) {
  const Surface<T> surface = work.surface<T>();
  const std::vector<CellShape> shapes = work.shapes();
  std::vector<bool> counted(surface.span());
  for (const auto& batch : log) {
    for (const Lowering<T>& cut : batch.cuts) {
      // A cell's first entry has the height that it had at the start.
      if (counted[cut.cell]) continue;
      counted[cut.cell] = true;
      movement.add(cut.before, surface.z[cut.cell], false,
                   shapes[cut.cell / surface.grid.stride()].area);
    }
  }
}

/// Returns whether it came to the flood.
template <typename T>
bool carve_within_limits(Workspace& work, unsigned effort, CutLog<T>& log) {
  const Options& options = work.options();
  const Surface<T> surface = work.surface<T>();
  const bool has_barriers = work.barriers() != nullptr;
  const T* const dry =
      has_barriers && !options.fill_rest ? work.snapshot().as<const T>().data() : nullptr;
  if (has_barriers) fill_behind_barriers<T>(work, work.snapshot());
  if (options.fill_rest && options.max_depth) make_shallow<T>(work);

  const CutLimits<T> limits = {
      options.depth_limit(), options.max_depth ? work.snapshot().as<const T>().data() : nullptr,
      options.max_cells.value_or(CutLimits<T>::any_cells), work.barriers()};
  log = breach_sectors(surface, limits, options, effort);
  log.push_back({Moment::Stage::second_pass});
  const bool floods = !breach_whole(surface, limits, effort, log.back().cuts);
  if (floods) breach_along_flood(surface, limits, log.back().cuts);

  if (dry != nullptr) {
    surface.each_cell([&](Cell cell) { surface.z[cell] = std::min(surface.z[cell], dry[cell]); });
  }
  if (options.fill_rest && (options.max_cells || has_barriers))
    raise_to_fill(surface, work.ground());
  return floods;
}

/// Does in memory what the hub and the blocks of terrain/carve_verb.cpp do in their rounds.
template <typename T>
void carve_by_plan(const Workspace& work, unsigned effort, Movement* movement, CutLog<T>* log) {
  const Options& options = work.options();
  const Extent size = work.ground().cells.extent();
  const Window all = {0, 0, size.rows, size.columns};
  SectorPasses<T> passes(work, {all, all, size}, effort, log);
  Sketches<PlanHeight<T>> sketches = passes.open_pits(true);
  Plan<PlanHeight<T>> plan;
  {
    SpillTree tree(std::move(sketches.spillways), size, options);
    plan = plan_ways(std::move(sketches.ways), size, options, effort, most_searchers,
                     [&] { tree.grow(); });
    tree.add_to(plan);
  }
  choose_routes(passes.follow_routes(plan.orders), size, options.wrap, usual_effort, plan);
  passes.cut(plan.orders, movement);
}

/// Begins the slope's batch of the log, if the steps are wanted.
template <typename T>
std::vector<Lowering<T>>* log_for_slope(CutLog<T>& log, const CarveOutputs& outputs) {
  if (outputs.steps == nullptr) return nullptr;
  log.push_back({Moment::Stage::slope});
  return &log.back().cuts;
}

/// Moves the log to the steps. `in_terrain` translates a cell of the workspace.
template <typename T>
void add_steps(CutLog<T>& log, const Workspace& work, const std::function<Cell(Cell)>& in_terrain,
               std::vector<CutStep>& steps) {
  const Surface<T> surface = work.surface<T>();
  std::size_t count = steps.size();
  for (const CutBatch<T>& batch : log) count += batch.cuts.size();
  steps.reserve(count);
  for (auto& [moment, cuts] : log) {
    for (const Lowering<T>& cut : cuts) {
      const Cell source = surface.neighbour(cut.cell, cut.direction ^ 1);
      const T water = moment.stage() == Moment::Stage::slope ? surface.z[source] : cut.after;
      steps.push_back({work.stored(cut.after), in_terrain(cut.cell), in_terrain(source),
                       static_cast<double>(work.stored(water)), moment});
    }
    release(cuts);
  }
}

template <typename T>
bool carve_as(Workspace& work, const CarveOutputs& outputs, unsigned effort) {
  const Options& options = work.options();
  const Surface<T> surface = work.surface<T>();
  if (options.fill_pits) fill_one_cell_pits(surface, work.ground());
  CutLog<T> log;
  bool has_flooded = false;
  if (options.max_depth || options.max_cells || work.barriers() != nullptr || work.has_walls()) {
    has_flooded = carve_within_limits(work, effort, log);
    if (outputs.movement != nullptr) measure_cuts(log, work, *outputs.movement);
  } else {
    carve_by_plan(work, effort, outputs.movement, outputs.steps != nullptr ? &log : nullptr);
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (options.wants_slope()) slope_by_lowering(work, log_for_slope(log, outputs));
  }
  if (outputs.steps != nullptr)
    add_steps(log, work, std::bind_front(&Workspace::place_of, &work), *outputs.steps);
  return has_flooded;
}

/// Gives `go_on` the passes of a block, and their log, which stays empty unless it is wanted.
template <typename GoOn>
void with_passes(const Workspace& work, const CarvedPlace& block, bool wants_log, GoOn go_on) {
  with_working_type(work.ground().cells.type, [&]<typename T>(T) {
    if (work.options().fill_pits) fill_one_cell_pits(work.surface<T>(), work.ground());
    CutLog<T> log;
    SectorPasses<T> passes(work, block, usual_effort, wants_log ? &log : nullptr);
    go_on(passes, log);
  });
}

template <typename Height>
void add_halo_cuts(const std::vector<Orders<Height>>& orders, const CarvedPlace& block,
                   std::vector<Cell>& cells) {
  const Tiling sectors(block.in_terrain.extent(), {sector_side, sector_side});
  for (std::size_t i = 0; i < sectors.size(); ++i) {
    const std::size_t top = block.in_terrain.top + sectors[i].top;
    const std::size_t left = block.in_terrain.left + sectors[i].left;
    for (const auto [height, spot] : orders[i].halo_cuts)
      cells.push_back((top + spot.row) * block.terrain.columns + left + spot.column);
  }
}

/// Translates a cell of a block's workspace, whose halo may lie across the seam.
Cell cell_in_terrain(const Workspace& work, const CarvedPlace& block, Cell cell) {
  const std::size_t stride = work.ground().cells.stride;
  const std::size_t columns = block.terrain.columns;
  const std::size_t left =
      block.in_terrain.left + round_up(sector_halo + 1, columns) - block.in_workspace.left;
  return (block.in_terrain.top - block.in_workspace.top + cell / stride) * columns +
         (left + cell % stride) % columns;
}

}  // namespace

bool carve(Workspace& work, const CarveOutputs& outputs, unsigned effort) {
  return with_working_type(work.ground().cells.type,
                           [&]<typename T>(T) { return carve_as<T>(work, outputs, effort); });
}

Packet sketch_block(const Workspace& work, const CarvedPlace& block, bool with_cuts) {
  Packet packet;
  with_passes(work, block, false, [&](auto& passes, auto&) {
    auto sketches = passes.open_pits(true);
    if (with_cuts) sketches.cuts = passes.take_cuts();
    packet = pack(sketches);
  });
  return packet;
}

Packet route_block(const Workspace& work, const CarvedPlace& block, BlockOrders told) {
  Packet routes;
  with_passes(work, block, false, [&]<typename T>(SectorPasses<T>& passes, auto&) {
    std::vector<Orders<PlanHeight<T>>> orders;
    unpack(told.orders, orders);
    passes.recall_cuts(told.first_cuts);
    routes = pack(passes.follow_routes(orders));
  });
  return routes;
}

std::vector<FlowNote> carve_block(const Workspace& work, const CarvedPlace& block, BlockOrders told,
                                  std::span<const FlowNote> ring, bool is_last_visit,
                                  const CarveOutputs& outputs) {
  std::vector<FlowNote> notes;
  with_passes(work, block, outputs.steps != nullptr,
              [&]<typename T>(SectorPasses<T>& passes, CutLog<T>& log) {
                std::vector<Orders<PlanHeight<T>>> orders;
                unpack(told.orders, orders);
                passes.recall_cuts(told.first_cuts);
                passes.cut(orders, outputs.movement);
                if constexpr (std::is_floating_point_v<T>) {
                  if (work.options().wants_slope()) {
                    notes = slope_block_by_lowering(work, block.in_workspace, ring, is_last_visit,
                                                    log_for_slope(log, outputs));
                  }
                }
                if (outputs.cut_from_outside != nullptr)
                  add_halo_cuts(orders, block, *outputs.cut_from_outside);
                if (outputs.steps != nullptr) {
                  add_steps(
                      log, work, [&](Cell cell) { return cell_in_terrain(work, block, cell); },
                      *outputs.steps);
                }
              });
  return notes;
}

}  // namespace spillpoint::terrain
