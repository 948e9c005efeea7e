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
  unsigned encoders = 1;
  /// For GDAL while the job runs, and while its outputs are closed.
  std::size_t cache_bytes = 0;
  std::size_t closing_cache_bytes = 0;
};

/// Fails, with the memory that the job needs, if there is no way.
MemoryPlan plan_memory(const RasterJob& job, const terrain::Verb& verb, const HeightReader& reader,
                       const RasterOutputs& outputs);

}  // namespace spillpoint::job
