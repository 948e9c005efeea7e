// Jobs: everything that the command does, from files to files. Each throws on any failure, and
// leaves no output behind when it does.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ground/options.hpp"
#include "raster/raster.hpp"
#include "report/summary.hpp"
#include "table/solver.hpp"

namespace spillpoint::job {

/// The files of a job. An empty path is an output that is not wanted, and "-" a standard stream.
struct Paths {
  std::string input = "-";
  std::string output;
  std::string json;
  std::string report;
  std::string plot;
  std::string sinks;
  std::string change;
  std::string runoff;
  std::string curves;
  std::string ids;
  std::string wet_at;
  std::string channels;
  std::string barriers;

  /// What messages call the input.
  [[nodiscard]] std::string input_name() const { return input == "-" ? "standard input" : input; }
  /// The input as a file, which no output may overwrite.
  [[nodiscard]] std::string input_file() const { return input == "-" ? "/dev/stdin" : input; }
};

struct TableJob {
  Paths paths;
  table::Choices choices;
  std::string sheet;
  table::Treatment treatment;
  bool is_quiet = false;
};

struct RasterJob {
  Paths paths;
  Action action = Action::fill;
  /// The raster supplies the nodata value and the units, and with them the depth of the rain.
  terrain::Options options;
  raster::Reading reading;
  std::vector<std::string> nodata;
  std::optional<Decimal> z_factor;
  std::optional<terrain::RainDepth> rain;
  std::string format;
  std::vector<std::string> creation_options;
  std::optional<std::uint64_t> memory;
  bool tells_progress = false;
  bool is_quiet = false;
};

/// The two contest problems. They use only the paths of the input and the plot, and return
/// warnings.
std::vector<std::string> solve_water_remaining(const Paths& paths);
std::vector<std::string> solve_statistics(const Paths& paths);

/// Tells a table, or a file of lines, from a raster.
bool is_table(const std::string& path);

report::Summary run(const TableJob& job);
report::Summary run(const RasterJob& job);

}  // namespace spillpoint::job
