// A plain GeoTIFF is written tile by tile, past GDAL's cache. Any other output is a CreateCopy: of
// the cells where they lie if they all come at once, and otherwise of a scratch GeoTIFF.
#include <algorithm>
#include <array>
#include <cmath>
#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

void set_nodata(GDALRasterBandH band, const Description& description) {
  const terrain::Value nodata = description.nodata.value_or(NAN);
  if (description.type.is_float || description.type.bytes < 8) {
    GDALSetRasterNoDataValue(band, static_cast<double>(nodata));
  } else {
    description.type.is_signed
        ? GDALSetRasterNoDataValueAsInt64(band, static_cast<std::int64_t>(nodata))
        : GDALSetRasterNoDataValueAsUInt64(band, static_cast<std::uint64_t>(nodata));
  }
}

/// Gives `dataset` the model's place, and what `description` says of its cells. Other metadata is
/// left behind, since statistics among it would be stale.
void label_like(const GdalRaster& source, const Description& description, GDALDatasetH dataset) {
  copy_place(source.place(), dataset);
  const Description& original = source.description();
  GDALRasterBandH model = source.band();
  GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
  // A tag that names no cell is kept too.
  if (description.content.empty() && description.nodata == original.nodata &&
      GDALGetRasterDataType(band) == GDALGetRasterDataType(model) &&
      description.nodata_is_nan == original.nodata_is_nan) {
    copy_nodata(model, band);
  } else if (description.nodata || description.nodata_is_nan) {
    set_nodata(band, description);
  }
  if (description.units.scale != 1 || description.units.offset != 0) {
    GDALSetRasterScale(band, description.units.scale);
    GDALSetRasterOffset(band, description.units.offset);
  }
  GDALSetRasterUnitType(band, description.height_unit.c_str());
  if (description.is_depth && original.is_depth)
    GDALSetMetadataItem(band, "positive", "down", nullptr);
  GDALSetDescription(
      band, description.content.empty() ? GDALGetDescription(model) : description.content.c_str());
  if (description.has_mask) GDALCreateDatasetMaskBand(dataset, GMF_PER_DATASET);
}

int CPL_STDCALL tell_progress(double share, const char*, void* destination) {
  if (const Progress& progress = static_cast<const Destination*>(destination)->progress)
    progress(share);
  return TRUE;
}

void copy_to_file(GDALDatasetH dataset, const DriverOptions& options, Destination destination) {
  Dataset written(GDALCreateCopy(driver_for(destination), destination.path.c_str(), dataset, FALSE,
                                 options.list(), tell_progress, &destination));
  const bool created = written != nullptr;
  written.reset();
  check(created, destination.name, "cannot write it");
}

Mask visible_cells(const Mask& hidden) {
  Mask visible(hidden.size());
  std::ranges::transform(hidden, visible.begin(), [](auto flag) { return flag != 0 ? 0 : 255; });
  return visible;
}

class GdalWriter final : public Writer {
 public:
  GdalWriter(const GdalRaster& source, std::vector<std::string>& warnings, Description description,
             Destination destination)
      : source_(source),
        warnings_(warnings),
        model_(source.band()),
        description_(std::move(description)),
        destination_(std::move(destination)),
        options_(creation_options(GDALGetBandDataset(model_), destination_)),
        type_(gdal_type(model_, description_.type)),
        has_signed_bytes_(description_.type.is_signed && type_ == GDT_Byte),
        is_plain_(is_plain_geotiff(destination_)) {
    // The predictor for floats, which an input may have, is an error on integers.
    if (!description_.type.is_float && EQUAL(options_.get("PREDICTOR", ""), "3") &&
        destination_.options.empty())
      options_.set("PREDICTOR", "2");
    if (is_plain_) create_geotiff(destination_.path, std::move(options_));
  }

  void write(const Window& window, const void* cells, const Mask& hidden) override {
    start_gdal();
    if (!is_plain_ && window.cells() == description_.extent().cells())
      return copy_from_memory(cells, hidden);
    if (!geotiff_) create_scratch();
    GDALRasterBandH band = GDALGetRasterBand(geotiff_, 1);
    write_tiles(band, window, cells);
    if (description_.has_mask)
      write_tiles(GDALGetMaskBand(band), window, visible_cells(hidden).data());
  }

  void close() override {
    if (!geotiff_) return;
    geotiff_.reset();
    check(true, destination_.name, "cannot write it");
    const auto written =
        open_dataset(is_plain_ ? destination_.path : scratch_path(), destination_.name);
    require_last_tile(GDALGetRasterBand(written, 1));
    if (GDALGetMaskFlags(GDALGetRasterBand(written, 1)) == GMF_PER_DATASET)
      require_last_tile(GDALGetMaskBand(GDALGetRasterBand(written, 1)));
    if (is_plain_) return;
    copy_and_verify(written);
    GDALDeleteDataset(GDALGetDriverByName("GTiff"), scratch_path().c_str());
    check(true, destination_.name, "cannot remove its scratch file");
  }

 private:
  /// Some builds of GDAL do not report a failure of the last write, which leaves the file short.
  void require_last_tile(GDALRasterBandH band) const {
    int width = 0;
    int height = 0;
    GDALGetBlockSize(band, &width, &height);
    GIntBig end = 0;
    for (const char* part : {"OFFSET", "SIZE"}) {
      const std::string key =
          fmt::format("BLOCK_{}_{}_{}", part, (GDALGetRasterBandXSize(band) - 1) / width,
                      (GDALGetRasterBandYSize(band) - 1) / height);
      if (const char* bytes = GDALGetMetadataItem(band, key.c_str(), "TIFF"))
        end += CPLAtoGIntBig(bytes);
    }
    VSIStatBufL file{};
    if (VSIStatL((is_plain_ ? destination_.path : scratch_path()).c_str(), &file) != 0 ||
        file.st_size < end)
      throw failure("{}: cannot write it: it was cut short, as by a full disk", destination_.name);
  }

  [[nodiscard]] std::string scratch_path() const {
    return std::string(CPLGetPath(destination_.path.c_str())) + "/.spillpoint-scratch.tif";
  }

  void create_geotiff(const std::string& path, DriverOptions options) {
    const double bytes = 1.0 * description_.extent().cells() * description_.type.bytes;
    const GIntBig free = VSIGetDiskFreeSpace(CPLGetPath(path.c_str()));
    if (EQUAL(options.get("COMPRESS", "NONE"), "NONE") && free >= 0 && bytes > free) {
      throw failure("{}: cannot write it: it needs {:.0f} bytes of disk space, and {} are free",
                    destination_.name, bytes, free);
    }
    if (has_signed_bytes_) options.set("PIXELTYPE", "SIGNEDBYTE");
    // Left for later, a tile of nodata or zeros would lose its NaN's bits or its zeros' signs.
    options.set("@WRITE_EMPTY_TILES_SYNCHRONOUSLY", "YES");
    // Closing a file that failed would first fill all its other tiles.
    options.set("SPARSE_OK", "YES");
    geotiff_.reset(GDALCreate(GDALGetDriverByName("GTiff"), path.c_str(),
                              GDALGetRasterBandXSize(model_), GDALGetRasterBandYSize(model_), 1,
                              type_, options.list()));
    check(geotiff_ != nullptr, destination_.name, "cannot write it");
    label_like(source_, description_, geotiff_);
    check(true, destination_.name, "cannot prepare it");
  }

  /// Its tiles are low, since most drivers copy by rows.
  void create_scratch() {
    create_geotiff(scratch_path(),
                   DriverOptions({"TILED=YES", "BLOCKYSIZE=16", "BIGTIFF=IF_SAFER"}));
  }

  void write_tiles(GDALRasterBandH band, const Window& window, const void* cells) {
    int width = 0;
    int height = 0;
    GDALGetBlockSize(band, &width, &height);
    const std::size_t size = GDALGetDataTypeSizeBytes(GDALGetRasterDataType(band));
    if (static_cast<std::size_t>(width) > std::max(Writer::alignment, window.columns)) {
      // The window is part of a strip, which GDAL's cache must put together.
      const int columns = static_cast<int>(window.columns);
      const int rows = static_cast<int>(window.rows);
      const CPLErr status = GDALRasterIO(
          band, GF_Write, static_cast<int>(window.left), static_cast<int>(window.top), columns,
          rows, const_cast<void*>(cells), columns, rows, GDALGetRasterDataType(band), 0, 0);
      return check(status == CE_None, destination_.name, "cannot write it");
    }
    const Extent whole_tile = {static_cast<std::size_t>(height), width * size};
    const GridView bytes(static_cast<const char*>(cells), window.rows, window.columns * size);
    const Tiling tiles({bytes.rows(), bytes.columns()}, whole_tile);
    std::vector<char> tile(whole_tile.cells());
    for (std::size_t index = 0; index < tiles.size(); ++index) {
      const Window part = tiles[index];
      if (part.cells() < tile.size()) std::ranges::fill(tile, 0);
      terrain::copy_cells(crop(bytes, part),
                          GridView(tile.data(), whole_tile.rows, whole_tile.columns));
      const CPLErr status =
          GDALWriteBlock(band, static_cast<int>((window.left + part.left / size) / width),
                         static_cast<int>((window.top + part.top) / height), tile.data());
      check(status == CE_None, destination_.name, "cannot write it");
      if (destination_.progress && window.rows == description_.rows)
        destination_.progress(static_cast<double>(index) / tiles.size());
    }
  }

  void copy_from_memory(const void* cells, const Mask& hidden) {
    const int columns = GDALGetRasterBandXSize(model_);
    const int rows = GDALGetRasterBandYSize(model_);
    const Dataset wrapped = wrap_cells(cells, columns, rows, type_);
    label_like(source_, description_, wrapped);
    GDALRasterBandH band = GDALGetRasterBand(wrapped, 1);
    if (has_signed_bytes_) GDALSetMetadataItem(band, "PIXELTYPE", "SIGNEDBYTE", "IMAGE_STRUCTURE");
    const bool has_mask =
        !description_.has_mask ||
        GDALRasterIO(GDALGetMaskBand(band), GF_Write, 0, 0, columns, rows,
                     visible_cells(hidden).data(), columns, rows, GDT_Byte, 0, 0) == CE_None;
    check(has_mask, destination_.name, "cannot prepare it");
    copy_and_verify(wrapped);
  }

  /// Other formats and options drop or round things without a word.
  void copy_and_verify(GDALDatasetH dataset) {
    const std::string driver =
        destination_.options.empty() ? GDALGetDescription(driver_for(destination_)) : "";
    GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
    if (driver == "AAIGrid") {
      // GDAL writes the side files, for a grid of one cell. The values need no check.
      const Dataset labels = make_labels({1, 1}, GDT_Float64);
      Description unmasked = description_;
      unmasked.has_mask = unmasked.nodata_is_nan = false;
      unmasked.nodata.reset();
      label_like(source_, unmasked, labels);
      copy_to_file(labels, {}, {destination_.name, destination_.path, destination_.driver});
      warn(require_own_prj(destination_));
      return write_text_grid(band, destination_);
    }
    // This driver takes the unit from the metadata alone.
    if (EQUAL(GDALGetDescription(driver_for(destination_)), "netCDF") &&
        *GDALGetRasterUnitType(band) != '\0')
      GDALSetMetadataItem(band, "units", GDALGetRasterUnitType(band), nullptr);
    if (driver == "netCDF" && source_.netcdf() && description_.content.empty()) {
      write_netcdf(band, *source_.netcdf(), source_.states_crs(), destination_);
    } else {
      copy_to_file(dataset, options_, destination_);
    }
    const std::string doubt =
        require_faithful(band, source_.description().units.z_factor, destination_);
    if (description_.content.empty()) warn(doubt);
    warn(require_own_prj(destination_));
  }

  void warn(const std::string& doubt) {
    if (!doubt.empty()) warnings_.push_back(doubt);
  }

  const GdalRaster& source_;
  std::vector<std::string>& warnings_;
  GDALRasterBandH model_;
  Description description_;
  Destination destination_;
  DriverOptions options_;
  GDALDataType type_;
  bool has_signed_bytes_;
  bool is_plain_;
  Dataset geotiff_;
};

}  // namespace

Dataset wrap_cells(const void* cells, int columns, int rows, GDALDataType type, int bands) {
  Dataset dataset(GDALCreate(GDALGetDriverByName("MEM"), "", columns, rows, 0, GDT_Byte, nullptr));
  const std::size_t size = GDALGetDataTypeSizeBytes(type);
  for (int band = 0; band < bands; ++band) {
    DriverOptions options;
    const void* first = static_cast<const char*>(cells) + band * size;
    options.set("DATAPOINTER", fmt::format("{}", first));
    options.set("PIXELOFFSET", std::to_string(bands * size));
    GDALAddBand(dataset, type, options.list());
  }
  return dataset;
}

std::unique_ptr<Writer> GdalRaster::create_like(const Description& description,
                                                const Destination& destination) {
  return std::make_unique<GdalWriter>(*this, later_warnings_, description, destination);
}

void GdalRaster::write_picture(const void* pixels, int width, int height,
                               std::optional<std::array<double, 6>> transform,
                               const Destination& destination) {
  check(!transform || GDALWriteWorldFile(destination.path.c_str(), "pgw", transform->data()) != 0,
        destination.name, "cannot write its world file");
  copy_to_file(wrap_cells(pixels, width, height, GDT_Byte, 3), {}, destination);
  // The driver does not see a write fail at the very end.
  const Dataset written = open_dataset(destination.path, destination.name);
  std::vector<std::uint8_t> row(width);
  read_window(GDALGetRasterBand(written, 1), {height - std::size_t{1}, 0, 1, row.size()},
              destination.name, GDT_Byte, row.data());
}

}  // namespace spillpoint::raster
