// The one file of this folder that is linked into the program.
#include <dlfcn.h>

#include <filesystem>

#include "files/errors.hpp"
#include "raster/raster.hpp"

namespace spillpoint::raster {

/// The module lies beside the program until they are installed.
const Module* find_gdal() {
  // $ORIGIN is the program's folder, but to a sanitizer's dlopen it would be the sanitizer's.
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  auto file = folder / SPILLPOINT_RASTER_MODULE;
  if (!exists(file)) file = folder / SPILLPOINT_MODULE_FOLDER / SPILLPOINT_RASTER_MODULE;
  void* module = dlopen(file.c_str(), RTLD_LAZY);
  void* entry = module == nullptr ? nullptr : dlsym(module, "spillpoint_module");
  return entry == nullptr ? nullptr : reinterpret_cast<decltype(&spillpoint_module)>(entry)();
}

const Module& gdal(const std::string& name, const char* kind) {
  if (const Module* module = find_gdal()) return *module;
  const std::string cause = dlerror();
  // A library that is there but cannot be loaded has most often met a limit on memory.
  const bool is_absent =
      cause.find("No such file") != std::string::npos || cause.find("symbol") != std::string::npos;
  throw failure("{}: {} need GDAL{} ({})", name, kind,
                is_absent ? "; install it and build again"
                          : ", which cannot be loaded; a limit such as ulimit -v may be too low",
                cause);
}

}  // namespace spillpoint::raster
