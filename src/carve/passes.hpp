// The carve of ground without limits, walls or barriers: a first pass over the sectors, a plan, and
// a second pass. A terrain in memory and a block of a larger one take the same passes, so the
// result depends on the terrain alone.
#pragma once

#include <algorithm>
#include <vector>

#include "carve/carve.hpp"
#include "carve/pieces.hpp"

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

  /// Keeps a reference to `work`.
  SectorPasses(const Workspace& work, const CarvedPlace& block, unsigned effort)
      : surface_(work.surface<T>()),
        options_(work.options()),
        shapes_(work.shapes()),
        block_(block),
        sectors_(block.in_terrain.extent(), {sector_side, sector_side}),
        workers_(worker_count(options_.threads, sectors_.size())),
        is_small_(block.terrain.cells() <= options_.small_carve_cells),
        effort_(effort),
        cuts_(sectors_.size()) {}

  /// The first pass, which leaves the ground as it is. The sketches are empty unless wanted.
  std::vector<Sketch<Height>> open_pits(bool wants_sketches) {
    struct alignas(128) Worker {
      SectorCopy<T> copy;
      Sketcher sketcher;
    };
    std::vector<Worker> workers(workers_);
    std::vector<Sketch<Height>> sketches(sectors_.size());
    run_jobs(workers_, sectors_.size(), [&](unsigned number, std::size_t i) {
      auto& [copy, sketcher] = workers[number];
      copy.copy(surface_, nullptr, sector(i));
      cuts_[i].all = copy.open_pits(effort_, is_small_, options_.target);
      if (wants_sketches) sketches[i] = sketcher.sketch(copy, options_.target);
      sort_out_cuts(copy, cuts_[i], sketches[i]);
    });
    return sketches;
  }

  /// The second pass. It adds what it lowers to `movement` and `log`, unless they are null.
  void cut(const std::vector<Orders<Height>>& orders, Movement* movement, CutLog<T>* log) {
    struct alignas(128) Worker {
      PieceCutter<T> cutter;
      std::vector<CellHeight<T>> uncut;
      Movement movement;
    };
    std::vector<Worker> workers(workers_);
    std::vector<CutLog<T>> pieces(sectors_.size());
    run_jobs(workers_, sectors_.size(), [&](unsigned number, std::size_t i) {
      Worker& worker = workers[number];
      const auto lower = [&](Cell cell, T height) {
        if (!(height < surface_.z[cell])) return;
        if (movement != nullptr && !surface_.has(cell, mark::seen)) {
          surface_.marks[cell] |= mark::seen;
          worker.uncut.push_back({surface_.z[cell], cell});
        }
        surface_.move(cell, height);
      };
      pieces[i] = cut_sector(i, orders[i], worker.cutter, lower);
      for (const auto [height, cell] : std::exchange(worker.uncut, {})) {
        worker.movement.add(height, surface_.z[cell], false,
                            shapes_[cell / surface_.grid.stride()].area);
      }
      if (log != nullptr) return;
      release(pieces[i]);
      cuts_[i] = {};
    });
    for (std::size_t i = 0; movement != nullptr && i < workers.size(); ++i)
      movement->lowered += workers[i].movement.lowered;
    if (log != nullptr) add_to_log(pieces, *log);
  }

 private:
  /// A sector's cuts of the first pass.
  struct Cuts {
    std::vector<Lowering<T>> all;
    std::vector<bool> is_in_halo;
  };

  [[nodiscard]] Window sector(std::size_t index) const {
    const Window own = sectors_[index];
    return {block_.in_workspace.top + own.top, block_.in_workspace.left + own.left, own.rows,
            own.columns};
  }

  /// Moves the cuts to the cells of the workspace, and tells the sketch of those in the halo.
  static void sort_out_cuts(const SectorCopy<T>& copy, Cuts& cuts, Sketch<Height>& sketch) {
    const Window inside = copy.inside();
    constexpr std::size_t stride = SectorCopy<T>::stride;
    cuts.is_in_halo.resize(cuts.all.size());
    for (std::size_t i = 0; i < cuts.all.size(); ++i) {
      const Cell cell = cuts.all[i].cell;
      const std::size_t row = cell / stride - inside.top;
      const std::size_t column = cell % stride - inside.left;
      cuts.all[i].cell = copy.in_whole(cell);
      if (row < inside.rows && column < inside.columns) continue;
      cuts.is_in_halo[i] = true;
      sketch.halo_cuts.push_back({static_cast<Height>(cuts.all[i].after),
                                  static_cast<std::int16_t>(row),
                                  static_cast<std::int16_t>(column)});
    }
  }

  /// Where two cuts meet, the lower one is kept. Returns the cuts of each piece.
  template <typename Lower>
  CutLog<T> cut_sector(std::size_t index, const Orders<Height>& orders, PieceCutter<T>& cutter,
                       Lower lower) const {
    const Window own = sector(index);
    const auto& [cuts, is_in_halo] = cuts_[index];
    for (std::size_t i = 0; i < cuts.size(); ++i) {
      __builtin_prefetch(surface_.z + cuts[std::min(i + 16, cuts.size() - 1)].cell);
      if (!is_in_halo[i]) lower(cuts[i].cell, cuts[i].after);
    }
    for (const auto [height, spot] : orders.halo_cuts) {
      lower((own.top + spot.row) * surface_.grid.stride() + own.left + spot.column,
            static_cast<T>(height));
    }
    CutLog<T> pieces;
    if (!orders.pieces.empty()) cutter.copy(surface_, own);
    for (std::size_t begin = 0; const auto& piece : orders.pieces) {
      // A way's pieces are logged from its pit outward.
      pieces.push_back(
          {{Moment::Stage::second_pass, piece.way, Moment::last_part - piece.pieces_after}});
      cutter.cut(piece,
                 std::span(orders.waypoints)
                     .first(piece.waypoints_end)
                     .subspan(std::exchange(begin, piece.waypoints_end)),
                 pieces.back().cuts);
      for (const Lowering<T>& cut : pieces.back().cuts) lower(cut.cell, cut.after);
    }
    return pieces;
  }

  void add_to_log(std::vector<CutLog<T>>& pieces, CutLog<T>& log) {
    for (std::size_t i = 0; i < sectors_.size(); ++i) {
      const Moment moment(Moment::Stage::first_pass,
                          (block_.in_terrain.top + sectors_[i].top) / sector_side,
                          (block_.in_terrain.left + sectors_[i].left) / sector_side);
      log.push_back({moment, std::move(cuts_[i].all)});
      std::ranges::move(pieces[i], std::back_inserter(log));
    }
    std::ranges::sort(log, {}, [](const CutBatch<T>& batch) { return batch.moment.bits; });
  }

  Surface<T> surface_;
  const Options& options_;
  std::vector<CellShape> shapes_;
  CarvedPlace block_;
  Tiling sectors_;
  unsigned workers_;
  bool is_small_;
  unsigned effort_;
  std::vector<Cuts> cuts_;
};

}  // namespace spillpoint::terrain
