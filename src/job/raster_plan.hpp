// Whether a job on a raster fits in memory whole, and if not, how it goes in blocks.
#pragma once

#include "job/raster_heights.hpp"
#include "job/raster_outputs.hpp"

namespace spillpoint::job {

struct MemoryPlan {
  bool is_whole = false;
  Extent block;
  unsigned workers = 1;  // Each holds one block.
  unsigned threads_each = 1;
  unsigned readers = 1;  // Of a whole raster.
  /// The input cannot be read twice in such blocks, or not without decoding it over and over.
  bool copies_input = false;
  /// How much of the summaries stays in memory.
  std::size_t shelf_bytes = 0;
  /// What the verb's hub may hold, as bytes and as a share of the spare memory, and the least cap
  /// without that.
  double hub_bytes = 0;
  double hub_share = 1;
  double least_bytes = 0;
  unsigned encoders = 1;
  /// For GDAL while the job runs, and while its outputs are closed.
  std::size_t cache_bytes = 0;
  std::size_t closing_cache_bytes = 0;
};

/// Fails, with the memory that the job needs, if there is no way. The verb for a whole raster may
/// do more than the one for blocks.
MemoryPlan plan_memory(const RasterJob& job, const terrain::Verb& for_whole,
                       const terrain::Verb& for_blocks, const HeightReader& reader,
                       const RasterOutputs& outputs);

/// The error for a hub that was given too little, with a cap that is enough.
std::runtime_error hub_too_large(const RasterJob& job, const MemoryPlan& plan,
                                 const terrain::HubTooLarge& need);

}  // namespace spillpoint::job
