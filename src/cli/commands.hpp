// The commands. Each connects a reader, the library and a writer, and throws on any failure.
#pragma once

#include "cli/request.hpp"
#include "cli/summary.hpp"

namespace spillpoint::cli {

void water_remaining(const Request& request);
void statistics(const Request& request);

/// fill, carve and check. Returns check's answer.
bool run_verb(const Request& request);

/// The two halves of run_verb.
Summary run_on_table(const Request& request);
Summary run_on_raster(const Request& request);

}  // namespace spillpoint::cli
