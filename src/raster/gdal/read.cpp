// Opening a raster, and reading its cells with the masks that hide some of them.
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

Mask read_cells(GDALRasterBandH band, const Description& description, const Window& window,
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
    read_window(GDALGetMaskBand(band),
                {window.top + part.top, window.left, part.rows, part.columns}, name, GDT_Byte,
                &hidden[part.top * part.columns]);
  }
  for (std::uint8_t& flag : hidden) flag = flag == 0;
  return hidden;
}

/// A text grid's header and cells may write one nodata value with different numbers of digits. Like
/// GDAL, this hides the cells that would be nodata as floats.
Mask hide_near_nodata(const Description& description, const Window& window, const double* cells) {
  const auto nodata = static_cast<double>(description.nodata.value_or(0));
  if (!has_near_nodata(cells, window.cells(), nodata)) return {};
  Mask hidden(window.cells());
  for (std::size_t i = 0; i < hidden.size(); ++i)
    hidden[i] = std::abs(cells[i] - nodata) < std::abs(cells[i] + nodata) * 0x1p-22;
  return hidden;
}

std::vector<terrain::Value> as_values(const Description& description, const Window& window,
                                      const std::function<Mask(void*)>& read) {
  Arena arena;
  const terrain::Cells cells = take_cells(arena, description.type, window.extent());
  const Mask hidden = read(cells.data);
  std::vector<terrain::Value> values(window.cells());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const terrain::Value value = value_at(cells, 0, i);
    values[i] = value == description.nodata || (!hidden.empty() && hidden[i] != 0) ? NAN : value;
  }
  return values;
}

}  // namespace

/// The ENVI driver takes a short file for a sparse one, and reads the rest as zeros.
void require_whole_file(GDALRasterBandH band, const std::string& name) {
  GDALDatasetH dataset = GDALGetBandDataset(band);
  const char* compression = GDALGetMetadataItem(dataset, "file_compression", "ENVI");
  const char* offset = GDALGetMetadataItem(dataset, "header_offset", "ENVI");
  VSIStatBufL file{};
  if (!is_from(dataset, "ENVI") || (compression != nullptr && !EQUAL(compression, "0")) ||
      VSIStatL(GDALGetDescription(dataset), &file) != 0) {
    return;
  }
  const GIntBig needed = (offset == nullptr ? 0 : CPLAtoGIntBig(offset)) +
                         GIntBig{GDALGetRasterBandXSize(band)} * GDALGetRasterBandYSize(band) *
                             GDALGetRasterCount(dataset) *
                             GDALGetDataTypeSizeBytes(GDALGetRasterDataType(band));
  if (file.st_size < needed) {
    throw failure("{}: it is cut short: it has {} bytes, and its header needs {}", name,
                  file.st_size, needed);
  }
}

void read_window(GDALRasterBandH band, const Window& window, const std::string& name,
                 GDALDataType type, void* cells) {
  const int columns = static_cast<int>(window.columns);
  const int rows = static_cast<int>(window.rows);
  const CPLErr status =
      GDALRasterIO(band, GF_Read, static_cast<int>(window.left), static_cast<int>(window.top),
                   columns, rows, cells, columns, rows, type, 0, 0);
  // A direct read gives no cause.
  check(status == CE_None, name,
        fmt::format("cannot read rows {} to {}{}", window.top + 1, window.top + window.rows,
                    has_failed() ? "" : ": the file is cut short or damaged"));
}

std::vector<terrain::Value> read_values(GDALRasterBandH band, const Description& description,
                                        const Window& window, const std::string& name) {
  return as_values(description, window,
                   [&](void* cells) { return read_cells(band, description, window, name, cells); });
}

std::vector<terrain::Value> GdalRaster::read_values(const Window& window) {
  return as_values(description_, window, [&](void* cells) { return read(window, cells); });
}

GdalRaster::GdalRaster(const std::string& path, const std::string& name, const Reading& reading)
    : path_(path),
      name_(name),
      text_grid_(open_text_grid(path, name)),
      encoding_(reading.encoding) {
  Description of_text;
  dataset_ =
      text_grid_ ? label_text_grid(text_grid_->header(), path, of_text) : open_dataset(path, name);
  if (is_from(dataset_, "netCDF")) {
    netcdf_ = open_netcdf(dataset_, name, reading);
  } else if (!reading.variable.empty()) {
    throw failure("{}: --variable is for netCDF files; --band chooses a band", name);
  }
  open_band(reading);
  if (netcdf_) further_missing_ = further_missing(*netcdf_, description_);
  if (is_from(dataset_, "XYZ")) find_absent_points();
  if ((further_missing_ || !is_absent_.empty()) && !description_.nodata)
    (description_.type.is_float ? description_.nodata_is_nan : description_.has_mask) = true;
  if (is_from(dataset_, "GSAG")) require_surfer_count(path, name, description_.extent());
  side_files_ = text_grid_ ? of_text.files : files_of(dataset_);
  if (text_grid_) {
    of_text.files.push_back(path);
    description_.files = files_behind(of_text.files);
    description_.storage = {.grain = {1, description_.columns},
                            .decoding_bytes = (1 << 20) + 16 * description_.rows};
  }

  place_ = make_labels(description_.extent(), GDT_Byte);
  copy_place(dataset_, place_);
  if (!reading.crs.empty()) set_crs(place_, reading.crs, name);
  states_crs_ = GDALGetSpatialRef(place_) != nullptr;
  if (netcdf_) place_netcdf(*netcdf_, place_, description_);
  ignore_failures();
}

void GdalRaster::open_band(const Reading& reading) {
  band_ = band_of(dataset_, reading.band.value_or(1), name_);
  idle_ = {band_};
  description_ = describe(band_, name_);
  require_whole_file(band_, name_);
  const bool has_colours =
      GDALGetRasterCount(dataset_) >= 3 && GDALGetRasterDataType(band_) == GDT_Byte;
  if (!encoding_) {
    if (reading.band || !has_colours || GDALGetRasterColorInterpretation(band_) != GCI_RedBand)
      return;
    throw failure(
        "{}: it is a colour image; if heights are packed into its colours give --encoding mapbox "
        "or terrarium, and otherwise --band",
        name_);
  }
  if (reading.band)
    throw failure("{}: --encoding reads all the colours, so it takes no --band", name_);
  if (!has_colours &&
      (GDALGetRasterColorTable(band_) == nullptr || GDALGetRasterDataType(band_) != GDT_Byte))
    throw failure("{}: --encoding is for images with a byte each of red, green and blue", name_);
  description_.bands = 1;
  description_.type = terrain::CellType::of<float>();
  description_.type_name = "float32";
  description_.nodata.reset();
  description_.nodata_is_nan = true;
  description_.has_mask = description_.storage.is_parallel = false;
  description_.units = {};
  description_.height_unit = "m";
}

void GdalRaster::read_colours(const Window& window, float* heights) const {
  GDALColorTableH palette = GDALGetRasterColorTable(band_);
  const bool has_alpha =
      GDALGetRasterCount(dataset_) >= 4 &&
      GDALGetRasterColorInterpretation(GDALGetRasterBand(dataset_, 4)) == GCI_AlphaBand;
  std::array<Mask, 4> channels;
  Mask visible(window.cells());
  Mask is_seen(window.cells());
  for (int i = 0; i < (palette != nullptr ? 1 : has_alpha ? 4 : 3); ++i) {
    GDALRasterBandH band = GDALGetRasterBand(dataset_, i + 1);
    channels[i].resize(window.cells());
    read_window(band, window, name_, GDT_Byte, channels[i].data());
    if (has_alpha || palette != nullptr) continue;
    // Without alpha, a pixel is missing only if each colour is hidden, since one is often 0 by
    // chance.
    read_window(GDALGetMaskBand(band), window, name_, GDT_Byte, visible.data());
    std::ranges::transform(is_seen, visible, is_seen.begin(), std::bit_or());
  }
  for (std::size_t i = 0; i < window.cells(); ++i) {
    GDALColorEntry colour = {};
    if (palette == nullptr)
      colour = {channels[0][i], channels[1][i], channels[2][i],
                has_alpha ? channels[3][i] : is_seen[i]};
    if (palette != nullptr) GDALGetColorEntryAsRGB(palette, channels[0][i], &colour);
    const double code = 65536.0 * colour.c1 + 256.0 * colour.c2 + colour.c3;
    heights[i] = colour.c4 == 0
                     ? NAN
                     : static_cast<float>(encoding_ == Encoding::mapbox ? (code - 100'000) / 10
                                                                        : code / 256 - 32768);
  }
}

/// Hides the missing cells that GDAL takes for heights, in a netCDF file or a grid of points. They
/// get the nodata value if there is one, so that an output needs no mask for them.
void GdalRaster::hide_further_cells(const Window& window, void* cells, Mask& hidden) const {
  const terrain::Cells all(description_.type, static_cast<std::byte*>(cells), window.extent(),
                           window.columns);
  const auto [missing, least, greatest] = further_missing_.value_or(FurtherMissing());
  const bool has_nodata = description_.nodata || description_.nodata_is_nan;
  if (!has_nodata) hidden.resize(window.cells());
  for (std::size_t row = 0; row < window.rows; ++row) {
    for (std::size_t column = 0; column < window.columns; ++column) {
      const terrain::Value value = value_at(all, row, column);
      const std::size_t cell = (window.top + row) * description_.columns + window.left + column;
      const bool is_absent = !is_absent_.empty() && is_absent_[cell];
      if (!is_absent && value != missing && !(value < least || value > greatest)) continue;
      if (has_nodata) {
        set_cells(all.part({row, column, 1, 1}), description_.nodata.value_or(NAN));
      } else {
        hidden[row * window.columns + column] = 1;
      }
    }
  }
}

Mask GdalRaster::read(const Window& window, void* cells) {
  start_gdal();
  if (text_grid_) {
    text_grid_->read(window, static_cast<double*>(cells));
    return hide_near_nodata(description_, window, static_cast<double*>(cells));
  }
  if (encoding_) {
    read_colours(window, static_cast<float*>(cells));
    return {};
  }
  GDALRasterBandH band = borrow_band();
  Mask hidden = read_cells(band, description_, window, name_, cells);
  if (further_missing_ || !is_absent_.empty()) hide_further_cells(window, cells, hidden);
  const std::lock_guard lock(mutex_);
  idle_.push_back(band);
  return hidden;
}

/// One dataset serves one thread, so a further reader opens the file again.
GDALRasterBandH GdalRaster::borrow_band() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) {
    GDALRasterBandH band =
        band_of(others_.emplace_back(open_dataset(path_, name_)), GDALGetBandNumber(band_), name_);
    check(GDALGetRasterDataType(band) == GDALGetRasterDataType(band_), name_,
          "it changed while it was read");
    return band;
  }
  GDALRasterBandH band = idle_.back();
  idle_.pop_back();
  return band;
}

}  // namespace spillpoint::raster
