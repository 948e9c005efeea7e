// Owners for the handles of GDAL's C interface. The module uses nothing else of GDAL, because only
// that interface stays the same between versions: one build then works with whichever is installed.
#pragma once

#include <cpl_conv.h>
#include <cpl_minixml.h>
#include <cpl_string.h>
#include <gdal.h>
#include <ogr_api.h>
#include <ogr_srs_api.h>

#include <memory>
#include <string>
#include <vector>

namespace spillpoint::raster {

/// Passes for its handle in a call, and gives the handle to `destroy` in the end.
template <typename Handle, auto destroy>
class Owned {
 public:
  Owned() = default;
  explicit Owned(Handle handle) : owner_(handle) {}

  operator Handle() const { return owner_.get(); }
  void reset(Handle handle = nullptr) { owner_.reset(handle); }
  [[nodiscard]] Handle release() { return owner_.release(); }

 private:
  struct Destroyer {
    void operator()(Handle handle) const { destroy(handle); }
  };
  std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer> owner_;
};

using Dataset = Owned<GDALDatasetH, GDALClose>;
using Crs = Owned<OGRSpatialReferenceH, OSRRelease>;
using Transformation = Owned<OGRCoordinateTransformationH, OCTDestroyCoordinateTransformation>;
using Feature = Owned<OGRFeatureH, OGR_F_Destroy>;
using Shape = Owned<OGRGeometryH, OGR_G_DestroyGeometry>;
using XmlTree = Owned<CPLXMLNode*, CPLDestroyXMLNode>;
using NamedArray = Owned<GDALMDArrayH, GDALMDArrayRelease>;

/// Takes over a list of strings that GDAL has made.
inline std::vector<std::string> take_strings(char** list) {
  const Owned<char**, CSLDestroy> owner(list);
  return {list, list + CSLCount(list)};
}

/// A driver's options. Names are in any letter case.
class DriverOptions {
 public:
  DriverOptions() = default;
  /// Each option is NAME=VALUE.
  explicit DriverOptions(const std::vector<std::string>& options) {
    for (const std::string& option : options)
      list_.reset(CSLAddString(list_.release(), option.c_str()));
  }

  void set(const char* name, const std::string& value) {
    list_.reset(CSLSetNameValue(list_.release(), name, value.c_str()));
  }
  void set_default(const char* name, const std::string& value) {
    if (!has(name)) set(name, value);
  }
  [[nodiscard]] bool has(const char* name) const { return get(name, nullptr) != nullptr; }
  [[nodiscard]] const char* get(const char* name, const char* otherwise) const {
    return CSLFetchNameValueDef(list(), name, otherwise);
  }
  [[nodiscard]] char** list() const { return list_; }

 private:
  Owned<char**, CSLDestroy> list_;
};

/// Sets one of GDAL's configuration options, for this thread and until the end of the scope.
class ScopedSetting {
 public:
  ScopedSetting(const char* name, const char* value) : name_(name) {
    CPLSetThreadLocalConfigOption(name, value);
  }
  ScopedSetting(const ScopedSetting&) = delete;
  ScopedSetting& operator=(const ScopedSetting&) = delete;
  ~ScopedSetting() { CPLSetThreadLocalConfigOption(name_, nullptr); }

 private:
  const char* name_;
};

/// Is null if the file cannot be opened as that kind.
inline Dataset try_to_open(const std::string& path, unsigned kind) {
  return Dataset(GDALOpenEx(path.c_str(), kind, nullptr, nullptr, nullptr));
}

inline bool is_from(GDALDatasetH dataset, const char* driver) {
  return GDALGetDatasetDriver(dataset) != nullptr &&
         EQUAL(GDALGetDescription(GDALGetDatasetDriver(dataset)), driver);
}

inline std::vector<OGRLayerH> layers_of(GDALDatasetH dataset) {
  std::vector<OGRLayerH> layers(GDALDatasetGetLayerCount(dataset));
  for (int i = 0; OGRLayerH & layer : layers) layer = GDALDatasetGetLayer(dataset, i++);
  return layers;
}

template <typename Visit>
void each_feature(OGRLayerH layer, Visit visit) {
  OGR_L_ResetReading(layer);
  while (const Feature feature{OGR_L_GetNextFeature(layer)}) visit(OGRFeatureH{feature});
}

/// The members of a collection, or the rings of a polygon.
inline std::vector<OGRGeometryH> parts_of(OGRGeometryH shape) {
  std::vector<OGRGeometryH> parts(OGR_G_GetGeometryCount(shape));
  for (int i = 0; OGRGeometryH & part : parts) part = OGR_G_GetGeometryRef(shape, i++);
  return parts;
}

/// A copy in which arcs have become straight pieces.
inline Shape straightened(OGRGeometryH shape) {
  return Shape(OGR_G_GetLinearGeometry(shape, 0, nullptr));
}

}  // namespace spillpoint::raster
