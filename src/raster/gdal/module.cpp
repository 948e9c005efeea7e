#include <filesystem>

#include "raster/gdal/parts.hpp"
#include "raster/gdal/session.hpp"

namespace spillpoint::raster {
namespace {

class GdalRaster final : public Raster {
 public:
  GdalRaster(const std::string& path, int band)
      : name_(path),
        dataset_(open_dataset(path, path)),
        band_(band_of(*dataset_, band, path)),
        description_(describe(band_, path)) {}

  [[nodiscard]] const Description& description() const override { return description_; }

  Mask read(void* cells, const Progress& progress) override {
    return read_cells(band_, description_, name_, cells, progress);
  }

  Sinks read_sinks(const std::string& path) override {
    std::optional<Sinks> sinks = read_vector_sinks(*dataset_, description_.geometry, path);
    return sinks ? std::move(*sinks) : read_raster_sinks(*dataset_, path);
  }

  void require_format(const Destination& destination, Cell type) const override {
    raster::require_format(destination, type_of(band_, type));
  }

  void write_like(const void* cells, const Description& description,
                  const Destination& destination) override {
    write_cells(band_, description_, cells, description, destination);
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
  std::string name_;
  GDALDatasetUniquePtr dataset_;
  GDALRasterBand& band_;
  Description description_;
};

}  // namespace

Raster* spillpoint_open_raster(const std::string& path, int band) {
  start_gdal();
  return new GdalRaster(path, band);
}

}  // namespace spillpoint::raster
