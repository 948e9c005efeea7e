#include "ground/walls.hpp"

#include <algorithm>
#include <cmath>

namespace spillpoint::terrain {
namespace {

Runs missing_runs(const Ground& ground) {
  Runs runs;
  if (!ground.cells.type.is_float && ground.options.nodata.empty() && ground.missing.empty())
    return runs;
  each_strip({0, 0, ground.cells.rows, ground.cells.columns}, [&](const Window& strip) {
    const auto flags = ground.part(strip).missing_in_row(0);
    add_runs(runs, strip.top, strip.left, std::span(flags).first(strip.columns));
  });
  return runs;
}

/// Returns the runs of the connected parts in which no run is open.
std::optional<Runs> closed_parts(Runs runs, unsigned connectivity, std::size_t wrap_at,
                                 const std::function<bool(const Run&)>& is_open,
                                 const AskNeighbours& ask) {
  Parts parts = connected_parts(runs, connectivity, wrap_at);
  Regions regions = {std::move(runs), std::move(parts), {}};
  regions.is_open.resize(regions.parts.count);
  for (std::size_t i = 0; i < regions.runs.size(); ++i) {
    auto open = regions.is_open[regions.parts.of_run[i]];
    open = open || is_open(regions.runs[i]);
  }
  if (ask && !ask(regions)) return std::nullopt;
  std::size_t index = 0;
  std::erase_if(regions.runs,
                [&](const Run&) -> bool { return regions.is_open[regions.parts.of_run[index++]]; });
  return std::move(regions.runs);
}

}  // namespace

std::optional<ClosedCells> find_closed_cells(const Ground& ground, Sides edges,
                                             const AskNeighbours& ask) {
  const Options& options = ground.options;
  if (!options.may_have_walls()) return ClosedCells{};
  const Extent size = ground.cells.extent();
  // A block learns what lies across the seam from its neighbours, as at any other rim.
  const std::size_t wrap_at = options.wrap && edges == all_sides ? size.columns : 0;
  if (options.wrap) edges[side::left] = edges[side::right] = false;
  const auto meets_open_edge = [&](const Run& run) {
    return !options.only_sinks && ((edges[side::top] && run.row == 0) ||
                                   (edges[side::bottom] && run.row + 1 == size.rows) ||
                                   (edges[side::left] && run.begin == 0) ||
                                   (edges[side::right] && run.end == size.columns));
  };
  std::optional<Runs> walls = missing_runs(ground);
  if (!options.only_sinks)
    walls = closed_parts(std::move(*walls), options.connectivity, wrap_at, meets_open_edge, ask);
  if (!walls) return std::nullopt;

  bool has_outlet = false;
  const auto lets_water_out = [&](const Run& run) {
    std::uint8_t outlets = meets_open_edge(run);
    const Mask sinks = crop(ground.sinks, run.window());
    for (const std::uint8_t sink : sinks.row(0)) outlets |= sink;
    has_outlet |= outlets != 0;
    return outlets != 0;
  };
  std::optional<Runs> stranded =
      closed_parts(complement(*walls, size), options.connectivity, wrap_at, lets_water_out, ask);
  if (!stranded) return std::nullopt;
  if (!ask && options.only_sinks && !has_outlet) throw NoOutlet();
  return ClosedCells{std::move(*walls), std::move(*stranded)};
}

Value wall_height(const Ground& ground) {
  const bool is_downward = ground.options.is_downward();
  return with_cell_type(ground.cells.type, [&]<typename T>(T) -> Value {
    using Limits = std::numeric_limits<T>;
    T height = is_downward ? Limits::lowest() : Limits::max();
    if constexpr (Limits::has_infinity) height = std::copysign(Limits::infinity(), height);
    for (std::size_t tries = ground.options.nodata.size(); tries > 0; --tries) {
      if (std::ranges::count(ground.options.nodata, height) == 0) break;
      if constexpr (Limits::has_infinity) {
        height = std::nextafter(height, T{0});
      } else {
        height += is_downward ? 1 : -1;
      }
    }
    return height;
  });
}

Walls::Walls(const Ground& ground, Cells heights, const ClosedCells& closed)
    : ground_(ground), heights_(heights), closed_(closed) {
  if (closed.empty()) return;
  ground_.cells = heights;
  for (Mask* mask : {&ground_.missing, &ground_.sinks}) {
    if (mask->empty()) continue;
    const Cells copy = copy_of(*mask, arena_);
    for (const Run& run : closed.walls) set_cells(copy.part(run.window()), 0);
    *mask = copy.as<const std::uint8_t>();
  }
  closed.each_run([&](const Run& run) {
    saved_.insert(saved_.end(), heights.at(run.row, run.begin), heights.at(run.row, run.end));
  });
  closed.each_run([&, height = wall_height(ground)](const Run& run) {
    set_cells(heights.part(run.window()), height);
  });
}

Walls::~Walls() {
  closed_.each_run([&, next = saved_.begin()](const Run& run) mutable {
    const auto bytes = static_cast<std::ptrdiff_t>((run.end - run.begin) * heights_.type.bytes);
    next = std::ranges::copy_n(next, bytes, heights_.at(run.row, run.begin)).in;
  });
}

}  // namespace spillpoint::terrain
