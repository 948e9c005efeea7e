// Patches are taken lowest first, each by a search over the waypoints (way_finder.hpp).
//
// Why the result drains: it is enough that every cell has a level path to a lower cell or to an
// outlet. No other cut can spoil such a path, since a cut on it is itself a lower cell. The first
// pass leaves every cell with one, or in an open patch. Each way here ends at an outlet, at lower
// ground, or at equal ground that drains or whose way was planned earlier, so no cycle can form.
// The costs only decide how much is cut.
#include "carve/plan.hpp"

#include "carve/way_finder.hpp"
#include "support/union_find.hpp"

namespace spillpoint::terrain {
namespace {

template <typename Height>
class Planner {
 public:
  Planner(std::vector<Sketch<Height>> sketches, Extent terrain, const Options& options)
      : threads_(options.threads),
        grid_(terrain, options.wrap),
        graph_{options.has_diagonals(), std::move(sketches)} {
    plan_.orders.resize(grid_.size());
    join_sketches(options);
    list_starts();
  }

  Plan<Height> run(unsigned effort, unsigned searchers, const std::function<void()>& meanwhile) {
    std::uint64_t budget = 0;
    for (const Sketch<Height>& sketch : graph_.sketches) budget += effort * sketch.waypoints.size();
    const std::size_t ways = graph_.starts.size();
    Lookahead lookahead(budget > 0 ? ways : 0, [&](std::size_t number, const PlannedWay& way) {
      order_pieces(number, way);
      budget -= std::min(budget, way.expansions);
      return budget > 0;
    });
    const bool has_other_job = meanwhile && ways > 0;
    const std::size_t jobs = worker_count(searchers, std::min(ways, grid_.size())) + has_other_job;
    run_jobs(worker_count(threads_, std::min(jobs, grid_.size())), jobs,
             [&](unsigned, std::size_t job) {
               if (has_other_job && job == 0) return meanwhile();
               WayFinder<Height> finder(graph_);
               lookahead.work(finder);
             });
    if (lookahead.accepted() == ways) return std::move(plan_);

    WayFinder<Height> finder(graph_);
    finder.add_crossed(lookahead.crossed());
    finder.grow_tree(lookahead.accepted());
    for (std::size_t number = lookahead.accepted(); number < ways; ++number) {
      const PlannedWay way = finder.follow_tree(number);
      order_pieces(number, way);
      finder.add_crossed(way.crossed());
    }
    return std::move(plan_);
  }

 private:
  using Source = typename Sketch<Height>::Source;
  using Part = typename WayGraph<Height>::Part;

  /// Finds the gates, unites the patches, and hands each cut in a halo to the sector that owns it.
  void join_sketches(const Options& options) {
    std::vector<Sketch<Height>>& sketches = graph_.sketches;
    std::vector<std::size_t> patches_before = {0};
    for (const Sketch<Height>& sketch : sketches)
      patches_before.push_back(patches_before.back() + sketch.patches.size());
    std::vector<SectorSeams> seams(grid_.size());
    run_jobs(worker_count(options.threads, seams.size()), seams.size(), [&](unsigned, auto i) {
      seams[i] = find_seams<Height>(i, grid_, sketches, patches_before, options.connectivity);
    });
    UnionFind patches(patches_before.back() + 1);  // Number 0 stands for the ground that drains.
    for (std::size_t i = 0; i < grid_.size(); ++i) {
      for (const auto& [one, other] : seams[i].unions) patches.unite(one, other);
      const Window sector = grid_[i];
      for (const auto [height, row, column] : sketches[i].halo_cuts) {
        const auto [owner, spot] = grid_.locate(sector, row, column).value();
        plan_.orders[owner].halo_cuts.push_back({height, spot});
      }
      graph_.gates.push_back(std::move(seams[i].gates));
      release(seams[i].unions);
      release(sketches[i].halo_cuts);
      release(sketches[i].rim);
    }
    for (std::size_t i = 0; i < grid_.size(); ++i) {
      auto& whole = graph_.patches.emplace_back(sketches[i].patches.size() + 1);
      for (std::size_t own = 1; own < whole.size(); ++own)
        whole[own] = patches.first_of(patches_before[i] + own);
    }
  }

  void list_starts() {
    for (std::uint32_t sector = 0; sector < grid_.size(); ++sector) {
      const Source* const sources = graph_.sketches[sector].sources.data();
      std::uint32_t own = 0;
      for (std::size_t begin = 0; const auto [height, end] : graph_.sketches[sector].patches) {
        if (const std::size_t patch = graph_.patches[sector][own + 1]; patch != 0)
          parts_.push_back({height, patch, sector, own, {sources + begin, sources + end}});
        begin = end;
        ++own;
      }
    }
    std::ranges::stable_sort(parts_, {},
                             [](const Part& part) { return std::pair(part.height, part.patch); });
    for (auto first = parts_.begin(), end = first; first != parts_.end(); first = end) {
      end = std::find_if(first, parts_.end(),
                         [&](const Part& part) { return part.patch != first->patch; });
      graph_.starts.emplace_back(first, end);
    }
  }

  [[nodiscard]] const Gate& gate_between(Stop from, Stop to) const {
    const std::vector<Gate>& gates = graph_.gates[from.sector];
    return *std::find_if(
        std::ranges::lower_bound(gates, from.waypoint, {}, &Gate::from), gates.end(),
        [&](const Gate& gate) { return gate.sector == to.sector && gate.to == to.waypoint; });
  }

  [[nodiscard]] static Spot source_at(std::span<const Part> parts, Stop stop) {
    std::optional<Source> cheapest;
    for (const Part& part : parts) {
      if (part.sector != stop.sector) continue;
      for (const Source& source : part.sources) {
        if (source.waypoint == stop.waypoint && (!cheapest || source.cost < cheapest->cost))
          cheapest = source;
      }
    }
    return cheapest.value().spot;
  }

  void order_pieces(std::size_t number, const PlannedWay& planned) {
    const std::span<const Part> parts = graph_.starts[number];
    const std::vector<Stop>& way = planned.stops;
    using Piece = typename RouteOrders<Height>::Piece;
    Piece piece = {};
    piece.level = parts.front().height;
    // A sector cannot tell by itself whether equal ground drains, unless a piece crosses it.
    if (planned.end == PlannedWay::End::equal_ground) piece.kind = Piece::Target::equal_ground;
    piece.target = {graph_.waypoint_at(way.front()).spot, 0};
    for (std::size_t i = 0; i < way.size(); ++i) {
      RouteOrders<Height>& orders = plan_.orders[way[i].sector].routes;
      orders.waypoints.push_back(graph_.waypoint_at(way[i]).spot);
      if (i + 1 < way.size() && !way[i].is_past_gate) continue;

      const Gate* const gate = i + 1 < way.size() ? &gate_between(way[i + 1], way[i]) : nullptr;
      piece.first = gate != nullptr ? gate->entry : source_at(parts, way[i]);
      piece.waypoints_end = orders.waypoints.size();
      orders.pieces.push_back(piece);
      piece.kind = Piece::Target::gate;
      if (gate != nullptr) piece.target = gate->exit;
    }
    plan_.ways.push_back({piece.level,
                          {way.back().sector, piece.first},
                          {parts.front().sector, {}},
                          parts.front().index_in_sector});
  }

  unsigned threads_;
  SectorGrid grid_;
  WayGraph<Height> graph_;
  std::vector<Part> parts_;
  Plan<Height> plan_;
};

}  // namespace

template <typename Height>
Plan<Height> plan_ways(std::vector<Sketch<Height>> sketches, Extent terrain, const Options& options,
                       unsigned effort, unsigned searchers,
                       const std::function<void()>& meanwhile) {
  return Planner<Height>(std::move(sketches), terrain, options)
      .run(effort, worker_count(options.threads, searchers), meanwhile);
}

#define INSTANTIATE(Height)                                                                      \
  template Plan<Height> plan_ways(std::vector<Sketch<Height>>, Extent, const Options&, unsigned, \
                                  unsigned, const std::function<void()>&);
SPILLPOINT_EACH_PLAN_HEIGHT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spillpoint::terrain
