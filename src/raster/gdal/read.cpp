#include <algorithm>
#include <cmath>
#include <span>

#include "files/errors.hpp"
#include "raster/gdal/parts.hpp"
#include "raster/gdal/session.hpp"

namespace spillpoint::raster {
namespace {

/// GDAL's mask also hides floats that are nearly nodata. It is slow to read, so it is asked only
/// about rows that hold a value anywhere near.
template <typename T>
bool has_near_nodata(std::span<const T> cells, T nodata) {
  if constexpr (std::is_floating_point_v<T>) {
    unsigned near = 0;
    for (const T cell : cells) {
      near |= (cell != nodata) & (std::abs(cell - nodata) < std::abs(cell + nodata) * T{0x1p-16});
    }
    return near != 0;
  }
  return false;
}

/// Whole blocks, so that none is decoded twice, and few enough to stay in cache.
std::size_t rows_at_a_time(GDALRasterBand& band) {
  int block_columns = 0;
  int block_rows = 0;
  band.GetBlockSize(&block_columns, &block_rows);
  const std::size_t wanted = (std::size_t{1} << 18) / band.GetXSize();
  return std::max<std::size_t>(wanted / block_rows, 1) * block_rows;
}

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

}  // namespace

void read_rows(GDALRasterBand& band, std::size_t top, std::size_t rows, const std::string& name,
               void* cells) {
  const int columns = band.GetXSize();
  const int count = static_cast<int>(rows);
  const CPLErr status = band.RasterIO(GF_Read, 0, static_cast<int>(top), columns, count, cells,
                                      columns, count, band.GetRasterDataType(), 0, 0, nullptr);
  check(status == CE_None, name, fmt::format("cannot read rows {} to {}", top + 1, top + rows));
}

Mask read_cells(GDALRasterBand& band, const Description& description, const std::string& name,
                void* cells, const Progress& progress) {
  require_whole_file(band, name);
  const std::size_t columns = description.columns;
  const std::size_t step = rows_at_a_time(band);
  Mask hidden;
  const auto read = [&]<typename T>(T nodata) {
    for (std::size_t top = 0; top < description.rows; top += step) {
      const std::size_t rows = std::min(step, description.rows - top);
      const std::span<T> part(static_cast<T*>(cells) + top * columns, rows * columns);
      read_rows(band, top, rows, name, part.data());
      if (progress) progress(static_cast<double>(top + rows) / description.rows);
      if (description.has_mask || (description.has_nodata && has_near_nodata<T>(part, nodata))) {
        hidden.resize(description.rows * columns);
        const std::span<std::uint8_t> flags(&hidden[top * columns], part.size());
        read_rows(*band.GetMaskBand(), top, rows, name, flags.data());
        for (std::uint8_t& flag : flags) flag = flag == 0;
      }
    }
  };
  std::visit(read, description.nodata);
  return hidden;
}

}  // namespace spillpoint::raster
