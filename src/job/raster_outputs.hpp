// The files that a verb on a raster writes. All are checked and opened before the work, and none
// takes its name until all are whole.
#pragma once

#include <optional>

#include "job/paths.hpp"
#include "report/map.hpp"
#include "report/progress.hpp"
#include "report/raster_report.hpp"

namespace spillpoint::job {

/// The memory that the outputs take: all along, for each thread that compresses, and at the end.
struct OutputNeeds {
  std::size_t held_bytes = 0;
  std::size_t encoder_bytes = 0;
  std::size_t closing_bytes = 0;
  /// What the outline of the most ragged pool there can be needs for each cell.
  std::size_t ragged_cell_bytes = 0;
};

/// A raster on the input's grid, if its option names one.
class RasterFile {
 public:
  /// Fails at once if the file cannot be written. Keeps a reference to `like`.
  RasterFile(raster::Raster& like, raster::Description description, raster::Destination destination,
             const std::vector<std::string>& inputs);

  explicit operator bool() const { return staging_.has_value(); }
  [[nodiscard]] raster::WritingNeeds needs() const { return like_.needs_of(destination_); }
  [[nodiscard]] terrain::CellType type() const { return description_.type; }

  // These do nothing if there is no file.

  void create(unsigned encoders, report::Progress& progress);
  void write(const Window& window, const void* cells, const raster::Mask& hidden = {});
  void close();
  void commit();

 private:
  raster::Raster& like_;
  raster::Description description_;
  raster::Destination destination_;
  std::optional<files::Staging> staging_;
  std::unique_ptr<raster::Writer> writer_;
};

class RasterOutputs {
 public:
  /// `raster` describes the result. Keeps references to the first three arguments.
  RasterOutputs(const RasterJob& job, raster::Raster& file, const raster::Description& raster,
                const report::Summary& summary, const std::vector<std::string>& inputs);

  [[nodiscard]] OutputNeeds needs() const;
  void create_rasters(unsigned encoders, report::Progress& progress);
  /// Has the pools' outlines wait there until the records are written.
  void use_shelf(Shelf& shelf) { outlines_.use_shelf(shelf); }

  /// Whether `write_block` compares the result with the ground, which must then be kept.
  [[nodiscard]] bool needs_ground() const { return change_ || picture_; }
  [[nodiscard]] bool needs_records() const;
  [[nodiscard]] bool needs_ids() const;

  /// Takes each window once. `result` has no gaps between its rows.
  void write_block(const Window& window, const terrain::Ground& ground, terrain::ConstCells result,
                   const terrain::Records& records);
  void write_records(const report::Summary& summary, const terrain::Records& records);

  void close();
  void commit(const report::Summary& summary);

 private:
  template <typename Float>
  void write_changes(const Window& window, const terrain::Ground& ground,
                     terrain::ConstCells result, std::span<const std::uint32_t> ids);
  [[nodiscard]] bool has_outlines() const;

  const RasterJob& job_;
  raster::Raster& file_;
  const raster::Description& raster_;
  RasterFile result_;
  RasterFile change_;
  RasterFile ids_;
  RasterFile wet_at_;
  const std::array<RasterFile*, 4> rasters_ = {&result_, &change_, &ids_, &wet_at_};
  std::optional<files::Staging> map_;
  std::optional<files::Staging> geopackage_;
  std::optional<int> epsg_code_;
  SideOutput text_report_;
  SideOutput curves_;
  SideOutput json_;
  std::optional<report::Map> picture_;
  terrain::Outlines outlines_;
};

}  // namespace spillpoint::job
