// The one file of this folder that is linked into the program.
#include <dlfcn.h>

#include <filesystem>

#include "files/errors.hpp"
#include "raster/raster.hpp"
#include "raster/workbook.hpp"

namespace spillpoint::raster {
namespace {

template <typename Entry>
Entry* load(const char* symbol, const std::string& path, const char* kind) {
  // $ORIGIN is the program's folder, but to a sanitizer's dlopen it would be the sanitizer's.
  const auto file =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename(SPILLPOINT_RASTER_MODULE);
  void* module = dlopen(file.c_str(), RTLD_LAZY);
  void* entry = module == nullptr ? nullptr : dlsym(module, symbol);
  if (entry == nullptr) {
    throw failure("{}: {} need GDAL; install it and build again ({})", path, kind, dlerror());
  }
  return reinterpret_cast<Entry*>(entry);
}

}  // namespace

std::unique_ptr<Raster> open(const std::string& path, int band) {
  return std::unique_ptr<Raster>(load<decltype(spillpoint_open_raster)>(
      "spillpoint_open_raster", path, "rasters")(path, band));
}

const Workbooks& workbooks(const std::string& name) {
  return *load<decltype(spillpoint_workbooks)>("spillpoint_workbooks", name, "workbooks")();
}

}  // namespace spillpoint::raster
