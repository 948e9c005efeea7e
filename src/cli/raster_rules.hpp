// From a request in real units to the library's options, in a raster's own values.
#pragma once

#include <cmath>

#include "cli/request.hpp"
#include "raster/raster.hpp"
#include "spillpoint/terrain.hpp"

namespace spillpoint::cli {

inline GridView<const std::uint8_t> view_of(const raster::Mask& mask,
                                            const raster::Description& raster) {
  if (mask.empty()) return {};
  return {mask.data(), raster.rows, raster.columns};
}

/// A depth that is a whole number of the scale's steps must not fall short of it by rounding.
inline double in_steps(double depth, double scale) {
  const double steps = depth / std::abs(scale);
  const bool is_whole = std::abs(scale) != 1 && std::abs(steps - std::round(steps)) < 1e-12 * steps;
  return is_whole ? std::round(steps) : steps;
}

template <typename T>
TerrainOptions<T> rules_for(const Request& request, const raster::Description& raster,
                            const raster::Mask& hidden, const raster::Mask& sinks) {
  TerrainOptions<T> options = {.missing = view_of(hidden, raster),
                               .depths = raster.scale < 0,
                               .connectivity = request.connectivity,
                               .sinks = view_of(sinks, raster),
                               .only_sinks = request.only_sinks,
                               .holes = request.holes,
                               .min_slope = to_double(request.min_slope.value_or(Decimal{})),
                               .strict = request.strict,
                               .cell_sizes = {},
                               .max_cells = request.max_cells,
                               .fill_rest = request.fill_rest,
                               .fill_pits = request.fill_pits,
                               .threads = request.threads};
  if (raster.has_nodata) options.nodata = {std::get<T>(raster.nodata)};
  if (request.max_depth) options.max_depth = in_steps(to_double(*request.max_depth), raster.scale);
  const double step = std::abs(raster.scale) * raster.geometry.z_factor;
  for (const auto& row : raster.geometry.rows) {
    // A row of cells on a pole has no width.
    options.cell_sizes.push_back({std::max(row.width / step, 1e-300), row.height / step});
  }
  return options;
}

}  // namespace spillpoint::cli
