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

class RasterOutputs {
 public:
  /// `raster` describes the result. Keeps references to the first three arguments.
  RasterOutputs(const RasterJob& job, raster::Raster& file, const raster::Description& raster,
                const report::Summary& summary, const std::vector<std::string>& inputs);

  [[nodiscard]] OutputNeeds needs() const;
  void create_rasters(unsigned encoders, report::Progress& progress);

  /// Whether `write_block` compares the result with the ground, which must then be kept.
  [[nodiscard]] bool needs_ground() const { return change_ || picture_; }
  /// Takes each window once. `result` has no gaps between its rows.
  void write_block(const Window& window, const terrain::Ground& ground, terrain::ConstCells result,
                   const raster::Mask& hidden);
  void write_report(const report::Summary& summary, const terrain::Account& account);

  void close();
  void commit(const report::Summary& summary);

 private:
  template <typename Float>
  void write_changes(const Window& window, const terrain::Ground& ground,
                     terrain::ConstCells result);
  [[nodiscard]] raster::Destination result_destination() const;

  const RasterJob& job_;
  raster::Raster& file_;
  const raster::Description& raster_;
  std::optional<files::Staging> result_;
  std::optional<files::Staging> change_;
  std::optional<files::Staging> map_;
  std::optional<files::Staging> geopackage_;
  std::optional<int> epsg_code_;
  SideOutput text_report_;
  SideOutput json_;
  std::unique_ptr<raster::Writer> result_writer_;
  std::unique_ptr<raster::Writer> change_writer_;
  std::optional<report::Map> picture_;
};

}  // namespace spillpoint::job
