// Text grids as GDAL datasets. The values are read by table/text_grid.hpp and written here. GDAL
// sees only a grid of one cell, beside which it reads or writes the side files that hold the CRS
// and labels.
#include "table/text_grid.hpp"

#include <charconv>
#include <cmath>

#include "raster/gdal/module.hpp"
#include "table/names.hpp"
#include "table/point_grid.hpp"

namespace spillpoint::raster {
namespace {

std::string side_file(std::string path, const char* extension) {
  if (path.starts_with("/vsigzip/"))
    path = std::filesystem::path(path.substr(9)).replace_extension();
  return *extension == '+' ? path + (extension + 1)
                           : std::filesystem::path(path).replace_extension(extension).string();
}

/// Writes the fewest digits that read back as this value of this type, with no exponent if that is
/// short.
void append_value(std::string& text, terrain::Value value, terrain::CellType type) {
  const auto out = std::back_inserter(text);
  if (!type.is_float) {
    fmt::format_to(out, "{}", static_cast<__int128_t>(value));
  } else {
    type.bytes == 4 ? fmt::format_to(out, "{}", static_cast<float>(value))
                    : fmt::format_to(out, "{}", static_cast<double>(value));
  }
}

/// Returns the value for missing cells, if there are any or the raster names one. It is a number,
/// because many programs read a word as 0.
std::optional<terrain::Value> choose_nodata(GDALRasterBandH band, const Description& cells,
                                            const std::string& name) {
  if (cells.nodata || (!cells.type.is_float && !cells.has_mask)) return cells.nodata;
  bool has_missing = false;
  terrain::Value lowest = 0;
  const Tiling pieces(cells.extent(), cells.piece());
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    for (const terrain::Value value : read_values(band, cells, pieces[i], name)) {
      has_missing |= std::isnan(value);
      if (std::isfinite(value)) lowest = std::min(lowest, value);
    }
  }
  terrain::Value nodata = -9999;
  while (nodata >= 2 * lowest) nodata = 10 * nodata - 9;
  return has_missing ? std::optional(nodata) : std::nullopt;
}

}  // namespace

std::optional<table::TextGrid> open_text_grid(const std::string& path, const std::string& name) {
  VSIStatBufL status{};
  if (VSIStatExL(path.c_str(), &status, VSI_STAT_NATURE_FLAG) != 0 || !VSI_ISREG(status.st_mode))
    return std::nullopt;
  const auto read_at = open_bytes(path, name);
  std::string start(table::grid_header_bytes, '\0');
  start.resize(read_at(0, start));
  return table::is_text_grid(start) ? std::optional(table::TextGrid(name, read_at)) : std::nullopt;
}

Dataset label_text_grid(const table::GridHeader& header, const std::string& path,
                        Description& description) {
  const std::string one_cell = "/vsimem/spillpoint/grid.asc";
  write_bytes(one_cell, path)("ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n0\n");
  for (const char* extension : {"prj", "PRJ", "+.aux.xml"}) {
    const std::string side = side_file(path, extension);
    if (VSIStatBufL status{}; VSIStatL(side.c_str(), &status) != 0) continue;
    CPLCopyFile(side_file(one_cell, extension).c_str(), side.c_str());
    description.files.push_back(side);
  }
  Dataset grid = make_labels(header.size, GDT_Float64);
  {
    const Dataset labels = open_dataset(one_cell, path);
    // An old .prj may say that the header is in seconds of arc, which GDAL turns into degrees.
    std::array<double, 6> unit{};
    GDALGetGeoTransform(labels, unit.data());
    const double factor = std::abs(unit[1] * 3600 - 1) < 1e-9 ? unit[1] : 1;
    std::array transform = {
        header.left * factor,        header.cell_width * factor, 0.0, header.top * factor, 0.0,
        -header.cell_height * factor};
    GDALSetGeoTransform(grid, transform.data());
    GDALSetSpatialRef(grid, GDALGetSpatialRef(labels));
    if (header.is_in_degrees && GDALGetSpatialRef(labels) == nullptr)
      set_crs(grid, "EPSG:4326", path);
    GDALRasterBandH from = GDALGetRasterBand(labels, 1);
    GDALRasterBandH to = GDALGetRasterBand(grid, 1);
    copy_nodata(from, to);
    if (header.nodata) GDALSetRasterNoDataValue(to, *header.nodata);
    GDALSetRasterScale(to, GDALGetRasterScale(from, nullptr));
    GDALSetRasterOffset(to, GDALGetRasterOffset(from, nullptr));
    GDALSetRasterUnitType(to, GDALGetRasterUnitType(from));
    GDALSetDescription(to, GDALGetDescription(from));
    GDALSetMetadataItem(to, "positive", GDALGetMetadataItem(from, "positive", nullptr), nullptr);
  }
  VSIRmdirRecursive("/vsimem/spillpoint");
  ignore_failures();
  return grid;
}

void GdalRaster::find_absent_points() {
  std::array<double, 6> place{};
  GDALGetGeoTransform(dataset_, place.data());
  const Extent size = description_.extent();
  is_absent_.assign(size.cells(), true);
  const auto take = [&](double x, double y) {
    const double column = (x - place[0]) / place[1];
    const double row = (y - place[3]) / place[5];
    if (!(column >= 0 && column < size.columns && row >= 0 && row < size.rows))
      throw failure("{}: the point ({}, {}) is off the grid that its other rows make", name_, x, y);
    is_absent_[static_cast<std::size_t>(row) * size.columns + static_cast<std::size_t>(column)] =
        false;
  };
  const std::string heights =
      table::check_point_grid(name_, bytes_in_order(path_, name_), take, description_.warnings);
  if (table::names_depths(heights))
    description_.hint_of_depth = "its column is named " + in_quotes(heights);
  if (std::find(is_absent_.begin(), is_absent_.end(), true) == is_absent_.end()) is_absent_ = {};
}

/// GDAL parts the values at commas too, so a decimal comma makes two of one.
void require_surfer_count(const std::string& path, const std::string& name, Extent size) {
  constexpr std::uint64_t header_words = 9;
  const table::ByteSource read = bytes_in_order(path, name);
  std::vector<char> buffer(1 << 16);
  std::uint64_t words = 0;
  bool is_in_note = false;
  bool is_in_word = false;
  for (std::size_t count = read(buffer); count > 0; count = read(buffer)) {
    for (const unsigned char letter : std::span(buffer).first(count)) {
      is_in_note |= letter == '#' && !is_in_word;
      const bool was_in_word = std::exchange(is_in_word, letter > ' ' && letter != ',');
      words += is_in_word && !was_in_word && !is_in_note;
    }
  }
  if (words == header_words + size.cells()) return;
  throw failure(
      "{}: it has {} values between spaces or commas, but its header says {} × {}, which is {}",
      name, words - header_words, size.columns, size.rows, size.cells());
}

void write_text_grid(GDALRasterBandH band, const Destination& destination) {
  const Description cells = describe(band, destination.name);
  std::array<double, 6> place{};
  if (GDALGetGeoTransform(GDALGetBandDataset(band), place.data()) != CE_None)
    place = {0, 1, 0, 1.0 * cells.rows, 0, -1};
  if (place[2] != 0 || place[4] != 0 || place[1] <= 0)
    throw failure(
        "{}: the AAIGrid format cannot hold the grid's position exactly; name a .tif file instead",
        destination.name);
  const std::optional<terrain::Value> nodata = choose_nodata(band, cells, destination.name);
  const auto write = write_bytes(destination.path, destination.name);

  const bool is_south_up = place[5] > 0;
  const double height = std::abs(place[5]);
  std::string text =
      fmt::format("ncols {}\nnrows {}\nxllcorner {}\nyllcorner {}\n", cells.columns, cells.rows,
                  place[0], is_south_up ? place[3] : place[3] - cells.rows * height);
  // Few programs know dx and dy, so cells count as square if no corner moves by a millionth of one.
  const bool is_square = std::abs(place[1] - height) * cells.rows <= 1e-6 * height;
  text += is_square ? fmt::format("cellsize {}\n", place[1])
                    : fmt::format("dx {}\ndy {}\n", place[1], height);
  if (nodata) append_value(text += "NODATA_value ", *nodata, cells.type);
  if (nodata) text += '\n';
  const Tiling bands(cells.extent(),
                     {std::max<std::size_t>((1 << 18) / cells.columns, 1), cells.columns});
  for (std::size_t i = 0; i < bands.size(); ++i, text.clear()) {
    const Window window = bands[is_south_up ? bands.size() - 1 - i : i];
    const std::vector<terrain::Value> values = read_values(band, cells, window, destination.name);
    for (std::size_t row = 0; row < window.rows; ++row, text.back() = '\n') {
      for (const terrain::Value value : GridView(values.data(), window.rows, window.columns)
                                            .row(is_south_up ? window.rows - 1 - row : row)) {
        append_value(text, std::isnan(value) ? nodata.value_or(0) : value, cells.type);
        text += ' ';
      }
    }
    write(text);
    if (destination.progress) destination.progress((i + 1.0) / bands.size());
  }
}

}  // namespace spillpoint::raster
