// Telling what a verb did to a raster: as the summary, and as a report of its pools or cuts.
#pragma once

#include <string>
#include <vector>

#include "pools/outlines.hpp"
#include "raster/raster.hpp"
#include "report/summary.hpp"
#include "terrain/verb.hpp"

namespace spillpoint::report {

/// Puts the account's totals into the summary, in real units.
void add_account(const terrain::Account& account, const terrain::Options& options,
                 terrain::CellType type, Summary& summary);

/// The columns that a rain or a tree adds to a report of pools, and their values. NaN is no value.
std::vector<raster::Column> further_columns(bool has_rain, bool is_nested);
void add_further_values(const Pool& pool, bool has_rain, bool is_nested,
                        std::vector<double>& values);

/// Returns lines for the summary.
std::vector<std::string> list_largest(const std::vector<Pool>& pools,
                                      const raster::Description& raster, const Summary& summary);

/// The layer keeps references to the records and to `raster`, which must outlive it.
/// `outlines` may be null.
raster::Layer to_layer(const terrain::Records& records, const raster::Description& raster,
                       const Summary& summary, const terrain::Options& options,
                       const terrain::Outlines* outlines);
raster::Layer to_layer(const std::vector<Cut>& cuts, const raster::Description& raster,
                       const Summary& summary, bool has_channels);

}  // namespace spillpoint::report
