// Patches are taken lowest first, each by Dijkstra's search over the waypoints.
//
// Why the result drains: it is enough that every cell has a level path to a lower cell or to an
// outlet. No other cut can spoil such a path, since a cut on it is itself a lower cell. The first
// pass leaves every cell with one, or in an open patch. Each way here ends at an outlet, at lower
// ground, or at equal ground that drains or whose way was planned earlier, so no cycle can form.
// The costs only decide how much is cut.
#include "carve/plan.hpp"

#include "carve/seams.hpp"
#include "support/union_find.hpp"

namespace spillpoint::terrain {
namespace {

template <typename Height>
class Planner {
 public:
  Planner(std::vector<Sketch<Height>> sketches, Extent terrain, const Options& options)
      : grid_(terrain, options.wrap),
        has_diagonals_(options.has_diagonals()),
        sketches_(std::move(sketches)),
        patches_before_(count_patches()),
        patches_(patches_before_.back() + 1),
        sectors_(grid_.size()),
        orders_(grid_.size()) {
    const unsigned workers = worker_count(options.threads, grid_.size());
    run_jobs(workers, grid_.size(), [&](unsigned, std::size_t i) {
      sectors_[i].seams =
          find_seams<Height>(i, grid_, sketches_, patches_before_, options.connectivity);
    });
    for (std::size_t i = 0; i < grid_.size(); ++i) {
      for (const auto& [one, other] : sectors_[i].seams.unions) patches_.unite(one, other);
      const Window sector = grid_[i];
      for (const auto [height, row, column] : sketches_[i].halo_cuts) {
        const auto [owner, spot] = grid_.locate(sector, row, column).value();
        orders_[owner].halo_cuts.push_back({height, spot});
      }
      release(sectors_[i].seams.unions);
      release(sketches_[i].halo_cuts);
      release(sketches_[i].rim);
    }
    run_jobs(workers, grid_.size(), [&](unsigned, std::size_t i) {
      sectors_[i].labels.resize(sketches_[i].waypoints.size());
      for (const Gate& gate : sectors_[i].seams.gates)
        sectors_[i].labels[gate.from].has_gates = true;
    });
  }

  std::vector<Orders<Height>> run(unsigned effort) {
    for (const Sketch<Height>& sketch : sketches_) budget_ += effort * sketch.waypoints.size();
    const std::vector<Part> parts = list_undrained_parts();
    for (auto first = parts.begin(), end = first; first != parts.end(); first = end, ++ways_) {
      end = std::find_if(first, parts.end(),
                         [&](const Part& part) { return part.patch != first->patch; });
      level_ = first->height;
      patch_ = first->patch;
      order_pieces({first, end}, budget_ > 0 ? find_way({first, end}) : follow_tree(*first));
    }
    return std::move(orders_);
  }

 private:
  using Waypoint = typename Sketch<Height>::Waypoint;
  using Source = typename Sketch<Height>::Source;
  static constexpr std::size_t most_edges = 9 * ParcelBatch::most_waypoints;
  static constexpr std::uint32_t on_a_way = UINT32_MAX;  // In place of a waypoint's patch.

  /// A waypoint, and whether the step to it goes through a gate.
  struct Stop {
    std::uint32_t sector;
    std::uint16_t waypoint;
    bool is_past_gate;
  };
  /// What the search knows of a waypoint. A source is its own parent.
  struct Label {
    float cost;
    std::uint32_t search = 0;
    std::uint32_t parent_sector;
    std::uint16_t parent;
    bool is_past_gate;
    bool has_gates;
  };
  struct Sector {
    SectorSeams seams;
    std::vector<Label> labels;
  };
  struct Offer {
    float cost;
    std::uint32_t sector;
    std::uint16_t waypoint;
    bool ends_at_outlet;
  };
  struct Better {
    std::uint16_t waypoint;
    float cost;
  };
  /// One sector's share of a patch.
  struct Part {
    Height height;
    std::size_t patch;
    std::uint32_t sector;
    std::span<const Source> sources;
  };

  [[nodiscard]] std::vector<std::size_t> count_patches() const {
    std::vector<std::size_t> before = {0};
    for (const Sketch<Height>& sketch : sketches_)
      before.push_back(before.back() + sketch.patches.size());
    return before;
  }

  std::vector<Part> list_undrained_parts() {
    std::vector<Part> parts;
    for (std::uint32_t sector = 0; sector < grid_.size(); ++sector) {
      const Source* const sources = sketches_[sector].sources.data();
      std::size_t number = patches_before_[sector];
      for (std::size_t begin = 0; const auto [height, end] : sketches_[sector].patches) {
        if (const std::size_t patch = patches_.first_of(++number); patch != 0)
          parts.push_back({height, patch, sector, {sources + begin, sources + end}});
        begin = end;
      }
    }
    std::ranges::stable_sort(parts, {},
                             [](const Part& part) { return std::pair(part.height, part.patch); });
    return parts;
  }

  Waypoint& waypoint_at(const auto& stop) {
    return sketches_[stop.sector].waypoints[stop.waypoint];
  }
  Label& label_at(const auto& stop) { return sectors_[stop.sector].labels[stop.waypoint]; }

  bool is_goal(const auto& stop) {
    const Waypoint& point = waypoint_at(stop);
    if (point.height != level_) return point.height < level_;
    return point.patch == 0 || point.patch == on_a_way ||
           patches_.first_of(patches_before_[stop.sector] + point.patch) < patch_;
  }

  /// What the sketch's costs leave out for each cell: the parcel's lowest height above the level.
  [[nodiscard]] float surcharge(const Waypoint& point) const {
    const auto above = static_cast<float>(rise(level_, point.height)) - point.above_lowest;
    // A mask spares the search a branch that cannot be predicted.
    const std::uint32_t keep = -static_cast<std::uint32_t>((point.height > level_) & (above > 0));
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(above) & keep);
  }

  /// The fewest steps between two cells, the second of which is `down` and `right` of the first.
  [[nodiscard]] float count_steps(int down, int right) const {
    return static_cast<float>(has_diagonals_ ? std::max(std::abs(down), std::abs(right))
                                             : std::abs(down) + std::abs(right));
  }
  [[nodiscard]] float count_steps(Spot from, Spot to) const {
    return count_steps(to.row - from.row, to.column - from.column);
  }

  void relabel(Stop stop, float cost, std::uint32_t parent_sector, std::uint16_t parent) {
    Label& label = label_at(stop);
    label = {cost, searches_, parent_sector, parent, stop.is_past_gate, label.has_gates};
    queue_.push({cost, stop.sector, stop.waypoint, false});
    // A large search has its front all over the terrain, so the last few edges of a waypoint are
    // fetched long before its turn.
    const std::uint32_t end = waypoint_at(stop).edges_end;
    for (const std::uint32_t back : {1U, 9U})
      __builtin_prefetch(sketches_[stop.sector].edges.data() + (end - std::min(end, back)), 0, 2);
  }

  void reach(Stop stop, float cost, std::uint32_t parent_sector, std::uint16_t parent) {
    if (label_at(stop).search != searches_ || cost < label_at(stop).cost)
      relabel(stop, cost, parent_sector, parent);
  }

  void expand(const Offer& from) {
    const Sketch<Height>& sketch = sketches_[from.sector];
    const Waypoint& point = sketch.waypoints[from.waypoint];
    const float own = surcharge(point);
    const std::size_t first = from.waypoint == 0 ? 0 : (&point - 1)->edges_end;
    // Which edges improve a label cannot be predicted, so they are sorted out without a branch.
    const Label* const labels = sectors_[from.sector].labels.data();
    std::array<Better, most_edges> better;
    std::size_t count = 0;
    for (const auto [to, rough] : std::span(sketch.edges).first(point.edges_end).subspan(first)) {
      const Waypoint& next = sketch.waypoints[to];
      const float extra = count_steps(point.spot, next.spot) * (own + surcharge(next)) / 2;
      const float cost = from.cost + (rough + extra);
      better[count] = {to, cost};
      count += (labels[to].search != searches_) | (cost < labels[to].cost);
    }
    for (const auto [to, cost] : std::span(better).first(count)) {
      relabel({from.sector, to, false}, cost, from.sector, from.waypoint);
    }
    if (!label_at(from).has_gates) return;
    const std::vector<Gate>& gates = sectors_[from.sector].seams.gates;
    for (auto gate = std::ranges::lower_bound(gates, from.waypoint, {}, &Gate::from);
         gate != gates.end() && gate->from == from.waypoint; ++gate) {
      const Stop stop = {gate->sector, gate->to, true};
      const Waypoint& next = waypoint_at(stop);
      const float extra = (count_steps(point.spot, gate->exit) + 0.5F) * own +
                          (count_steps(gate->entry, next.spot) + 0.5F) * surcharge(next);
      reach(stop, from.cost + (gate->cost + extra), from.sector, from.waypoint);
    }
  }

  [[nodiscard]] float cost_to_outlet(const Waypoint& point) const {
    return point.to_outlet + parcel_side / 2.0F * surcharge(point);
  }

  /// Lists the waypoints from `stop` along their parents, up to a source or the first goal. Each
  /// stop tells whether there is a gate between it and the next.
  std::vector<Stop> trace(Stop stop, bool ends_at_goal) {
    std::vector<Stop> way;
    for (;;) {
      const Label& label = label_at(stop);
      way.push_back({stop.sector, stop.waypoint, label.is_past_gate});
      if (label.parent == no_waypoint || (ends_at_goal && is_goal(stop))) return way;
      stop = {label.parent_sector, label.parent, false};
    }
  }

  /// Returns the way from its end backward.
  std::vector<Stop> find_way(std::span<const Part> parts) {
    ++searches_;
    queue_.clear();
    for (const Part& part : parts) {
      for (const Source& source : part.sources)
        reach({part.sector, source.waypoint, false}, source.cost, 0, no_waypoint);
    }
    for (;; heartbeat_.step()) {
      const Offer offer = queue_.pop();
      if (!offer.ends_at_outlet && offer.cost != label_at(offer).cost) continue;
      if (offer.ends_at_outlet || is_goal(offer))
        return trace({offer.sector, offer.waypoint, false}, false);
      budget_ -= budget_ > 0;
      if (const Waypoint& point = waypoint_at(offer); std::isfinite(point.to_outlet))
        queue_.push({offer.cost + cost_to_outlet(point), offer.sector, offer.waypoint, true});
      expand(offer);
    }
  }

  /// Gives every waypoint a parent that leads toward an outlet.
  void grow_tree() {
    ++searches_;
    queue_.clear();
    for (std::uint32_t sector = 0; sector < grid_.size(); ++sector) {
      for (std::uint16_t i = 0; const Waypoint& point : sketches_[sector].waypoints) {
        if (std::isfinite(point.to_outlet))
          reach({sector, i, false}, cost_to_outlet(point), 0, no_waypoint);
        ++i;
      }
    }
    for (; !queue_.empty(); heartbeat_.step()) {
      if (const Offer offer = queue_.pop(); offer.cost == label_at(offer).cost) expand(offer);
    }
  }

  std::vector<Stop> follow_tree(const Part& part) {
    if (!std::exchange(has_tree_, true)) grow_tree();
    std::vector<Stop> way = trace({part.sector, part.sources[0].waypoint, false}, true);
    std::ranges::reverse(way);
    for (std::size_t i = 0; i < way.size(); ++i)
      way[i].is_past_gate = i + 1 < way.size() && way[i + 1].is_past_gate;
    return way;
  }

  [[nodiscard]] const Gate& gate_between(Stop from, Stop to) const {
    const std::vector<Gate>& gates = sectors_[from.sector].seams.gates;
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

  /// `way` runs from its end backward. Its waypoints become goals for all later ways.
  void order_pieces(std::span<const Part> parts, const std::vector<Stop>& way) {
    const Waypoint& end = waypoint_at(way.front());
    const bool ends_at_goal = is_goal(way.front());
    typename Orders<Height>::Piece piece = {};
    piece.level = level_;
    piece.way = ways_;
    // A sector cannot tell by itself whether equal ground drains, unless it has cut that ground.
    piece.has_target = ends_at_goal && end.height == level_ && end.patch != on_a_way;
    piece.target = end.spot;
    for (std::size_t i = 0; i < way.size(); ++i) {
      Orders<Height>& orders = orders_[way[i].sector];
      Waypoint& point = waypoint_at(way[i]);
      orders.waypoints.push_back(point.spot);
      if (i > 0 || !ends_at_goal)
        point = {level_, point.spot, on_a_way, point.edges_end, 0, point.to_outlet};
      if (i + 1 < way.size() && !way[i].is_past_gate) continue;

      const Gate* const gate = i + 1 < way.size() ? &gate_between(way[i + 1], way[i]) : nullptr;
      piece.first = gate != nullptr ? gate->entry : source_at(parts, way[i]);
      piece.direction = gate != nullptr ? gate->direction : 0;
      piece.waypoints_end = orders.waypoints.size();
      orders.pieces.push_back(piece);
      ++piece.pieces_after;
      piece.has_target = true;
      if (gate != nullptr) piece.target = gate->exit;
    }
  }

  SectorGrid grid_;
  bool has_diagonals_;
  std::vector<Sketch<Height>> sketches_;
  std::vector<std::size_t> patches_before_;  // By sector.
  UnionFind patches_;                        // Number 0 stands for the ground that drains.
  std::vector<Sector> sectors_;
  std::vector<Orders<Height>> orders_;

  std::uint64_t budget_ = 0;
  std::uint64_t ways_ = 0;
  std::uint32_t searches_ = 0;
  bool has_tree_ = false;
  CostQueue<Offer> queue_;
  Heartbeat heartbeat_;
  // The patch whose way is being planned.
  Height level_ = 0;
  std::size_t patch_ = 0;
};

}  // namespace

template <typename Height>
std::vector<Orders<Height>> plan_ways(std::vector<Sketch<Height>> sketches, Extent terrain,
                                      const Options& options, unsigned effort) {
  return Planner<Height>(std::move(sketches), terrain, options).run(effort);
}

template std::vector<Orders<float>> plan_ways(std::vector<Sketch<float>>, Extent, const Options&,
                                              unsigned);
template std::vector<Orders<double>> plan_ways(std::vector<Sketch<double>>, Extent, const Options&,
                                               unsigned);
template std::vector<Orders<std::int64_t>> plan_ways(std::vector<Sketch<std::int64_t>>, Extent,
                                                     const Options&, unsigned);

}  // namespace spillpoint::terrain
