// The picture of river networks: each one's longest river, with its tributaries joining it.
#pragma once

#include "report/svg.hpp"
#include "table/solver.hpp"

namespace spillpoint::report {

/// Reaches of one row have no length between them, so a network of those is drawn by its rows.
bool is_drawn_by_distance(const table::TableNetwork& network, bool has_distances);

/// Returns a panel for each of the longest networks. No change is shown at the `hidden` points.
std::vector<Panel> draw_networks(const table::Solver& solver, bool has_distances,
                                 const std::vector<bool>& hidden);

}  // namespace spillpoint::report
