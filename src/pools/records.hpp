// Ranking the records of pools or cuts. It takes one sort.
#pragma once

#include "pools/measured.hpp"
#include "support/sums.hpp"

namespace spillpoint::terrain {

/// Sorts the pools or cuts, largest first, drops those that fall short, and renumbers the ids. If
/// some were left out before, `left_out` is their exact volume. Returns that with the new ones.
Total rank_records(Records& records, const Limits& limits, Total left_out = {});

}  // namespace spillpoint::terrain
