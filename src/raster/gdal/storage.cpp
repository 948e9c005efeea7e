// How a raster's cells lie in its files, which decides how best to read them.
#include <algorithm>

#include "raster/gdal/parts.hpp"
#include "raster/gdal/session.hpp"

namespace spillpoint::raster {
namespace {

constexpr std::size_t sampled_sources = 16;
constexpr int deepest_nesting = 3;

bool is_from(GDALDataset& dataset, const char* driver) {
  return EQUAL(dataset.GetDriverName(), driver);
}

Storage of_own_blocks(GDALRasterBand& band) {
  int columns = 0;
  int rows = 0;
  band.GetBlockSize(&columns, &rows);
  const Extent block = {static_cast<std::size_t>(rows), static_cast<std::size_t>(columns)};
  // As stored, decoded, and cached; and other bands may share a block.
  const double bytes = 3.0 * block.cells() * GDALGetDataTypeSizeBytes(band.GetRasterDataType()) *
                       band.GetDataset()->GetRasterCount();
  return {.grain = block, .decoding_bytes = static_cast<std::size_t>(std::min(bytes, 0x1p56))};
}

/// A VRT's own blocks mean nothing, and those of its files can lie anywhere on its grid.
Storage with_sources(GDALRasterBand& band, int nesting) {
  Storage storage = of_own_blocks(band);
  GDALDataset& dataset = *band.GetDataset();
  if (!is_from(dataset, "VRT") || nesting > deepest_nesting) return storage;
  const std::vector<std::string> files = files_of(dataset);
  const std::size_t step = files.size() / (sampled_sources >> 2 * std::min(nesting, 2)) + 1;
  for (std::size_t i = 1; i < files.size(); i += step) {
    const GDALDatasetUniquePtr file(GDALDataset::Open(files[i].c_str(), GDAL_OF_RASTER));
    if (!file || file->GetRasterCount() == 0) continue;
    const Storage source = with_sources(*file->GetRasterBand(1), nesting + 1);
    storage.grain = {std::max(storage.grain.rows, source.grain.rows),
                     std::max(storage.grain.columns, source.grain.columns)};
    const std::size_t kept_open = std::min(files.size() - 1, open_sources);
    storage.decoding_bytes =
        std::max(storage.decoding_bytes, source.decoding_bytes / 3 * (2 + kept_open));
  }
  return storage;
}

std::optional<std::uint64_t> file_bytes(GDALDataset& dataset) {
  std::optional<std::uint64_t> total;
  for (const std::string& file : files_of(dataset)) {
    VSIStatBufL status{};
    if (file.starts_with("/vsi") || VSIStatL(file.c_str(), &status) != 0 ||
        !VSI_ISREG(status.st_mode))
      return std::nullopt;
    total = total.value_or(0) + status.st_size;
  }
  return total;
}

}  // namespace

Storage measure_storage(GDALRasterBand& band) {
  GDALDataset& dataset = *band.GetDataset();
  Storage storage = with_sources(band, 0);
  // The libraries behind other drivers, such as HDF5, keep caches of their own.
  if (!is_from(dataset, "GTiff") && !is_from(dataset, "VRT")) storage.decoding_bytes += 12 << 20;
  storage.file_bytes = file_bytes(dataset);
  const bool is_striped = storage.grain.columns == static_cast<std::size_t>(band.GetXSize());
  // GDAL shows one large strip of bytes as rows, which it can decode only in order.
  const bool may_be_split = is_striped && band.GetRasterDataType() == GDT_Byte;
  storage.is_parallel = is_from(dataset, "GTiff") && storage.file_bytes && !may_be_split;
  if (storage.is_parallel && is_striped &&
      dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") == nullptr &&
      band.GetMetadataItem("NBITS", "IMAGE_STRUCTURE") == nullptr) {
    storage.grain = {1, 1024};  // open_dataset has such strips read in part.
  }
  storage.grain = {std::min<std::size_t>(storage.grain.rows, band.GetYSize()),
                   std::min<std::size_t>(storage.grain.columns, band.GetXSize())};
  return storage;
}

}  // namespace spillpoint::raster
