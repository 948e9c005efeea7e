// The level fill, in three steps: summarise each tile (summary.hpp), join the summaries (join.hpp),
// and raise each tile to the levels that come back. It takes close to linear time, on all cores.
// docs/architecture.md describes the method. Walls must have been raised (ground/walls.hpp).
#pragma once

#include <functional>
#include <vector>

#include "fill/packets.hpp"
#include "ground/surface.hpp"

namespace spillpoint::terrain {

/// Gets a tile's window and its filled cells, from several threads at once. It may write over that
/// tile's ground.
using TileReceiver = std::function<void(const Window& tile, ConstCells filled)>;

/// Sees each tile before anything is written, while it is in cache, from several threads at once.
using TileWatcher = std::function<void(const Ground& tile)>;

/// Summarises a block of a terrain, whose `edges` lie on the terrain's edge. It is not empty.
Packet summarise_levels(const Ground& block, Sides edges);

/// Fills a block, given the levels that joining its summary gave. A whole terrain has none. The
/// cells go to `receive` if there is one, and otherwise to `result`, which may be the ground.
void fill_level(const Ground& block, Sides edges, const Packet& levels, Cells result,
                const TileReceiver& receive = {}, const TileWatcher& watch = {});

/// Gives each cell of a surface `raise(height, filled)`, where the fill of `ground` is above it.
/// `ground` has the surface's cells.
template <typename T, typename Raise>
void raise_toward_fill(const Surface<T>& surface, const Ground& ground, Raise raise) {
  fill_level(ground, all_sides, {}, {}, [&](const Window& window, ConstCells filled) {
    for (std::size_t row = 0; row < window.rows; ++row) {
      Cell cell = (window.top + row) * surface.grid.stride() + window.left;
      for (const T level : filled.as<const T>().row(row)) {
        if (level > surface.z[cell]) {
          if (const T height = raise(surface.z[cell], level); height > surface.z[cell])
            surface.move(cell, height);
        }
        ++cell;
      }
    }
  });
}

template <typename T>
void raise_to_fill(const Surface<T>& surface, const Ground& ground) {
  raise_toward_fill(surface, ground, [](T, T level) { return level; });
}

}  // namespace spillpoint::terrain
