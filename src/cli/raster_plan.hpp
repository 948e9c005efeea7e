// Whether a job on a raster fits in memory whole, and if not, how it goes in blocks.
#pragma once

#include <optional>
#include <variant>

#include "cli/raster_outputs.hpp"
#include "cli/request.hpp"
#include "raster/raster.hpp"

namespace spillpoint::cli {

struct WholePlan {
  unsigned threads;
  unsigned readers;
};

struct BlockPlan {
  Extent block;
  unsigned workers;  // Each holds one block.
  unsigned threads_each;
  /// The input cannot be read twice in such blocks, or not without decoding it over and over.
  bool copies_input;
  /// How much of the summaries stays in memory.
  std::size_t shelf_bytes;
};

struct MemoryPlan {
  std::variant<WholePlan, BlockPlan> way;
  unsigned encoders;
  /// For GDAL while the job runs, and while its outputs are closed.
  std::size_t cache_bytes;
  std::size_t closing_cache_bytes;
};

/// Fails, with the memory that the job needs, if there is no way. `raster` is as it will be read.
MemoryPlan plan_memory(const Request& request, const raster::Description& raster,
                       const std::optional<raster::Sinks>& sinks, const OutputNeeds& outputs);

}  // namespace spillpoint::cli
