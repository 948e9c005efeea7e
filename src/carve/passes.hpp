// What the sectors do in a carve without limits, walls or barriers: a first pass, following the
// routes that the plan orders, and a second pass that cuts the chosen ones. A terrain in memory and
// a block of a larger one take the same steps, so the result depends on the terrain alone.
#pragma once

#include <algorithm>
#include <vector>

#include "carve/carve.hpp"
#include "carve/pieces.hpp"
#include "carve/sketch.hpp"
#include "carve/spill_sketch.hpp"
#include "carve/spill_trace.hpp"

namespace spillpoint::terrain {

template <typename T>
struct CutBatch {
  Moment moment;
  std::vector<Lowering<T>> cuts = {};
};

/// Every lowering, in the order of the moments.
template <typename T>
using CutLog = std::vector<CutBatch<T>>;

template <typename T>
class SectorPasses {
 public:
  using Height = PlanHeight<T>;

  /// Keeps a reference to `work`. It adds what it lowers to `log`, unless that is null.
  SectorPasses(const Workspace& work, const CarvedPlace& block, unsigned effort, CutLog<T>* log)
      : surface_(work.surface<T>()),
        options_(work.options()),
        shapes_(work.shapes()),
        block_(block),
        sectors_(block.in_terrain.extent(), {sector_side, sector_side}),
        workers_(worker_count(options_.threads, sectors_.size())),
        is_small_(block.terrain.cells() <= options_.small_carve_cells),
        effort_(effort),
        log_(log),
        cuts_(sectors_.size()),
        batches_(sectors_.size()) {}

  /// The first pass, which leaves the ground as it is. The sketches are empty unless wanted.
  Sketches<Height> open_pits(bool wants_sketches) {
    struct alignas(128) Worker {
      SectorCopy<T> copy;
      Sketcher sketcher;
      SpillSketcher<KeyOf<Height>> spill_sketcher;
    };
    std::vector<Worker> workers(workers_);
    Sketches<Height> sketches;
    sketches.ways.resize(sectors_.size());
    sketches.spillways.resize(sectors_.size());
    run_jobs(workers_, sectors_.size(), [&](unsigned number, std::size_t i) {
      auto& [copy, sketcher, spill_sketcher] = workers[number];
      copy.copy(surface_, nullptr, sector(i));
      const std::vector<Lowering<T>>& cuts = copy.open_pits(effort_, is_small_, options_.target);
      if (wants_sketches) {
        std::vector<Spot> pits;
        sketches.ways[i] =
            sketcher.sketch(copy, crop(surface_.heights(), sector(i)), pits, options_.target);
        sketches.spillways[i] = spill_sketcher.sketch(surface_, sector(i), pits, options_.target);
      }
      sort_out_cuts(i, copy, cuts, sketches.ways[i]);
    });
    return sketches;
  }

  /// Gives up the cuts of the first pass.
  std::vector<std::vector<SpotCut<Height>>> take_cuts() { return std::move(cuts_); }

  /// Takes those cuts back from a packet. If there is none, or the log needs more than it holds,
  /// the first pass is repeated.
  void recall_cuts(std::string_view packet) {
    if (!packet.empty() && log_ == nullptr) return unpack(packet, cuts_);
    open_pits(false);
  }

  /// Follows the ordered routes in each sector. Like the first pass, it leaves the ground as it is.
  [[nodiscard]] std::vector<SectorRoutes<Height>> follow_routes(
      const std::vector<Orders<Height>>& orders) const {
    struct alignas(128) Worker {
      RouteCopy<T> copy;
      PieceFinder<T> finder;
    };
    std::vector<Worker> workers(workers_);
    std::vector<SectorRoutes<Height>> routes(sectors_.size());
    run_jobs(workers_, sectors_.size(), [&](unsigned number, std::size_t i) {
      if (orders[i].routes.empty()) return;
      auto& [copy, finder] = workers[number];
      copy.copy(surface_, sector(i));
      trace_spillways(orders[i].routes, copy);
      routes[i].spillways = copy.take_routes();
      copy.clear_marks();
      copy.lower(cuts_[i]);
      copy.lower(orders[i].halo_cuts);
      finder.trace(orders[i].routes, copy, options_.target);
      routes[i].planned = copy.take_routes();
      copy.add_heights(routes[i].spillways);
      copy.add_heights(routes[i].planned);
    });
    return routes;
  }

  /// The second pass. It adds what it lowers to `movement`, unless that is null.
  void cut(const std::vector<Orders<Height>>& orders, Movement* movement) {
    struct alignas(128) Worker {
      std::vector<CellHeight<T>> uncut;
      Movement movement;
    };
    std::vector<Worker> workers(workers_);
    run_jobs(workers_, sectors_.size(), [&](unsigned number, std::size_t i) {
      Worker& worker = workers[number];
      cut_sector(i, orders[i], [&](Cell cell, T height) {
        if (!(height < surface_.z[cell])) return;
        if (movement != nullptr && !surface_.has(cell, mark::seen)) {
          surface_.marks[cell] |= mark::seen;
          worker.uncut.push_back({surface_.z[cell], cell});
        }
        surface_.move(cell, height);
      });
      for (const auto [height, cell] : std::exchange(worker.uncut, {})) {
        worker.movement.add(height, surface_.z[cell], false,
                            shapes_[cell / surface_.grid.stride()].area);
      }
      release(cuts_[i]);
    });
    for (std::size_t i = 0; movement != nullptr && i < workers.size(); ++i)
      movement->lowered += workers[i].movement.lowered;
    if (log_ == nullptr) return;
    for (CutLog<T>& batches : batches_) std::ranges::move(batches, std::back_inserter(*log_));
    std::ranges::sort(*log_, {}, [](const CutBatch<T>& batch) { return batch.moment.bits; });
  }

 private:
  [[nodiscard]] Window sector(std::size_t index) const {
    const Window own = sectors_[index];
    return {block_.in_workspace.top + own.top, block_.in_workspace.left + own.left, own.rows,
            own.columns};
  }

  /// Keeps the cuts that lie in the sector, and tells the sketch of those in the halo.
  void sort_out_cuts(std::size_t index, const SectorCopy<T>& copy,
                     const std::vector<Lowering<T>>& cuts, Sketch<Height>& sketch) {
    const Window inside = copy.inside();
    constexpr std::size_t stride = SectorCopy<T>::stride;
    std::vector<SpotCut<Height>> own;
    own.reserve(cuts.size());
    for (const Lowering<T>& cut : cuts) {
      const auto height = static_cast<Height>(cut.after);
      const std::size_t row = cut.cell / stride - inside.top;
      const std::size_t column = cut.cell % stride - inside.left;
      if (row < inside.rows && column < inside.columns) {
        own.push_back({height, spot_at(row, column)});
      } else {
        sketch.halo_cuts.push_back(
            {height, static_cast<std::int16_t>(row), static_cast<std::int16_t>(column)});
      }
    }
    cuts_[index] = std::move(own);
    if (log_ == nullptr) return;
    const Moment moment(Moment::Stage::first_pass,
                        (block_.in_terrain.top + sectors_[index].top) / sector_side,
                        (block_.in_terrain.left + sectors_[index].left) / sector_side);
    batches_[index].push_back({moment, cuts});
    for (Lowering<T>& cut : batches_[index].back().cuts) cut.cell = copy.in_whole(cut.cell);
  }

  /// Where two cuts meet, the lower one is kept.
  template <typename Lower>
  void cut_sector(std::size_t index, const Orders<Height>& orders, Lower lower) {
    const std::size_t stride = surface_.grid.stride();
    const Cell corner = sector(index).top * stride + sector(index).left;
    const auto cell_at = [&](Spot spot) { return corner + spot.row * stride + spot.column; };
    for (const std::span<const SpotCut<Height>> cuts :
         {std::span(std::as_const(cuts_[index])), std::span(orders.halo_cuts)}) {
      for (std::size_t i = 0; i < cuts.size(); ++i) {
        __builtin_prefetch(surface_.z + cell_at(cuts[std::min(i + 16, cuts.size() - 1)].spot));
        lower(cell_at(cuts[i].spot), static_cast<T>(cuts[i].height));
      }
    }
    for (std::size_t begin = 0; const auto& [height, end, moment] : orders.trenches) {
      const auto level = static_cast<T>(height);
      if (log_ != nullptr) batches_[index].push_back({moment});
      for (const SpotStep step :
           std::span(orders.steps).first(end).subspan(std::exchange(begin, end))) {
        const Cell cell = cell_at(step.spot());
        if (log_ != nullptr && surface_.z[cell] > level)
          batches_[index].back().cuts.push_back({cell, step.direction(), surface_.z[cell], level});
        lower(cell, level);
      }
    }
  }

  Surface<T> surface_;
  const Options& options_;
  std::vector<CellShape> shapes_;
  CarvedPlace block_;
  Tiling sectors_;
  unsigned workers_;
  bool is_small_;
  unsigned effort_;
  CutLog<T>* log_;
  // These two are by sector.
  std::vector<std::vector<SpotCut<Height>>> cuts_;
  std::vector<CutLog<T>> batches_;
};

}  // namespace spillpoint::terrain
