// A raster's band in memory, with its missing values and its type as the request needs them.
#pragma once

#include "cli/progress.hpp"
#include "cli/request.hpp"
#include "raster/raster.hpp"
#include "spillpoint/grid.hpp"
#include "support/arena.hpp"

namespace spillpoint::cli {

struct Heights {
  raster::Description raster;
  void* cells;
  raster::Mask hidden;

  template <typename T>
  [[nodiscard]] GridView<T> grid() const {
    return {static_cast<T*>(cells), raster.rows, raster.columns};
  }
};

/// The cells live in `arena`.
Heights read_heights(const Request& request, raster::Raster& file, Arena& arena,
                     Progress& progress);

}  // namespace spillpoint::cli
