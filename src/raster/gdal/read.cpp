#include <algorithm>
#include <cmath>
#include <span>

#include "files/errors.hpp"
#include "raster/gdal/parts.hpp"
#include "raster/gdal/session.hpp"

namespace spillpoint::raster {
namespace {

/// GDAL's mask also hides floats that are nearly nodata. It is slow to read, so it is asked only
/// about windows that hold a value anywhere near.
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

Mask read_cells(GDALRasterBand& band, const Description& description, const Window& window,
                const std::string& name, void* cells) {
  read_window(band, window, name, type_of(band, description.nodata), cells);
  const auto is_near = [&]<typename T>(T nodata) {
    return has_near_nodata<T>({static_cast<T*>(cells), window.cells()}, nodata);
  };
  if (!description.has_mask && !(description.has_nodata && std::visit(is_near, description.nodata)))
    return {};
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

}  // namespace spillpoint::raster
