// From a request in real units to the library's options, in a raster's own values.
#pragma once

#include <cmath>

#include "cli/raster_heights.hpp"
#include "spillpoint/terrain.hpp"
#include "terrain/real_units.hpp"

namespace spillpoint::cli {

template <typename T>
TerrainOptions<T> rules_for(const Request& request, const raster::Description& raster,
                            const Heights& heights) {
  TerrainOptions<T> options = {.missing = view_of(heights.hidden, heights.window),
                               .depths = raster.scale < 0,
                               .connectivity = request.connectivity,
                               .sinks = view_of(heights.sinks, heights.window),
                               .only_sinks = request.only_sinks,
                               .holes = request.holes,
                               .min_slope = to_double(request.min_slope.value_or(Decimal{})),
                               .strict = request.strict,
                               .max_cells = request.max_cells,
                               .fill_rest = request.fill_rest,
                               .fill_pits = request.fill_pits,
                               .threads = request.threads};
  if (raster.has_nodata) options.nodata = {std::get<T>(raster.nodata)};
  if (request.max_depth)
    options.max_depth = terrain::in_steps(to_double(*request.max_depth), raster.scale);
  if (request.wants_slope()) {
    options.cell_sizes = terrain::sizes_in_steps(raster.geometry.cells(0, raster.rows),
                                                 std::abs(raster.scale) * raster.geometry.z_factor);
  }
  return options;
}

}  // namespace spillpoint::cli
