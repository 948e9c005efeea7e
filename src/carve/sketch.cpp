#include "carve/sketch.hpp"

#include <limits>

#include "carve/toll.hpp"

namespace spillpoint::terrain {

/// Takes the batch that begins at this cell of the sector.
template <typename T>
void Sketcher::add_waypoints(GridView<const T> heights, std::size_t top, std::size_t left,
                             Sketch<PlanHeight<T>>& sketch) {
  const ParcelBatch& batch = batches_[batch_at(top, left)];
  for (std::size_t lane = 0; lane < ParcelBatch::lanes; ++lane, left += parcel_side) {
    const auto first = static_cast<std::uint16_t>(sketch.waypoints.size());
    first_waypoints_[parcel_at(top, left)] = batch.counts[lane] == 0 ? no_waypoint : first;
    for (std::size_t i = 0; i < batch.counts[lane]; ++i) {
      const auto [place, parent, cost] = batch.waypoints[lane][i];
      const Spot spot =
          spot_at(top + place / ParcelBatch::pitch - 1, left + place % ParcelBatch::pitch - 1);
      sketch.waypoints.push_back({static_cast<PlanHeight<T>>(heights(spot.row, spot.column)), spot,
                                  0, 0, tolls_[place][lane], impassable});
      later_neighbours_[first + i].clear();
      if (i > 0) connect(first + parent, first + i, cost);
    }
  }
}

/// Keeps the cheapest edge between two waypoints.
void Sketcher::connect(std::uint16_t one, std::uint16_t other, float cost) {
  if (one == no_waypoint || other == no_waypoint) return;
  if (other < one) std::swap(one, other);
  const auto known = std::ranges::find(later_neighbours_[one], other, &Access::waypoint);
  if (known == later_neighbours_[one].end()) return later_neighbours_[one].push_back({other, cost});
  known->cost = std::min(known->cost, cost);
}

Sketcher::ParcelSide Sketcher::side_from(std::size_t row, std::size_t column,
                                         std::size_t step) const {
  const ParcelBatch& batch = batches_[batch_at(row, column)];
  const std::size_t lane = column / parcel_side % ParcelBatch::lanes;
  const std::uint16_t first = first_waypoints_[parcel_at(row, column)];
  std::size_t place = ParcelBatch::place_of(row % parcel_side, column % parcel_side);
  ParcelSide side;
  side.has_one_owner = true;
  for (std::size_t i = 0; i < parcel_side; ++i, place += step) {
    side.cells[i] = {static_cast<std::uint16_t>(first + batch.owners[place][lane]),
                     batch.costs[place][lane]};
    side.has_one_owner &= side.cells[i].waypoint == side.cells[0].waypoint;
  }
  return side;
}

/// Offers a way through every two cells that touch. Those beyond the sector's edge are impassable.
void Sketcher::connect_sides(const ParcelSide& one, const ParcelSide& other, bool has_diagonals) {
  const auto each_pair = [&](auto offer) {
    offer(one.cells[0], other.cells[0]);
    for (std::size_t i = 1; i < parcel_side; ++i) {
      if (has_diagonals) {
        offer(one.cells[i - 1], other.cells[i]);
        offer(one.cells[i], other.cells[i - 1]);
      }
      offer(one.cells[i], other.cells[i]);
    }
  };
  if (one.has_one_owner && other.has_one_owner) {
    float least = impassable;
    each_pair([&](Access here, Access there) { least = std::min(least, here.cost + there.cost); });
    return connect(one.cells[0].waypoint, other.cells[0].waypoint, least);
  }
  // Along a side, the touching cells mostly belong to the same two waypoints as those before them.
  // Only the cheapest pair of such a run is offered as an edge.
  std::array<Access, 2> owners = {one.cells[0], other.cells[0]};
  float least = impassable;
  const auto connect_owners = [&] {
    if (least < impassable) connect(owners[0].waypoint, owners[1].waypoint, least);
  };
  each_pair([&](Access here, Access there) {
    if (here.waypoint != owners[0].waypoint || there.waypoint != owners[1].waypoint) {
      connect_owners();
      owners = {here, there};
      least = impassable;
    }
    least = std::min(least, here.cost + there.cost);
  });
  connect_owners();
}

void Sketcher::connect_parcels(Extent size, bool has_diagonals) {
  const auto connect_corners = [&](Access one, Access other) {
    connect(one.waypoint, other.waypoint, one.cost + other.cost);
  };
  for (std::size_t row = 0; row < size.rows; row += parcel_side) {
    for (std::size_t column = 0; column < size.columns; column += parcel_side) {
      if (row > 0)
        connect_sides(side_from(row - 1, column, 1), side_from(row, column, 1), has_diagonals);
      if (column > 0)
        connect_sides(side_from(row, column - 1, ParcelBatch::pitch),
                      side_from(row, column, ParcelBatch::pitch), has_diagonals);
      if (row == 0 || column == 0 || !has_diagonals) continue;
      connect_corners(access(row - 1, column - 1), access(row, column));
      connect_corners(access(row - 1, column), access(row, column - 1));
    }
  }
}

/// Lists each edge at both of its waypoints.
template <typename Height>
void Sketcher::add_edges(Sketch<Height>& sketch) const {
  auto& points = sketch.waypoints;
  for (std::size_t i = 0; i < points.size(); ++i) {
    points[i].edges_end += later_neighbours_[i].size();
    for (const Access next : later_neighbours_[i]) ++points[next.waypoint].edges_end;
  }
  std::uint32_t count = 0;
  for (auto& point : points) count += std::exchange(point.edges_end, count);
  sketch.edges.resize(count);
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (const auto [to, cost] : later_neighbours_[i]) {
      sketch.edges[points[i].edges_end++] = {to, cost};
      sketch.edges[points[to].edges_end++] = {static_cast<std::uint16_t>(i), cost};
    }
  }
}

template <typename T>
void Sketcher::add_patches(SectorCopy<T>& sector, GridView<T> uncut, std::vector<Spot>& pits,
                           Sketch<PlanHeight<T>>& sketch) const {
  const Window inside = sector.inside();
  constexpr std::size_t stride = SectorCopy<T>::stride;
  // By waypoint, the end of the sources up to its latest one.
  std::vector<std::size_t> latest(sketch.waypoints.size());
  sector.each_open_patch([&](std::span<const Cell> cells) {
    const std::size_t number = sketch.patches.size() + 1;
    const std::size_t earlier = sketch.sources.size();
    const T height = sector.surface().z[cells[0]];
    for (const Cell cell : cells) {
      const std::size_t row = cell / stride - inside.top;
      const std::size_t column = cell % stride - inside.left;
      if (row >= inside.rows || column >= inside.columns) continue;
      const Spot spot = spot_at(row, column);
      if (pits.size() < number) pits.push_back(spot);
      if (uncut(pits.back().row, pits.back().column) != height) pits.back() = spot;
      const auto [waypoint, cost] = access(row, column);
      if (latest[waypoint] <= earlier) {
        sketch.sources.push_back({spot, waypoint, cost});
        latest[waypoint] = sketch.sources.size();
      } else if (auto& source = sketch.sources[latest[waypoint] - 1]; cost < source.cost) {
        source = {spot, waypoint, cost};
      }
      if (sketch.waypoints[waypoint].spot == spot) sketch.waypoints[waypoint].patch = number;
      if (is_on_rim(inside.extent(), row, column))
        sketch.rim[rim_index(inside.extent(), row, column)].patch = number;
    }
    sketch.patches.push_back({static_cast<PlanHeight<T>>(height), sketch.sources.size()});
  });
}

template <typename T>
Sketch<PlanHeight<T>> Sketcher::sketch(SectorCopy<T>& sector, GridView<T> uncut,
                                       std::vector<Spot>& pits, Target target) {
  const GridView<const T> heights = crop(sector.surface().heights(), sector.inside());
  const Mask marks = crop(sector.surface().grid, sector.inside());
  const Extent size = sector.inside().extent();
  const bool has_diagonals = sector.surface().directions == 8;
  batches_.resize(std::max(batches_.size(), batch_at(size.rows - 1, size.columns - 1) + 1));
  const std::size_t parcels = Tiling(size, {parcel_side, parcel_side}).size();
  later_neighbours_.resize(
      std::max(later_neighbours_.size(), parcels * ParcelBatch::most_waypoints));
  for (auto& place : tolls_) place.fill(impassable);

  Sketch<PlanHeight<T>> sketch;
  const Tiling batches(size, {parcel_side, ParcelBatch::columns});
  for (std::size_t i = 0; i < batches.size(); ++i) {
    const Window batch = batches[i];
    choose_waypoints(target, crop(heights, batch), crop(marks, batch), has_diagonals, tolls_,
                     batches_[batch_at(batch.top, batch.left)]);
    add_waypoints(heights, batch.top, batch.left, sketch);
  }
  connect_parcels(size, has_diagonals);
  add_edges(sketch);
  sketch.waypoints.shrink_to_fit();

  std::array<std::uint8_t, sector_side> is_outlet;
  for (std::size_t row = 0; row < size.rows; ++row) {
    const std::uint8_t* const marked = &marks(row, 0);
    for (std::size_t i = 0; i < size.columns; ++i)
      is_outlet[i] = (marked[i] & (mark::outlet | mark::missing)) == mark::outlet;
    each_flag(std::span(is_outlet).first(size.columns), [&](std::size_t column) {
      const auto [waypoint, cost] = access(row, column);
      RoughCost& known = sketch.waypoints[waypoint].to_outlet;
      known = std::min<float>(known, cost);
    });
  }
  sketch.rim.reserve(2 * (size.rows + size.columns));
  each_rim_cell(size, [&](std::size_t row, std::size_t column) {
    const auto [waypoint, cost] = access(row, column);
    const bool is_missing = (marks(row, column) & mark::missing) != 0;
    sketch.rim.push_back({static_cast<PlanHeight<T>>(heights(row, column)),
                          is_missing ? no_waypoint : waypoint, 0, cost});
  });
  add_patches(sector, uncut, pits, sketch);
  return sketch;
}

#define INSTANTIATE(T)                                                                             \
  template Sketch<PlanHeight<T>> Sketcher::sketch(SectorCopy<T>&, GridView<T>, std::vector<Spot>&, \
                                                  Target);
SPILLPOINT_EACH_WORKING_TYPE(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spillpoint::terrain
