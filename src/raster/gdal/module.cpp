#include <filesystem>
#include <mutex>

#include "raster/gdal/parts.hpp"
#include "raster/gdal/session.hpp"

namespace spillpoint::raster {
namespace {

class GdalRaster final : public Raster {
 public:
  GdalRaster(const std::string& path, const std::string& name, int band)
      : path_(path),
        name_(name),
        dataset_(open_dataset(path, name)),
        band_(band_of(*dataset_, band, name)),
        description_(describe(band_, name)) {
    require_whole_file(band_, name);
  }

  [[nodiscard]] const Description& description() const override { return description_; }

  Mask read(const Window& window, void* cells) override {
    start_gdal();
    GDALRasterBand* band = borrow_band();
    Mask hidden = read_cells(*band, description_, window, name_, cells);
    const std::lock_guard lock(mutex_);
    idle_.push_back(band);
    return hidden;
  }

  void limit_cache(std::size_t bytes) override {
    GDALSetCacheMax64(static_cast<GIntBig>(bytes));
    CPLSetConfigOption("GDAL_MAX_DATASET_POOL_SIZE", std::to_string(open_sources).c_str());
  }

  Sinks open_sinks(const std::string& path) override {
    std::optional<Sinks> sinks = open_vector_sinks(*dataset_, description_.geometry, path);
    return sinks ? std::move(*sinks) : open_raster_sinks(*dataset_, path);
  }

  void require_format(const Destination& destination, Cell type) const override {
    raster::require_format(destination, type_of(band_, type));
  }

  [[nodiscard]] WritingNeeds needs_of(const Destination& destination) const override {
    return raster::needs_of(*dataset_, destination);
  }

  std::unique_ptr<Writer> create_like(const Description& description,
                                      const Destination& destination) override {
    return raster::create_like(band_, description_, description, destination);
  }

  [[nodiscard]] std::optional<int> epsg_code(const std::string& name) const override {
    return raster::epsg_code(*dataset_, name);
  }

  void write_geopackage(const Layer& layer, const Destination& destination) override {
    raster::write_geopackage(*dataset_, layer, destination);
  }

  void write_picture(const void* pixels, int width, int height,
                     const Destination& destination) override {
    raster::write_picture(pixels, width, height, destination);
  }

  [[nodiscard]] std::vector<std::string> side_files(const std::string& name) const override {
    std::vector<std::string> files = {name + ".aux.xml", name + ".ovr", name + ".msk"};
    if (!std::filesystem::is_regular_file(name)) return files;
    const std::string stem = std::filesystem::path(name).replace_extension();
    if (const GDALDatasetUniquePtr older{GDALDataset::Open(name.c_str(), GDAL_OF_RASTER)}) {
      for (const std::string& file : files_of(*older)) {
        if (file == stem + ".prj" || file == stem + ".stx") files.push_back(file);
      }
    }
    forgive();
    return files;
  }

 private:
  /// One dataset serves one thread, so a further reader opens the file again.
  GDALRasterBand* borrow_band() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) {
      GDALRasterBand& band =
          band_of(*others_.emplace_back(open_dataset(path_, name_)), band_.GetBand(), name_);
      check(band.GetRasterDataType() == band_.GetRasterDataType(), name_,
            "it changed while it was read");
      return &band;
    }
    GDALRasterBand* band = idle_.back();
    idle_.pop_back();
    return band;
  }

  std::string path_;
  std::string name_;
  GDALDatasetUniquePtr dataset_;
  GDALRasterBand& band_;
  Description description_;
  std::mutex mutex_;
  std::vector<GDALRasterBand*> idle_ = {&band_};
  std::vector<GDALDatasetUniquePtr> others_;
};

}  // namespace

const char* spillpoint_gdal_version() {
  return GDALVersionInfo("RELEASE_NAME");
}

Raster* spillpoint_open_raster(const std::string& path, const std::string& name, int band) {
  start_gdal();
  return new GdalRaster(path, name, band);
}

}  // namespace spillpoint::raster
