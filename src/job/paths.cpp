#include "job/paths.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "files/errors.hpp"
#include "files/staging.hpp"
#include "files/streams.hpp"
#include "table/text.hpp"
#include "table/text_grid.hpp"

namespace spillpoint::job {
namespace {

namespace fs = std::filesystem;

bool is_text_grid(const Source& source) {
  std::string start(table::grid_header_bytes, '\0');
  start.resize(
      source.is_virtual()
          ? raster::gdal(source.path, "archives").open_bytes(source.path, source.path)(0, start)
          : files::Input(source.path).read(start));
  return table::is_text_grid(start);
}

/// A pipe, such as the shell's <(...), cannot be looked into and then read.
bool is_pipe(const std::string& path) {
  std::error_code absent;
  return path == "-" || path == "/dev/stdin" || fs::is_other(path, absent);
}

bool has_header_file(const std::string& path) {
  return std::ranges::any_of(std::array{".hdr", ".HDR"}, [&](const char* extension) {
    return fs::exists(fs::path(path).replace_extension(extension)) || fs::exists(path + extension);
  });
}

}  // namespace

Source::Source(const std::string& input) : path(input), extension(table::extension_of(input)) {
  if (table::is_one_of(extension, {".gz", ".zip"}) && !is_virtual() && !is_pipe(input))
    path = raster::gdal(input, "archives").unpack(input);
  extension = table::extension_of(
      path.starts_with("/vsigzip/") && extension == ".gz" ? fs::path(path).stem().string() : path);
  if (table::is_one_of(extension, {".parquet", ".pq", ".geoparquet"}))
    throw failure("{}: Parquet files cannot be read; save the table as CSV", input);
}

Source::Kind Source::kind() const {
  if (is_pipe(path) || table::is_one_of(extension, {".csv", ".tsv", ".txt", ".dat", ".rdb"}))
    return Kind::text;
  if (table::is_one_of(extension, {".xlsx", ".xls", ".ods"})) return Kind::workbook;
  if (extension == ".gpx") return Kind::lines;
  const raster::Module* gdal = table::is_one_of(extension, {".tif", ".tiff", ".nc", ".asc", ".vrt"})
                                   ? nullptr
                                   : raster::find_gdal();
  return gdal != nullptr && gdal->holds_shapes(path) ? Kind::lines : Kind::other;
}

bool is_table(const std::string& path) {
  const Source source(path);
  const Source::Kind kind = source.kind();
  return kind == Source::Kind::text
             ? is_pipe(path) || (!is_text_grid(source) && !has_header_file(path))
             : kind != Source::Kind::other;
}

void require_sense(const Paths& paths, Action action, const terrain::Options& options) {
  try {
    check_options(action, options, !paths.sinks.empty(), as_flag);
  } catch (const std::invalid_argument& error) {
    throw failure("{}: {}", paths.input_name(), error.what());
  }
}

void require_separate_outputs(const Paths& paths, const std::string& result) {
  const std::array<std::pair<const char*, std::string>, 8> outputs = {{{"-o", result},
                                                                       {"--json", paths.json},
                                                                       {"--report", paths.report},
                                                                       {"--change", paths.change},
                                                                       {"--curves", paths.curves},
                                                                       {"--ids", paths.ids},
                                                                       {"--wet-at", paths.wet_at},
                                                                       {"--plot", paths.plot}}};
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

}  // namespace spillpoint::job
