// The one file of this folder that is linked into the program.
#include <dlfcn.h>

#include <filesystem>

#include "files/errors.hpp"
#include "raster/raster.hpp"

namespace spillpoint::raster {

std::unique_ptr<Raster> open(const std::string& path) {
  // $ORIGIN is the program's folder, but to a sanitizer's dlopen it would be the sanitizer's.
  const auto file =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename(SPILLPOINT_RASTER_MODULE);
  void* module = dlopen(file.c_str(), RTLD_LAZY);
  void* entry = module == nullptr ? nullptr : dlsym(module, "spillpoint_open_raster");
  if (entry == nullptr) {
    throw failure("{}: rasters need GDAL; install it and build again ({})", path, dlerror());
  }
  return std::unique_ptr<Raster>(reinterpret_cast<decltype(&spillpoint_open_raster)>(entry)(path));
}

}  // namespace spillpoint::raster
