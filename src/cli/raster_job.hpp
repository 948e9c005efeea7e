// A verb on a raster, once its files are open, and the two ways to run it.
#pragma once

#include <atomic>
#include <optional>

#include "cli/raster_heights.hpp"
#include "cli/raster_outputs.hpp"
#include "cli/raster_plan.hpp"

namespace spillpoint::cli {

struct CellCounts {
  std::atomic<std::uint64_t> valid = 0;
  std::atomic<std::uint64_t> sinks = 0;  // On valid cells.
};

struct RasterJob {
  const Request& request;
  const HeightReader& reader;
  const std::optional<raster::Sinks>& sinks;
  RasterOutputs& outputs;
  Progress& progress;
  Summary& summary;
  CellCounts counts = {};
};

/// Beside the result by default, since /tmp is often in memory.
std::filesystem::path scratch_folder(const Request& request);

void run_on_whole(RasterJob& job, const WholePlan& plan);

/// A level fill or check.
void run_in_blocks(RasterJob& job, const BlockPlan& plan);

}  // namespace spillpoint::cli
