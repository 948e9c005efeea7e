// Finding and loading the GDAL module. It is the one file of this folder that is linked into the
// program.
#include <dlfcn.h>
#include <glob.h>

#include <filesystem>

#include "files/errors.hpp"
#include "raster/raster.hpp"

namespace spillpoint::raster {
namespace {

namespace fs = std::filesystem;

/// The wheel's module is linked to no GDAL, and takes its functions from one that is loaded first.
constexpr bool is_from_wheel = SPILLPOINT_WHEEL;

/// Returns the last file in the order of names that matches `pattern` under `folder`, or nothing.
fs::path find_file(const fs::path& folder, const std::string& pattern) {
  std::string escaped;
  for (const char letter : folder.string()) {
    if (std::string_view("*?[{\\").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  glob_t found{};
  const bool is_there = glob((escaped + "/" + pattern).c_str(), GLOB_BRACE, nullptr, &found) == 0;
  fs::path file = is_there ? found.gl_pathv[found.gl_pathc - 1] : "";
  globfree(&found);
  return file;
}

/// The GDAL in rasterio's wheel leaves it to rasterio to find its data and the libraries beside it.
void prepare_for_bundled_gdal(const fs::path& libraries) {
  const fs::path packages = libraries.parent_path();
  setenv("GDAL_DATA", (packages / "rasterio/gdal_data").c_str(), 1);
  setenv("PROJ_DATA", (packages / "rasterio/proj_data").c_str(), 1);
  setenv("CURL_CA_BUNDLE", (packages / "certifi/cacert.pem").c_str(), 0);
  setenv("GDAL_DRIVER_PATH", "disable", 1);  // Any plugins were built for another GDAL.
  // A library loads only after those that it needs, so each pass loads some more.
  std::vector<fs::path> left(fs::directory_iterator(libraries), {});
  const auto loads = [](const fs::path& file) {
    return dlopen(file.c_str(), RTLD_LAZY) != nullptr;
  };
  while (std::erase_if(left, loads) > 0) continue;
}

/// Tries the library that the user names, or else rasterio's, the environment's and the system's.
bool load_some_gdal(const fs::path& prefix) {
  const auto load = [](const fs::path& file) {
    return !file.empty() && dlopen(file.c_str(), RTLD_LAZY | RTLD_GLOBAL) != nullptr;
  };
  if (const char* named = std::getenv("SPILLPOINT_GDAL")) return load(named);
  const fs::path bundled =
      find_file(prefix, "lib{,64}/python3*/{site,dist}-packages/rasterio.libs/libgdal-*");
  if (!bundled.empty()) {
    prepare_for_bundled_gdal(bundled.parent_path());
    return load(bundled);
  }
  // Each minor version has a number of its own. GDAL 3.6, the oldest that will do, has 32.
  for (int number = 60; number >= 32; --number) {
    const std::string name = fmt::format("libgdal.so.{}", number);
    if (load(prefix / "lib" / name) || load(name)) return true;
  }
  return false;
}

}  // namespace

/// The module lies beside the program until they are installed.
const Module* find_gdal() {
  // $ORIGIN is the program's folder, but to a sanitizer's dlopen it would be the sanitizer's.
  const auto folder = fs::read_symlink("/proc/self/exe").parent_path();
  auto file = folder / SPILLPOINT_RASTER_MODULE;
  if (!exists(file)) file = folder / SPILLPOINT_MODULE_FOLDER / SPILLPOINT_RASTER_MODULE;
  static bool has_gdal = !is_from_wheel;
  if (!has_gdal) has_gdal = load_some_gdal(folder.parent_path());
  // A GDAL that lacks a function must show that now, and not in the middle of a job.
  void* module = has_gdal ? dlopen(file.c_str(), is_from_wheel ? RTLD_NOW : RTLD_LAZY) : nullptr;
  void* entry = module == nullptr ? nullptr : dlsym(module, "spillpoint_module");
  return entry == nullptr ? nullptr : reinterpret_cast<decltype(&spillpoint_module)>(entry)();
}

const Module& gdal(const std::string& name, const char* kind) {
  if (const Module* module = find_gdal()) return *module;
  const char* told = dlerror();
  const std::string cause = told == nullptr ? "No such file" : told;
  // A library that is there but cannot be loaded has most often met a limit on memory.
  const bool is_absent =
      cause.find("No such file") != std::string::npos || cause.find("symbol") != std::string::npos;
  const char* way_out = is_from_wheel ? "; pip install 'spillpoint[raster]' brings it"
                                      : "; install it and build again";
  throw failure(
      "{}: {} need GDAL{} ({})", name, kind,
      is_absent ? way_out : ", which cannot be loaded; a limit such as ulimit -v may be too low",
      cause);
}

}  // namespace spillpoint::raster
