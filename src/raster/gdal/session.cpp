// Calling GDAL safely: its set-up, its errors, opening a file, and which files that touches.
#include <algorithm>
#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "files/scratch.hpp"
#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

// Rows are read and written once, in order, so GDAL's default cache would only double the memory.
constexpr GIntBig cache_bytes = 16 << 20;

// A thread of ours keeps its own failures, so that a reader's is not blamed on the output. GDAL's
// compressing threads share one place.
thread_local bool is_our_thread = false;
thread_local std::optional<std::string> own_failure;
std::mutex shared_mutex;
std::optional<std::string> shared_failure;

/// The first failure names the cause; those after it only repeat that something failed.
void CPL_STDCALL keep_first_failure(CPLErr severity, CPLErrorNum, const char* message) {
  const std::lock_guard lock(shared_mutex);
  std::optional<std::string>& first = is_our_thread ? own_failure : shared_failure;
  if (severity >= CE_Failure && !first) first = message;
}

std::optional<std::string> take_failure() {
  const std::lock_guard lock(shared_mutex);
  return std::exchange(own_failure ? own_failure : shared_failure, std::nullopt);
}

/// GDAL knows the copy of a pipe by a path that means nothing to the user.
void rename_copies(std::string& text, std::string_view name) {
  constexpr std::string_view prefix = files::Scratch::path_prefix;
  for (std::size_t at = text.find(prefix); at != std::string::npos;
       at = text.find(prefix, at + name.size())) {
    text.replace(at, text.find_first_not_of("0123456789", at + prefix.size()) - at, name);
  }
}

void set_default(const char* option, const char* value) {
  if (CPLGetConfigOption(option, nullptr) == nullptr) CPLSetConfigOption(option, value);
}

/// Adds the local files that a name in GDAL's syntax stands for, such as a.zip for
/// /vsizip/a.zip/dem.tif, or dem.nc for NETCDF:"dem.nc":z. A path may be relative to `folder`.
void add_local_files(const std::string& name, const std::filesystem::path& folder,
                     std::set<std::string>& files) {
  auto parts = take_strings(CSLTokenizeString2(name.c_str(), "{}\",:", 0));
  parts.push_back(name);
  for (std::string_view part : parts) {
    while (part.starts_with("/vsi") || part.starts_with("vsi")) {
      if (part.find('/', 1) == std::string_view::npos || std::filesystem::exists(part)) break;
      part.remove_prefix(part.find('/', 1) + 1);
    }
    std::error_code absent;
    for (auto path = folder / part; path.has_relative_path(); path = path.parent_path()) {
      if (is_regular_file(path, absent)) files.insert(path);
    }
  }
}

/// GDAL leaves a source such as NETCDF:"dem.nc":z out of a VRT's files, so its XML is asked too.
void add_named_sources(const CPLXMLNode* node, const std::filesystem::path& folder,
                       std::set<std::string>& files) {
  for (; node != nullptr; node = node->psNext) {
    if (EQUAL(node->pszValue, "SourceFilename") || EQUAL(node->pszValue, "SourceDataset")) {
      const bool is_relative = CPLTestBoolean(CPLGetXMLValue(node, "relativeToVRT", "0")) != 0;
      add_local_files(CPLGetXMLValue(node, "", ""), is_relative ? folder : "", files);
    }
    add_named_sources(node->psChild, folder, files);
  }
}

void add_files_behind(GDALDatasetH dataset, std::set<std::string>& opened,
                      std::set<std::string>& files) {
  const CSLConstList xml = GDALGetMetadata(dataset, "xml:VRT");
  const bool is_vrt = xml != nullptr && *xml != nullptr;
  if (is_vrt) {
    add_named_sources(XmlTree(CPLParseXMLString(*xml)),
                      std::filesystem::path(GDALGetDescription(dataset)).parent_path(), files);
  }
  for (const std::string& name : files_of(dataset)) {
    add_local_files(name, "", files);
    if (!is_vrt || !VSIIsLocal(name.c_str()) || !opened.insert(name).second) continue;
    if (const Dataset source = try_to_open(name, GDAL_OF_RASTER))
      add_files_behind(source, opened, files);
  }
}

}  // namespace

void start_gdal() {
  is_our_thread = true;
  static std::once_flag started;
  std::call_once(started, [] {
    CPLSetErrorHandler(keep_first_failure);
    if (CPLGetConfigOption("GDAL_CACHEMAX", nullptr) == nullptr) GDALSetCacheMax64(cache_bytes);
    // A text grid would be guessed as Int32 or Float32, which loses digits and can read nan as 0.
    set_default("AAIGRID_DATATYPE", "Float64");
    set_default("GRASSASCIIGRID_DATATYPE", "Float64");
    set_default("GDAL_TIFF_INTERNAL_MASK", "YES");
    set_default("GTIFF_REPORT_COMPD_CS", "YES");
    set_default("GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE");
    set_default("CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO");  // Reading must leave no file behind.
    GDALAllRegister();
    ignore_failures();
  });
}

bool has_failed() {
  const std::lock_guard lock(shared_mutex);
  return own_failure || shared_failure;
}

void fail(std::string_view file, std::string_view action) {
  std::string text = take_failure().value_or("");
  std::ranges::replace(text, '\n', ' ');
  rename_copies(text, file);
  throw failure("{}: {}{}{}", file, action, text.empty() ? "" : ": ", text);
}

void ignore_failures() {
  own_failure.reset();
}

Dataset open_dataset(const std::string& path, std::string_view name) {
  // An uncompressed GeoTIFF is then read past the cache, and a strip in part.
  const ScopedSetting direct("GTIFF_DIRECT_IO", path.starts_with("/vsi") ? "NO" : "YES");
  Dataset dataset = try_to_open(path, GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR);
  if (dataset) ignore_failures();  // Drivers that were tried first may have complained.
  const bool is_copy = path.starts_with(files::Scratch::path_prefix);
  check(dataset != nullptr, name,
        fmt::format(
            "cannot open it as a raster{}",
            is_copy ? " (a GeoPackage, or a format with side files, must be saved first)" : ""));
  return dataset;
}

std::vector<std::string> files_of(GDALDatasetH dataset) {
  return take_strings(GDALGetFileList(dataset));
}

std::vector<std::string> files_behind(GDALDatasetH dataset) {
  std::set<std::string> opened = {GDALGetDescription(dataset)};
  std::set<std::string> files;
  add_files_behind(dataset, opened, files);
  ignore_failures();  // A source that cannot be opened fails later, when it is read.
  return {files.begin(), files.end()};
}

std::vector<std::string> files_behind(const std::vector<std::string>& paths) {
  std::set<std::string> files;
  for (const std::string& path : paths) add_local_files(path, "", files);
  return {files.begin(), files.end()};
}

void GdalRaster::limit_cache(std::size_t bytes) {
  GDALSetCacheMax64(static_cast<GIntBig>(bytes));
  CPLSetConfigOption("GDAL_MAX_DATASET_POOL_SIZE", std::to_string(open_sources).c_str());
}

std::vector<std::string> GdalRaster::side_files(const std::string& name) const {
  std::vector<std::string> files = {name + ".aux.xml", name + ".ovr", name + ".msk"};
  if (!std::filesystem::is_regular_file(name)) return files;
  const std::string stem = std::filesystem::path(name).replace_extension();
  if (const Dataset older = try_to_open(name, GDAL_OF_RASTER)) {
    for (const std::string& file : files_of(older)) {
      if (file == stem + ".stx" || (file == stem + ".prj" && other_owner_of_prj(name).empty()))
        files.push_back(file);
    }
  }
  ignore_failures();
  return files;
}

const Module* spillpoint_module() {
  static const Module module = {GDALVersionInfo("RELEASE_NAME"),
                                [](const std::string& path, const std::string& name,
                                   const Reading& reading) -> std::unique_ptr<Raster> {
                                  start_gdal();
                                  auto raster = std::make_unique<GdalRaster>(path, name, reading);
                                  raster->measure(reading);
                                  return raster;
                                },
                                read_sheet,
                                write_sheet,
                                unpack,
                                open_bytes,
                                files_behind,
                                holds_shapes,
                                read_lines,
                                metres_between};
  return &module;
}

}  // namespace spillpoint::raster
