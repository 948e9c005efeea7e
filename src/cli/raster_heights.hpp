// A raster's band, with its missing values and its type as the request needs them.
#pragma once

#include <span>
#include <vector>

#include "cli/progress.hpp"
#include "cli/request.hpp"
#include "raster/raster.hpp"
#include "support/arena.hpp"

namespace spillpoint::cli {

/// The cells of a window, in row order, and what is marked on them.
struct Heights {
  Window window;
  void* cells;
  raster::Mask hidden = {};
  raster::Mask sinks = {};

  template <typename T>
  [[nodiscard]] GridView<T> grid() const {
    return {static_cast<T*>(cells), window.rows, window.columns};
  }
};

class HeightReader {
 public:
  HeightReader(const Request& request, raster::Raster& file);

  /// Of the cells as they are read, which is also how they are written.
  [[nodiscard]] const raster::Description& raster() const { return raster_; }

  /// As Raster::read.
  raster::Mask read(const Window& window, void* cells) const;

  /// The cells live in `arena`.
  Heights read_whole(unsigned readers, Arena& arena, Progress& progress) const;

 private:
  const Request& request_;
  raster::Raster& file_;
  raster::Description raster_;
  std::vector<raster::Cell> further_nodata_;
  raster::Cell united_nodata_;
};

/// float32 where that holds the heights, and otherwise float64.
raster::Cell float_for(const raster::Cell& type);

inline GridView<const std::uint8_t> view_of(const raster::Mask& mask, const Window& window) {
  if (mask.empty()) return {};
  return {mask.data(), window.rows, window.columns};
}

}  // namespace spillpoint::cli
