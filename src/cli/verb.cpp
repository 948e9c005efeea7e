// What fill, carve and check do whatever the ground: tell its kind, and report.
#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>

#include "cli/commands.hpp"
#include "files/errors.hpp"
#include "files/input.hpp"
#include "files/staging.hpp"
#include "table/text.hpp"

namespace spillpoint::cli {
namespace {

namespace fs = std::filesystem;

bool is_ascii_grid(const std::string& path) {
  std::array<char, 512> start{};
  const std::string text = table::lower_case({start.data(), files::Input(path).read(start)});
  return std::ranges::all_of(std::array{"ncols", "nrows", "xll"},
                             [&](const char* key) { return text.find(key) != std::string::npos; });
}

bool has_header_file(const std::string& path) {
  return std::ranges::any_of(std::array{".hdr", ".HDR"}, [&](const char* extension) {
    return fs::exists(fs::path(path).replace_extension(extension)) || fs::exists(path + extension);
  });
}

Kind kind_of(const std::string& path) {
  std::error_code absent;
  // A pipe, such as the shell's <(...), cannot be looked into and then read.
  if (path == "-" || path == "/dev/stdin" || fs::is_other(path, absent)) return Kind::table;
  constexpr std::array extensions = {".csv", ".tsv", ".txt", ".dat", ".xlsx"};
  const std::string extension = extension_of(path);
  if (std::ranges::find(extensions, extension) == extensions.end()) return Kind::raster;
  return is_ascii_grid(path) || has_header_file(path) ? Kind::raster : Kind::table;
}

void require_applicable(const Request& request, Kind kind) {
  const bool is_table = kind == Kind::table;
  const auto& others = is_table ? request.raster_options : request.table_options;
  if (!others.empty()) {
    throw failure("{}: {} is for {}, and this is read as a {}; --as changes that",
                  input_name(request), others.front(), is_table ? "rasters" : "tables",
                  is_table ? "table" : "raster");
  }
}

void require_separate_outputs(const Request& request, Kind kind) {
  const bool prints = kind == Kind::table && request.verb != Verb::check && request.output.empty();
  const std::array<std::pair<const char*, std::string>, 5> outputs = {
      {{"-o", prints ? "-" : request.output},
       {"--json", request.json},
       {"--report", request.report},
       {"--change", request.change},
       {"--plot", request.plot}}};
  for (std::size_t later = 1; later < outputs.size(); ++later) {
    const auto& [option, path] = outputs[later];
    for (const auto& [other_option, other] : std::span(outputs).first(later)) {
      if (path.empty() || other.empty() || !files::same_file(other, path)) continue;
      if (other == "-" && other_option == outputs[0].first) {
        throw failure("the result and {} would both go to standard output; give -o FILE", option);
      }
      throw failure("{}: both {} and {} name this file", path, other_option, option);
    }
  }
}

}  // namespace

bool run_verb(const Request& request) {
  const Kind kind = request.kind ? *request.kind : kind_of(request.input);
  require_applicable(request, kind);
  require_separate_outputs(request, kind);
  const Summary summary = kind == Kind::table ? run_on_table(request) : run_on_raster(request);
  if (!request.quiet) std::fputs(to_text(summary, request.verb).c_str(), stderr);
  std::fputs(warnings(summary, request.verb).c_str(), stderr);
  return summary.raised.cells == 0 && summary.stranded == 0;
}

}  // namespace spillpoint::cli
