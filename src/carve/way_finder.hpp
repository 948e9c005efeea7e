// Dijkstra's search over the waypoints of all sketches, from an open patch to where it can drain.
// It takes O(n log n) time in the waypoints that it reaches. Dijkstra 1959.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "carve/cost_queue.hpp"
#include "carve/lookahead.hpp"
#include "carve/seams.hpp"
#include "support/threads.hpp"

namespace spillpoint::terrain {

/// The sketches as one graph, which the searches only read.
template <typename Height>
struct WayGraph {
  /// One sector's share of a patch that does not drain.
  struct Part {
    Height height;
    std::size_t patch;
    std::uint32_t sector;
    std::uint32_t index_in_sector;
    std::span<const typename Sketch<Height>::Source> sources;
  };

  [[nodiscard]] const auto& waypoint_at(const auto& stop) const {
    return sketches[stop.sector].waypoints[stop.waypoint];
  }

  bool has_diagonals;
  // These three are by sector.
  std::vector<Sketch<Height>> sketches;
  std::vector<std::vector<Gate>> gates = {};
  /// For each open patch of the sketch, the number of the whole patch. Ground that drains has 0.
  std::vector<std::vector<std::size_t>> patches = {};
  /// The parts of the patch at which each way begins, lowest patch first.
  std::vector<std::span<const Part>> starts = {};
};

/// Keeps a reference to the graph.
template <typename Height>
class WayFinder final : public WaySearcher {
 public:
  explicit WayFinder(const WayGraph<Height>& graph)
      : graph_(graph), labels_(graph.sketches.size()), flags_(graph.sketches.size()) {}

  void add_crossed(std::span<const Stop> stops) override {
    for (const Stop stop : stops) labels_of(stop.sector)[stop.waypoint].is_crossed = true;
  }

  std::optional<PlannedWay> find(std::size_t way, Reached& reached,
                                 const std::function<bool()>& is_wanted) override {
    begin(way, reached);
    for (const auto& part : graph_.starts[way]) {
      for (const auto& source : part.sources)
        reach({part.sector, source.waypoint, false}, source.cost, 0, no_waypoint);
    }
    for (std::uint64_t expansions = 0;;) {
      const Offer offer = queue_.pop();
      if (!offer.ends_at_outlet && offer.cost != label_at(offer).cost) continue;
      if (offer.ends_at_outlet || is_goal(offer)) {
        const Stop end = {offer.sector, offer.waypoint, false};
        return PlannedWay{trace(end, false), kind_of_end(end), expansions};
      }
      if (++expansions % 1024 == 0 && !is_wanted()) return std::nullopt;
      if (const Waypoint& point = graph_.waypoint_at(offer); std::isfinite(point.to_outlet))
        queue_.push({offer.cost + cost_to_outlet(offer), offer.sector, offer.waypoint, true});
      expand(offer);
    }
  }

  /// Gives every waypoint a parent that leads toward an outlet, with the costs of that way's level.
  void grow_tree(std::size_t way) {
    Reached reached;
    begin(way, reached);
    for (std::uint32_t sector = 0; sector < labels_.size(); ++sector) {
      for (Stop stop = {sector, 0, false}; const auto& point : graph_.sketches[sector].waypoints) {
        labels_of(sector);
        if (std::isfinite(point.to_outlet)) reach(stop, cost_to_outlet(stop), 0, no_waypoint);
        ++stop.waypoint;
      }
    }
    for (Heartbeat heartbeat; !queue_.empty(); heartbeat.step()) {
      if (const Offer offer = queue_.pop(); offer.cost == label_at(offer).cost) expand(offer);
    }
  }

  PlannedWay follow_tree(std::size_t way) {
    const auto& part = graph_.starts[way].front();
    level_ = part.height;
    patch_ = part.patch;
    std::vector<Stop> stops = trace({part.sector, part.sources[0].waypoint, false}, true);
    std::ranges::reverse(stops);
    for (std::size_t i = 0; i < stops.size(); ++i)
      stops[i].is_past_gate = i + 1 < stops.size() && stops[i + 1].is_past_gate;
    const PlannedWay::End end = kind_of_end(stops.front());
    return {std::move(stops), end};
  }

 private:
  using Waypoint = typename Sketch<Height>::Waypoint;
  static constexpr std::size_t most_edges = 9 * ParcelBatch::most_waypoints;

  /// The cost and the parent hold only if this search has reached the waypoint. A source has no
  /// parent.
  struct Label {
    float cost;
    std::uint32_t parent_sector;
    std::uint16_t parent;
    bool is_past_gate;
    bool has_gates : 1;
    bool is_crossed : 1;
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

  void begin(std::size_t way, Reached& reached) {
    level_ = graph_.starts[way].front().height;
    patch_ = graph_.starts[way].front().patch;
    reached_ = &reached;
    queue_.clear();
  }

  /// A sector gets its labels when they are first needed.
  std::vector<Label>& labels_of(std::uint32_t sector) {
    std::vector<Label>& labels = labels_[sector];
    if (!labels.empty()) return labels;
    labels.resize(graph_.sketches[sector].waypoints.size());
    for (const Gate& gate : graph_.gates[sector]) labels[gate.from].has_gates = true;
    return labels;
  }
  Label& label_at(const auto& stop) { return labels_[stop.sector][stop.waypoint]; }

  bool is_goal(const auto& stop) {
    const Waypoint& point = graph_.waypoint_at(stop);
    if (label_at(stop).is_crossed || point.height < level_) return true;
    return point.height == level_ && graph_.patches[stop.sector][point.patch] < patch_;
  }

  PlannedWay::End kind_of_end(Stop end) {
    using enum PlannedWay::End;
    if (!is_goal(end)) return outlet;
    const bool is_lower = graph_.waypoint_at(end).height < level_;
    return is_lower || label_at(end).is_crossed ? lower_ground_or_way : equal_ground;
  }

  /// What the sketch's costs leave out for each cell: the parcel's lowest height above the level.
  [[nodiscard]] float surcharge(const Waypoint& point, const Label& label) const {
    const auto above = static_cast<float>(rise(level_, point.height)) - point.above_lowest;
    // A mask spares the search a branch that cannot be predicted.
    const bool is_due = (point.height > level_) & (above > 0) & !label.is_crossed;
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(above) &
                                -static_cast<std::uint32_t>(is_due));
  }

  float cost_to_outlet(const auto& stop) {
    const Waypoint& point = graph_.waypoint_at(stop);
    return point.to_outlet + parcel_side / 2.0F * surcharge(point, label_at(stop));
  }

  /// The fewest steps between two cells, the second of which is `down` and `right` of the first.
  [[nodiscard]] float count_steps(int down, int right) const {
    return static_cast<float>(graph_.has_diagonals ? std::max(std::abs(down), std::abs(right))
                                                   : std::abs(down) + std::abs(right));
  }
  [[nodiscard]] float count_steps(Spot from, Spot to) const {
    return count_steps(to.row - from.row, to.column - from.column);
  }

  void relabel(Stop stop, float cost, std::uint32_t parent_sector, std::uint16_t parent) {
    Label& label = label_at(stop);
    label = {cost, parent_sector, parent, stop.is_past_gate, label.has_gates, label.is_crossed};
    queue_.push({cost, stop.sector, stop.waypoint, false});
    // A large search has its front all over the terrain, so the last few edges of a waypoint are
    // fetched long before its turn.
    const std::uint32_t end = graph_.waypoint_at(stop).edges_end;
    const auto* const edges = graph_.sketches[stop.sector].edges.data();
    for (const std::uint32_t back : {1U, 9U})
      __builtin_prefetch(edges + (end - std::min(end, back)), 0, 2);
  }

  void reach(Stop stop, float cost, std::uint32_t parent_sector, std::uint16_t parent) {
    std::vector<bool>& is_reached = (*reached_)[stop.sector];
    if (is_reached.empty()) is_reached.resize(labels_of(stop.sector).size());
    flags_[stop.sector] = is_reached.begin();
    if (is_reached[stop.waypoint] && !(cost < label_at(stop).cost)) return;
    is_reached[stop.waypoint] = true;
    relabel(stop, cost, parent_sector, parent);
  }

  void expand(const Offer& from) {
    const Sketch<Height>& sketch = graph_.sketches[from.sector];
    const Waypoint& point = sketch.waypoints[from.waypoint];
    const Label* const labels = labels_[from.sector].data();
    const auto is_reached = flags_[from.sector];
    const float own = surcharge(point, labels[from.waypoint]);
    const std::size_t first = from.waypoint == 0 ? 0 : (&point - 1)->edges_end;
    // Which edges improve a label cannot be predicted, so they are sorted out without a branch.
    std::array<Better, most_edges> better;
    std::size_t count = 0;
    for (const auto [to, rough] : std::span(sketch.edges).first(point.edges_end).subspan(first)) {
      const Waypoint& next = sketch.waypoints[to];
      const float extra =
          count_steps(point.spot, next.spot) * (own + surcharge(next, labels[to])) / 2;
      const float cost = from.cost + (rough + extra);
      better[count] = {to, cost};
      count += !is_reached[to] | (cost < labels[to].cost);
    }
    for (const auto [to, cost] : std::span(better).first(count)) {
      is_reached[to] = true;
      relabel({from.sector, to, false}, cost, from.sector, from.waypoint);
    }
    if (!labels[from.waypoint].has_gates) return;
    const std::vector<Gate>& gates = graph_.gates[from.sector];
    for (auto gate = std::ranges::lower_bound(gates, from.waypoint, {}, &Gate::from);
         gate != gates.end() && gate->from == from.waypoint; ++gate) {
      const Stop stop = {gate->sector, gate->to, true};
      const Waypoint& next = graph_.waypoint_at(stop);
      const float beyond = surcharge(next, labels_of(stop.sector)[stop.waypoint]);
      const float extra = (count_steps(point.spot, gate->exit.spot()) + 0.5F) * own +
                          (count_steps(gate->entry, next.spot) + 0.5F) * beyond;
      reach(stop, from.cost + (gate->cost + extra), from.sector, from.waypoint);
    }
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

  const WayGraph<Height>& graph_;
  std::vector<std::vector<Label>> labels_;  // By sector.
  CostQueue<Offer> queue_;
  // These belong to the search that is under way.
  Reached* reached_ = nullptr;
  std::vector<std::vector<bool>::iterator> flags_;  // By sector; it spares a hash lookup.
  Height level_ = 0;
  std::size_t patch_ = 0;
};

}  // namespace spillpoint::terrain
