#include <filesystem>

#include "raster/gdal/parts.hpp"
#include "raster/gdal/session.hpp"

namespace spillpoint::raster {
namespace {

class GdalRaster final : public Raster {
 public:
  explicit GdalRaster(const std::string& path)
      : name_(path),
        dataset_(open_dataset(path, path)),
        band_(first_band(*dataset_, path)),
        description_(describe(band_, path)) {}

  [[nodiscard]] const Description& description() const override { return description_; }

  Mask read(void* cells) override { return read_cells(band_, description_, name_, cells); }

  Sinks read_sinks(const std::string& path) override { return raster::read_sinks(*dataset_, path); }

  void require_format(const std::string& name) const override { driver_for(name); }

  void write_like(const void* cells, Cell type, const Destination& destination) override {
    write_cells(band_, description_, cells, type, destination);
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

Raster* spillpoint_open_raster(const std::string& path) {
  start_gdal();
  return new GdalRaster(path);
}

}  // namespace spillpoint::raster
