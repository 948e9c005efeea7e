#include "terrain/block_labeller.hpp"

#include <algorithm>

namespace spillpoint::terrain {
namespace {

void sort_in_row_order(Runs& runs) {
  std::ranges::sort(runs, {}, [](const Run& run) { return std::pair(run.row, run.begin); });
}

Run in_terrain(const Run& run, const Window& place) {
  return {place.top + run.row, place.left + run.begin, place.left + run.end};
}

}  // namespace

void require_doubles(const Ground& ground) {
  if (!fits_doubles(ground))
    throw std::range_error("its pools need floats, which cannot hold its integers past 2^53");
}

Packet BlockLabeller::summarise(const Block& block, const ClosedCells& closed) const {
  const Window place = block.place();
  const auto is_near_rim = [&](const Run& run) {
    return std::min({run.row, run.begin, place.rows - 1 - run.row, place.columns - run.end}) <
           rain_halo;
  };
  HiddenCells own;
  for (const Run& run : closed.walls) {
    if (is_near_rim(run)) own.walls.push_back(in_terrain(run, place));
  }
  for (std::size_t row = 0; options_.max_depth && row < place.rows; ++row) {
    each_flag(block.ground.sinks.row(row), [&](std::size_t column) {
      if (is_near_rim({row, column, column + 1}))
        own.sinks.push_back((place.top + row) * terrain_.columns + place.left + column);
    });
  }
  return pack(own);
}

void BlockLabeller::add(const Packet& summary) {
  HiddenCells own;
  unpack(summary, own);
  near_rims_.walls.insert(near_rims_.walls.end(), own.walls.begin(), own.walls.end());
  near_rims_.sinks.insert(near_rims_.sinks.end(), own.sinks.begin(), own.sinks.end());
}

void BlockLabeller::end_round() {
  std::ranges::sort(near_rims_.sinks);
  sort_in_row_order(near_rims_.walls);
}

/// Returns the sinks of a block and its halo, with all the deep pits there.
Mask BlockLabeller::with_deep_pits(const Block& block, Arena& arena) const {
  const Ground& wide = block.with_halo.value();
  const auto sinks =
      take_cells(arena, CellType::of<std::uint8_t>(), wide.cells.extent()).as<std::uint8_t>();
  wide.sinks.empty() ? set_cells(sinks, 0) : copy_cells(wide.sinks, sinks);
  copy_cells(block.ground.sinks, crop(sinks, block.inside));
  const std::size_t columns = terrain_.columns;
  const std::size_t top = block.top - block.inside.top;
  // If the terrain wraps round, the halo may begin at the far side of the seam.
  const std::size_t shift = block.inside.left + columns - block.left;
  for (auto cell = std::ranges::lower_bound(near_rims_.sinks, top * columns);
       cell != near_rims_.sinks.end() && *cell / columns < top + sinks.rows(); ++cell) {
    for (std::size_t i = (*cell + shift) % columns; i < sinks.columns(); i += columns)
      sinks(*cell / columns - top, i) = 1;
  }
  return sinks;
}

LabelledBlock BlockLabeller::label(const Block& block, const ClosedCells& closed, Arena& arena,
                                   std::vector<TileCatchments>* described) const {
  const Window place = block.place();
  if (block.edges == all_sides)
    return {{block.ground, 0, 0, terrain_, closed.walls}, place, described, with_feet_};
  const Window near = widened(place, rain_halo, terrain_.rows, terrain_.columns);
  Runs walls(std::ranges::lower_bound(near_rims_.walls, near.top, {}, &Run::row),
             std::ranges::lower_bound(near_rims_.walls, near.top + near.rows, {}, &Run::row));
  for (const Run& run : closed.walls) walls.push_back(in_terrain(run, place));
  sort_in_row_order(walls);
  Ground wide = block.with_halo.value();
  if (options_.max_depth) wide.sinks = with_deep_pits(block, arena);
  return {{wide, static_cast<std::ptrdiff_t>(place.top - block.inside.top),
           static_cast<std::ptrdiff_t>(place.left - block.inside.left), terrain_, walls},
          place,
          described,
          with_feet_};
}

}  // namespace spillpoint::terrain
