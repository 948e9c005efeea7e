// Reads a raster's blocks with their overlays, in the type and with the missing values that a job
// needs.
#pragma once

#include <vector>

#include "carve/channels.hpp"
#include "files/scratch.hpp"
#include "job/job.hpp"
#include "raster/raster.hpp"
#include "report/progress.hpp"

namespace spillpoint::job {

/// The cells of a block with any halo, and what lies on them.
struct Heights {
  terrain::Cells cells;
  Window inside;  // The block itself.
  raster::Mask hidden = {};
  raster::Mask sinks = {};
  std::vector<double> runoff = {};
  raster::Mask barriers = {};
  terrain::Channels* channels = nullptr;

  [[nodiscard]] terrain::Ground with_halo(const terrain::Options& options) const {
    return {
        cells,   raster::view_of(hidden, cells.extent()), raster::view_of(sinks, cells.extent()),
        options, raster::view_of(runoff, cells.extent()), raster::view_of(barriers, cells.extent()),
        channels};
  }
};

/// Reads an overlay whole, or for blocks from a copy in a scratch file.
template <typename T>
class OverlayReader {
 public:
  void open(raster::Overlay<T> overlay) { overlay_ = std::move(overlay); }
  void copy(Extent size, const std::filesystem::path& folder);
  /// It is empty if there is no overlay. Without a copy, the window must be the whole raster.
  [[nodiscard]] std::vector<T> read(const Window& window) const;

  [[nodiscard]] const raster::Overlay<T>& overlay() const { return overlay_; }
  [[nodiscard]] std::size_t cell_bytes() const { return overlay_.read ? sizeof(T) : 0; }

 private:
  raster::Overlay<T> overlay_;
  std::optional<files::ScratchGrid> copy_;
};

class HeightReader {
 public:
  /// Keeps references to its arguments, which must outlive it.
  HeightReader(const RasterJob& job, raster::Raster& file, report::Progress& progress);

  /// Describes the cells as they are read, which is also how they are written.
  [[nodiscard]] const raster::Description& raster() const { return raster_; }
  /// What the overlays need for each cell, and to be read.
  [[nodiscard]] std::size_t overlay_cell_bytes() const {
    return sinks_.cell_bytes() + runoff_.cell_bytes() + job_.options.has_barriers;
  }
  [[nodiscard]] std::size_t overlay_reading_bytes() const {
    return std::max({sinks_.overlay().reading_bytes, runoff_.overlay().reading_bytes,
                     barrier_mask_.overlay().reading_bytes});
  }
  /// It is null if the job has none.
  [[nodiscard]] terrain::Channels* channels() const { return channels_.get(); }
  [[nodiscard]] const std::string& runoff_unit() const { return runoff_.overlay().unit; }
  /// The files that no output may overwrite.
  [[nodiscard]] std::vector<std::string> input_files() const;

  /// Call it once, before the blocks are read. A whole raster is read on `readers` threads. For
  /// blocks, the overlays are first copied to a scratch file in `folder`, and with `copies_input`
  /// the cells too.
  void prepare(unsigned readers, bool in_blocks, bool copies_input,
               const std::filesystem::path& folder);

  [[nodiscard]] bool must_read_in_order() const {
    return !cells_copy_ && !raster_.storage.is_parallel;
  }
  /// `room` must hold the window's cells and its halo. A halo needs the copy of the input.
  Heights read_block(const Window& window, std::size_t halo, std::byte* room) const;

 private:
  std::optional<raster::ShapeFile> read_shapes(const std::string& path);
  void open_channels(const std::string& path);
  void add_barriers(Heights& whole) const;
  raster::Mask read(const Window& window, std::byte* room) const;
  [[nodiscard]] raster::Mask read_whole(terrain::Cells cells) const;

  const RasterJob& job_;
  raster::Raster& file_;
  report::Progress& progress_;
  raster::Description raster_;
  OverlayReader<std::uint8_t> sinks_;
  OverlayReader<double> runoff_;
  /// The barriers are one of these two.
  OverlayReader<std::uint8_t> barrier_mask_;
  std::optional<raster::ShapeFile> barrier_shapes_;
  std::unique_ptr<terrain::Channels> channels_;
  std::vector<std::string> shape_files_;
  std::vector<terrain::Value> further_nodata_;
  terrain::Value united_nodata_;
  unsigned readers_ = 1;
  std::optional<files::ScratchGrid> cells_copy_;
  std::optional<files::ScratchGrid> hidden_copy_;
};

}  // namespace spillpoint::job
