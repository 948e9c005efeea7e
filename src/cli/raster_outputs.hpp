// The files that a verb on a raster writes. All are checked and opened before the work, and none
// takes its name until all are whole.
#pragma once

#include <functional>
#include <optional>

#include "cli/raster_heights.hpp"
#include "cli/raster_report.hpp"
#include "cli/side_output.hpp"

namespace spillpoint::cli {

/// Gives a row's heights in real units, NaN where missing, and the result minus those.
using ChangeReader =
    std::function<void(std::size_t row, std::span<double> ground, std::span<double> change)>;

class RasterOutputs {
 public:
  RasterOutputs(const Request& request, raster::Raster& file,
                const std::vector<std::string>& inputs);

  void write_result(const Heights& heights, Progress& progress);
  void write_change(const raster::Description& raster, const ChangeReader& read);
  void write_map(const raster::Description& raster, const Summary& summary,
                 const ChangeReader& read);
  void write_report(const raster::Description& raster, const Summary& summary,
                    const Features& features);
  void commit(const Summary& summary);

 private:
  const Request& request_;
  raster::Raster& file_;
  std::optional<files::Staging> result_;
  std::optional<files::Staging> change_;
  std::optional<files::Staging> map_;
  std::optional<files::Staging> geopackage_;
  std::optional<int> epsg_code_;
  SideOutput text_report_;
  SideOutput json_;
};

}  // namespace spillpoint::cli
