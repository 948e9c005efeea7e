// The one file of this folder that is linked into the program.
#include <dlfcn.h>

#include <filesystem>

#include "files/errors.hpp"
#include "raster/raster.hpp"
#include "raster/workbook.hpp"

namespace spillpoint::raster {
namespace {

/// The module lies beside the program until they are installed.
void* find_entry(const char* symbol) {
  // $ORIGIN is the program's folder, but to a sanitizer's dlopen it would be the sanitizer's.
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  auto file = folder / SPILLPOINT_RASTER_MODULE;
  if (!exists(file)) file = folder / SPILLPOINT_MODULE_FOLDER / SPILLPOINT_RASTER_MODULE;
  void* module = dlopen(file.c_str(), RTLD_LAZY);
  return module == nullptr ? nullptr : dlsym(module, symbol);
}

template <typename Entry>
Entry* load(const char* symbol, const std::string& path, const char* kind) {
  void* entry = find_entry(symbol);
  if (entry == nullptr) {
    throw failure("{}: {} need GDAL; install it and build again ({})", path, kind, dlerror());
  }
  return reinterpret_cast<Entry*>(entry);
}

}  // namespace

std::unique_ptr<Raster> open(const std::string& path, const std::string& name, int band) {
  return std::unique_ptr<Raster>(load<decltype(spillpoint_open_raster)>(
      "spillpoint_open_raster", name, "rasters")(path, name, band));
}

std::optional<std::string> gdal_version() {
  void* entry = find_entry("spillpoint_gdal_version");
  if (entry == nullptr) return std::nullopt;
  return reinterpret_cast<decltype(&spillpoint_gdal_version)>(entry)();
}

const Workbooks& workbooks(const std::string& name) {
  return *load<decltype(spillpoint_workbooks)>("spillpoint_workbooks", name, "workbooks")();
}

}  // namespace spillpoint::raster
