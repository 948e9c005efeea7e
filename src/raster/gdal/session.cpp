#include "raster/gdal/session.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "files/errors.hpp"

namespace spillpoint::raster {
namespace {

// Rows are read and written once, in order, so GDAL's default cache would only double the memory.
constexpr GIntBig cache_bytes = 16 << 20;

std::mutex failure_mutex;  // GDAL's compressing threads report here too.
std::optional<std::string> first_failure;

/// The first failure names the cause; those after it only repeat that something failed.
void CPL_STDCALL keep_first_failure(CPLErr severity, CPLErrorNum, const char* message) {
  const std::lock_guard lock(failure_mutex);
  if (severity >= CE_Failure && !first_failure) first_failure = message;
}

std::optional<std::string> take_failure() {
  const std::lock_guard lock(failure_mutex);
  return std::exchange(first_failure, std::nullopt);
}

void set_default(const char* option, const char* value) {
  if (CPLGetConfigOption(option, nullptr) == nullptr) CPLSetConfigOption(option, value);
}

}  // namespace

void start_gdal() {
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
  const std::lock_guard lock(failure_mutex);
  return first_failure.has_value();
}

void fail(std::string_view file, std::string_view action) {
  std::string text = take_failure().value_or("");
  std::ranges::replace(text, '\n', ' ');
  throw failure("{}: {}{}{}", file, action, text.empty() ? "" : ": ", text);
}

void forgive() {
  take_failure();
}

GDALDatasetUniquePtr open_dataset(const std::string& path, std::string_view name) {
  GDALDatasetUniquePtr dataset(
      GDALDataset::Open(path.c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR));
  if (dataset) forgive();  // Drivers that were tried first may have complained.
  check(dataset != nullptr, name, "cannot open it as a raster");
  return dataset;
}

std::vector<std::string> files_of(GDALDataset& dataset) {
  const CPLStringList list(dataset.GetFileList());
  std::vector<std::string> files(list.size());
  for (int i = 0; i < list.size(); ++i) files[i] = list[i];
  return files;
}

}  // namespace spillpoint::raster
