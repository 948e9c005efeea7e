// A terrain or a part of one, with the masks and options that say which cells are missing and which
// are outlets. Large terrains are worked on in tiles, which fit the processor's cache.
#pragma once

#include <array>
#include <cstring>
#include <span>
#include <stdexcept>

#include "ground/options.hpp"

namespace spillpoint::terrain {

constexpr std::size_t tile_rows = 256;
constexpr std::size_t tile_columns = 256;

/// A cell of a grid, as row * stride + column.
using Cell = std::size_t;

/// Either empty, or non-zero at the cells that it marks.
using Mask = GridView<const std::uint8_t>;

class Channels;

struct Ground {
  ConstCells cells;
  Mask missing;
  Mask sinks;
  const Options& options;
  /// Empty, or for each cell what the options' rain is multiplied by. NaN means no rain.
  GridView<const double> runoff = {};
  /// Cells that a carve must not lower.
  Mask barriers = {};
  /// Those of the whole terrain, or null. A verb cuts them first.
  Channels* channels = nullptr;

  [[nodiscard]] Ground part(const Window& window) const {
    return {cells.part(window),
            crop(missing, window),
            crop(sinks, window),
            options,
            crop(runoff, window),
            crop(barriers, window),
            channels};
  }
  [[nodiscard]] Tiling tiles() const { return {cells.extent(), {tile_rows, tile_columns}}; }

  /// Returns 1 for each missing cell of a row, and 0 for the others. The ground must be no wider
  /// than a tile.
  [[nodiscard]] std::array<std::uint8_t, tile_columns> missing_in_row(std::size_t row) const;
};

/// Writes a row's heights so that they count upward, with NaN for missing cells. Returns whether
/// there are any of those.
bool read_heights(const Ground& ground, std::size_t row, double* heights);

/// Whether a double holds every valid cell exactly. Only 64-bit integers can fail.
bool fits_doubles(const Ground& ground);

/// Raises each cell to the level of its label, if that is higher. The levels count upward. They are
/// rounded to the cells' type, and kept off nodata. `result` may be the tile's cells.
void raise_by_label(const Ground& tile, const std::uint16_t* labels, std::span<const double> levels,
                    Cells result);

/// Marks the level patch around each of the cells, which are row * stride + column.
void mark_level_patches(const Ground& ground, std::span<const Cell> cells,
                        GridView<std::uint8_t> marks);

struct GroundChanged : std::runtime_error {
  GroundChanged() : runtime_error("the ground changed between two readings of it") {}
};

/// Thrown when only sinks are outlets, and none of them is on a valid cell.
struct NoOutlet : std::invalid_argument {
  NoOutlet() : invalid_argument("spillpoint: only_sinks needs a sink on a valid cell") {}
};

/// Visits a window in row order, in strips: pieces of a row that are no wider than a tile.
template <typename Visit>
void each_strip(const Window& window, Visit visit) {
  for (std::size_t row = window.top; row < window.top + window.rows; ++row) {
    for (std::size_t done = 0; done < window.columns; done += tile_columns)
      visit(Window{row, window.left + done, 1, std::min(tile_columns, window.columns - done)});
  }
}

constexpr std::size_t prefetch_distance = 8;

/// A tile's rows lie too far apart for the processor to foresee. They are fetched only as far as
/// the second cache, because rows a power of two apart would push each other out of the first. The
/// loop takes one more step for a row that starts within a cache line. A row off the grid is
/// ignored.
[[gnu::always_inline]] inline void prefetch_row(ConstCells cells, std::size_t row) {
  if (row >= cells.rows) return;
  for (std::size_t byte = 0; byte <= cells.columns * cells.type.bytes; byte += 64)
    __builtin_prefetch(cells.at(row) + byte, 0, 2);
}

/// Calls `visit(i)` for each flag that is 1.
template <typename Visit>
void each_flag(std::span<const std::uint8_t> flags, Visit visit) {
  for (std::size_t i = 0; const void* found = std::memchr(flags.data() + i, 1, flags.size() - i);
       ++i) {
    i = static_cast<const std::uint8_t*>(found) - flags.data();
    visit(i);
  }
}

}  // namespace spillpoint::terrain
