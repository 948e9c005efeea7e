// Reads a raster's blocks with their sinks, in the type and with the missing values that a job
// needs.
#pragma once

#include <vector>

#include "files/scratch.hpp"
#include "job/job.hpp"
#include "raster/raster.hpp"
#include "report/progress.hpp"

namespace spillpoint::job {

/// The cells of a block, and what is marked on them.
struct Heights {
  terrain::Cells cells;
  raster::Mask hidden;
  raster::Mask sinks;

  [[nodiscard]] terrain::Ground ground(const terrain::Options& options) const {
    return {cells, raster::view_of(hidden, cells.extent()), raster::view_of(sinks, cells.extent()),
            options};
  }
};

class HeightReader {
 public:
  /// Keeps references to its arguments, which must outlive it.
  HeightReader(const RasterJob& job, raster::Raster& file, report::Progress& progress);

  /// Describes the cells as they are read, which is also how they are written.
  [[nodiscard]] const raster::Description& raster() const { return raster_; }
  [[nodiscard]] std::size_t sink_reading_bytes() const {
    return sinks_ ? sinks_->reading_bytes : 0;
  }
  /// The files that no output may overwrite.
  [[nodiscard]] std::vector<std::string> input_files() const;

  /// Call it once, before the blocks are read. A whole raster is read on `readers` threads. For
  /// blocks, the sinks are first copied to a scratch file in `folder`, and with `copies_input` the
  /// cells too.
  void prepare(unsigned readers, bool in_blocks, bool copies_input,
               const std::filesystem::path& folder);

  [[nodiscard]] bool must_read_in_order() const {
    return !cells_copy_ && !raster_.storage.is_parallel;
  }
  /// `room` must hold the window's cells.
  Heights read_block(const Window& window, std::byte* room) const;

 private:
  raster::Mask read(const Window& window, std::byte* room) const;
  [[nodiscard]] raster::Mask read_whole(terrain::Cells cells) const;

  const RasterJob& job_;
  raster::Raster& file_;
  report::Progress& progress_;
  raster::Description raster_;
  std::optional<raster::Sinks> sinks_;
  std::vector<terrain::Value> further_nodata_;
  terrain::Value united_nodata_;
  unsigned readers_ = 1;
  std::optional<files::ScratchGrid> sinks_copy_;
  std::optional<files::ScratchGrid> cells_copy_;
  std::optional<files::ScratchGrid> hidden_copy_;
};

}  // namespace spillpoint::job
