// What the command line asks for.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "spillpoint/profile.hpp"
#include "spillpoint/terrain.hpp"
#include "support/decimal.hpp"
#include "table/choices.hpp"
#include "table/text.hpp"

namespace spillpoint::cli {

enum class Verb { water_remaining, statistics, fill, carve, check };
enum class Kind { table, raster };

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, ordered by meaning.
struct Request {
  Verb verb = Verb::fill;
  std::string input = "-";
  std::string output;
  std::string json;
  std::string report;
  std::string plot;
  std::optional<Kind> kind;
  unsigned threads = 0;
  bool quiet = false;
  std::optional<Decimal> max_depth;
  std::optional<Decimal> min_slope;
  std::optional<Decimal> z_factor;
  bool fill_rest = false;
  bool fill_pits = false;

  // Rasters
  unsigned connectivity = 8;
  int band = 1;
  Holes holes = Holes::outlet;
  std::string sinks;
  bool only_sinks = false;
  std::string change;
  std::string format;
  std::vector<std::string> creation_options;
  bool strict = false;
  std::optional<std::uint64_t> max_cells;
  std::optional<std::uint64_t> memory;

  // Tables
  table::Choices table;  // Its nodata is for rasters too.
  std::string sheet;
  std::optional<Outlet> outlet;
  bool depths = false;

  /// The options given that apply to one kind of input only.
  std::vector<std::string> table_options;
  std::vector<std::string> raster_options;

  [[nodiscard]] bool wants_slope() const {
    return strict || min_slope.value_or(Decimal{}).digits > 0;
  }
  [[nodiscard]] bool may_have_walls() const { return only_sinks || holes == Holes::wall; }
};

/// In lower case, with its dot.
inline std::string extension_of(const std::string& path) {
  return table::lower_case(std::filesystem::path(path).extension().string());
}

inline std::string input_name(const Request& request) {
  return request.input == "-" ? "standard input" : request.input;
}

/// The file that no output may overwrite.
inline std::string input_file(const Request& request) {
  return request.input == "-" ? "/dev/stdin" : request.input;
}

/// Returns nothing if the arguments asked for help or the version, which it prints.
std::optional<Request> parse_arguments(int count, const char* const* arguments);

}  // namespace spillpoint::cli
