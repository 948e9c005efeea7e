// Calling GDAL safely: its set-up, its errors, and opening a file.
#pragma once

#include <gdal_priv.h>

#include <string>
#include <string_view>
#include <vector>

namespace spillpoint::raster {

/// Every thread that is to use GDAL calls it first. It is safe to call again.
void start_gdal();

/// Throws, with the first failure that GDAL has reported as the cause.
[[noreturn]] void fail(std::string_view file, std::string_view action);

bool has_failed();

/// Throws if `succeeded` is false, or if GDAL has reported a failure since the last call. Many of
/// its functions report success on a full disk, so the second test matters.
inline void check(bool succeeded, std::string_view file, std::string_view action) {
  if (!succeeded || has_failed()) fail(file, action);
}

/// Forgets failures that were expected.
void forgive();

GDALDatasetUniquePtr open_dataset(const std::string& path, std::string_view name);

/// The files that GDAL lists for a dataset: its own, and those that a VRT names directly.
std::vector<std::string> files_of(GDALDataset& dataset);

/// Every local file that reading the dataset may touch, which no output may overwrite: also the
/// sources of its sources, their side files, and the archives that hold any of them.
std::vector<std::string> files_behind(GDALDataset& dataset);

}  // namespace spillpoint::raster
