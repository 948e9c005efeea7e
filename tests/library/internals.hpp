// A test's ground as the library's inner layers take it.
#pragma once

#include "ground.hpp"
#include "terrain/verb.hpp"

namespace spillpoint::tests {

template <typename T>
terrain::Options inner_options(const Ground<T>& ground, unsigned threads = 1) {
  const TerrainOptions<T>& rules = ground.rules;
  terrain::Options options;
  options.nodata.assign(rules.nodata.begin(), rules.nodata.end());
  options.depths = rules.depths;
  options.connectivity = rules.connectivity;
  options.only_sinks = rules.only_sinks;
  options.holes = rules.holes;
  options.max_depth = rules.max_depth;
  options.max_cells = rules.max_cells;
  options.wrap = rules.wrap;
  options.threads = threads;
  return options;
}

/// Keeps references to both arguments.
template <typename T>
terrain::Ground inner_ground(const Ground<T>& ground, const terrain::Options& options) {
  const TerrainOptions<T> masks = ground.options();
  return {ground.view(), masks.missing, masks.sinks, options};
}

}  // namespace spillpoint::tests
