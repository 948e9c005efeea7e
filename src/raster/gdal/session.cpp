#include "raster/gdal/session.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "files/errors.hpp"
#include "files/scratch.hpp"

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
    GDALAllRegister();
    forgive();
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

void forgive() {
  own_failure.reset();
}

GDALDatasetUniquePtr open_dataset(const std::string& path, std::string_view name) {
  // An uncompressed GeoTIFF is then read past the cache, and a strip in part.
  const CPLConfigOptionSetter direct("GTIFF_DIRECT_IO", path.starts_with("/vsi") ? "NO" : "YES",
                                     false);
  GDALDatasetUniquePtr dataset(
      GDALDataset::Open(path.c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR));
  if (dataset) forgive();  // Drivers that were tried first may have complained.
  const bool is_copy = path.starts_with(files::Scratch::path_prefix);
  check(dataset != nullptr, name,
        fmt::format(
            "cannot open it as a raster{}",
            is_copy ? " (a GeoPackage, or a format with side files, must be saved first)" : ""));
  return dataset;
}

std::vector<std::string> files_of(GDALDataset& dataset) {
  const CPLStringList list(dataset.GetFileList());
  std::vector<std::string> files(list.size());
  for (int i = 0; i < list.size(); ++i) files[i] = list[i];
  return files;
}

}  // namespace spillpoint::raster
