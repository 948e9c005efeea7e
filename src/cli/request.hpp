// What the command line asks for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "spillpoint/profile.hpp"

namespace spillpoint::cli {

enum class Verb { water_remaining, statistics, fill, carve, check };
enum class Kind { table, raster };

struct Request {
  Verb verb = Verb::fill;
  std::string input = "-";
  std::string output;
  std::string json;
  std::optional<Kind> kind;
  unsigned threads = 0;
  bool quiet = false;

  // Rasters
  unsigned connectivity = 8;
  std::string sinks;
  std::optional<double> max_depth;
  std::optional<double> min_slope;
  std::optional<double> z_factor;
  bool strict = false;
  std::optional<std::uint64_t> max_cells;
  bool fill_rest = false;
  bool fill_pits = false;

  // Tables
  std::string column;
  std::optional<Outlet> outlet;
  bool depths = false;

  /// The options given that apply to one kind of input only.
  std::vector<std::string> table_options;
  std::vector<std::string> raster_options;
};

/// Returns nothing if the arguments asked for help or the version, which it prints.
std::optional<Request> parse_arguments(int count, const char* const* arguments);

}  // namespace spillpoint::cli
