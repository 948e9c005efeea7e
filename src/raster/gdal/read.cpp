// Reading cells, with the masks that hide some of them.
#include <algorithm>
#include <cmath>
#include <span>

#include "raster/gdal/module.hpp"

namespace spillpoint::raster {
namespace {

/// GDAL's mask also hides floats that are nearly nodata. It is slow to read, so it is asked only
/// about windows that hold a value anywhere near.
template <typename T>
bool has_near_nodata(const void* cells, std::size_t count, T nodata) {
  unsigned near = 0;
  for (const T cell : std::span(static_cast<const T*>(cells), count))
    near |= (cell != nodata) & (std::abs(cell - nodata) < std::abs(cell + nodata) * T{0x1p-16});
  return near != 0;
}

Mask read_cells(GDALRasterBand& band, const Description& description, const Window& window,
                const std::string& name, void* cells) {
  read_window(band, window, name, gdal_type(band, description.type), cells);
  const bool is_near = description.type.is_float && description.nodata &&
                       (description.type.bytes == 4
                            ? has_near_nodata<float>(cells, window.cells(), *description.nodata)
                            : has_near_nodata<double>(cells, window.cells(), *description.nodata));
  if (!description.has_mask && !is_near) return {};
  Mask hidden(window.cells());
  // The mask of nodata reads the cells again, into a buffer of its own.
  const Tiling bands({window.rows, window.columns}, {Writer::alignment, window.columns});
  for (std::size_t index = 0; index < bands.size(); ++index) {
    const Window part = bands[index];
    read_window(*band.GetMaskBand(), {window.top + part.top, window.left, part.rows, part.columns},
                name, GDT_Byte, &hidden[part.top * part.columns]);
  }
  for (std::uint8_t& flag : hidden) flag = flag == 0;
  return hidden;
}

}  // namespace

/// The ENVI driver takes a short file for a sparse one, and reads the rest as zeros.
void require_whole_file(GDALRasterBand& band, const std::string& name) {
  GDALDataset& dataset = *band.GetDataset();
  const char* compression = dataset.GetMetadataItem("file_compression", "ENVI");
  const char* offset = dataset.GetMetadataItem("header_offset", "ENVI");
  VSIStatBufL file{};
  if (!EQUAL(dataset.GetDriverName(), "ENVI") ||
      (compression != nullptr && !EQUAL(compression, "0")) ||
      VSIStatL(dataset.GetDescription(), &file) != 0) {
    return;
  }
  const GIntBig needed = (offset == nullptr ? 0 : CPLAtoGIntBig(offset)) +
                         GIntBig{band.GetXSize()} * band.GetYSize() * dataset.GetRasterCount() *
                             GDALGetDataTypeSizeBytes(band.GetRasterDataType());
  if (file.st_size < needed) {
    throw failure("{}: it is cut short: it has {} bytes, and its header needs {}", name,
                  file.st_size, needed);
  }
}

void read_window(GDALRasterBand& band, const Window& window, const std::string& name,
                 GDALDataType type, void* cells) {
  const int columns = static_cast<int>(window.columns);
  const int rows = static_cast<int>(window.rows);
  const CPLErr status =
      band.RasterIO(GF_Read, static_cast<int>(window.left), static_cast<int>(window.top), columns,
                    rows, cells, columns, rows, type, 0, 0, nullptr);
  // A direct read gives no cause.
  check(status == CE_None, name,
        fmt::format("cannot read rows {} to {}{}", window.top + 1, window.top + window.rows,
                    has_failed() ? "" : ": the file is cut short or damaged"));
}

std::vector<terrain::Value> read_values(GDALRasterBand& band, const Description& description,
                                        const Window& window, const std::string& name) {
  Arena arena;
  const terrain::Cells cells = take_cells(arena, description.type, window.extent());
  const Mask hidden = read_cells(band, description, window, name, cells.data);
  std::vector<terrain::Value> values(window.cells());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const terrain::Value value = value_at(cells, 0, i);
    values[i] = value == description.nodata || (!hidden.empty() && hidden[i] != 0) ? NAN : value;
  }
  return values;
}

GdalRaster::GdalRaster(const std::string& path, const std::string& name, int band)
    : path_(path),
      name_(name),
      dataset_(open_dataset(path, name)),
      band_(band_of(*dataset_, band, name)),
      description_(describe(band_, name)) {
  require_whole_file(band_, name);
}

Mask GdalRaster::read(const Window& window, void* cells) {
  start_gdal();
  GDALRasterBand* band = borrow_band();
  Mask hidden = read_cells(*band, description_, window, name_, cells);
  const std::lock_guard lock(mutex_);
  idle_.push_back(band);
  return hidden;
}

/// One dataset serves one thread, so a further reader opens the file again.
GDALRasterBand* GdalRaster::borrow_band() {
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

}  // namespace spillpoint::raster
