// What the command line asks for.
#pragma once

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
