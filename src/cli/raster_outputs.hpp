// The files that a verb on a raster writes. All are checked and opened before the work, and none
// takes its name until all are whole.
#pragma once

#include <functional>
#include <optional>

#include "cli/raster_heights.hpp"
#include "cli/raster_report.hpp"
#include "cli/side_output.hpp"
#include "plot/map.hpp"

namespace spillpoint::cli {

/// For part of one row of a tile: gives its heights in real units, NaN where missing, and the
/// result minus those.
using ChangeReader = std::function<void(const Window& strip, double* ground, double* change)>;

/// The memory that the outputs take: all along, for each thread that compresses, and at the end.
struct OutputNeeds {
  std::size_t held_bytes = 0;
  std::size_t encoder_bytes = 0;
  std::size_t closing_bytes = 0;
};

class RasterOutputs {
 public:
  /// `raster` describes the result.
  RasterOutputs(const Request& request, raster::Raster& file, const raster::Description& raster,
                const Summary& summary, const std::vector<std::string>& inputs);

  [[nodiscard]] OutputNeeds needs() const;
  void create_rasters(unsigned encoders, Progress& progress);

  /// Both take each window once. `read` counts from the window's corner.
  void write_result(const Window& window, const void* cells, const raster::Mask& hidden);
  void write_changes(const Window& window, const ChangeReader& read);
  void write_report(const Summary& summary, const Features& features);

  void close();
  void commit(const Summary& summary);

 private:
  [[nodiscard]] raster::Destination result_destination() const;

  const Request& request_;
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
  std::optional<plot::Map> picture_;
};

}  // namespace spillpoint::cli
