// What the files of the GDAL module share. Each section is defined in the file that it names.
#pragma once

#include <list>
#include <mutex>
#include <string_view>

#include "files/errors.hpp"
#include "raster/gdal/handles.hpp"
#include "raster/raster.hpp"
#include "support/likely_nodata.hpp"
#include "table/text.hpp"
#include "table/text_grid.hpp"

namespace spillpoint::raster {

struct NetcdfAxis {
  NamedArray array;
  std::vector<double> values;

  [[nodiscard]] double step() const {
    return (values.back() - values.front()) / (values.size() - 1.0);
  }
};

/// A netCDF variable that has coordinates along its rows and columns.
struct NetcdfVariable {
  Dataset file;
  NamedArray array;
  std::array<NetcdfAxis, 2> axes;
  bool is_flipped = false;  // Its rows are read from the last to the first.
  bool is_turned = false;   // It runs north along its rows, and east down its columns.
  bool is_depth = false;
  bool needs_placing = false;  // GDAL has not placed it.
};

using TakeShape = std::function<void(Shape)>;

/// The stored values that a netCDF variable calls missing, and GDAL does not.
struct FurtherMissing {
  std::optional<terrain::Value> value;
  terrain::Value least = -HUGE_VALL;
  terrain::Value greatest = HUGE_VALL;
};

/// Its methods are defined in the files for their jobs.
class GdalRaster final : public Raster {
 public:
  GdalRaster(const std::string& path, const std::string& name, const Reading& reading);

  /// Completes the description with the sizes of the cells and the unit of the heights.
  void measure(const Reading& reading);
  /// A dataset with no cells that holds the transform and the CRS, as they are understood.
  [[nodiscard]] GDALDatasetH place() const { return place_; }
  [[nodiscard]] GDALRasterBandH band() const { return band_; }
  [[nodiscard]] const std::optional<NetcdfVariable>& netcdf() const { return netcdf_; }
  [[nodiscard]] bool states_crs() const { return states_crs_; }
  /// Reads a window's values exactly, with NaN for every missing cell.
  std::vector<terrain::Value> read_values(const Window& window);

  [[nodiscard]] const Description& description() const override { return description_; }
  [[nodiscard]] std::vector<std::string> later_warnings() const override;
  Mask read(const Window& window, void* cells) override;
  void limit_cache(std::size_t bytes) override;
  Sinks open_sinks(const std::string& path) override;
  std::optional<ShapeFile> read_shapes(const std::string& path) override;
  Overlay<std::uint8_t> open_mask(const std::string& path, const std::string& what) override;
  Overlay<double> open_runoff(const std::string& path) override;
  void require_format(const Destination& destination, terrain::CellType type) const override;
  [[nodiscard]] WritingNeeds needs_of(const Destination& destination) const override;
  std::unique_ptr<Writer> create_like(const Description& description,
                                      const Destination& destination) override;
  [[nodiscard]] std::optional<int> epsg_code(const std::string& name) const override;
  void write_geopackage(const Layer& layer, const Destination& destination) override;
  void write_picture(const void* pixels, int width, int height,
                     std::optional<std::array<double, 6>> transform,
                     const Destination& destination) override;
  [[nodiscard]] std::vector<std::string> side_files(const std::string& name) const override;

 private:
  void open_band(const Reading& reading);
  void read_colours(const Window& window, float* heights) const;
  GDALRasterBandH borrow_band();
  void find_absent_points();
  void hide_further_cells(const Window& window, void* cells, Mask& hidden) const;
  /// `convert` makes a value of the overlay from a cell's real value.
  template <typename T, typename Convert>
  Overlay<T> open_overlay(const std::string& path, const std::string& subject, Convert convert);
  /// Hands `take` every shape of a vector file in this raster's CRS, and returns the files; or
  /// nothing if it is no vector file. No piece of a line that had to be moved is much longer than
  /// `straight` cells.
  std::optional<std::vector<std::string>> each_shape(const std::string& path, double straight,
                                                     const TakeShape& take);

  std::string path_;
  std::string name_;
  Dataset dataset_;
  GDALRasterBandH band_ = nullptr;
  Dataset place_;
  bool states_crs_ = false;  // The file or the user gave it, and it was not inferred.
  std::vector<std::string> side_files_;
  std::optional<table::TextGrid> text_grid_;
  std::optional<NetcdfVariable> netcdf_;
  std::optional<FurtherMissing> further_missing_;
  std::optional<Encoding> encoding_;
  Description description_;
  /// For a grid of x, y and z: the cells that no row gives a height. It is empty if there are none.
  std::vector<bool> is_absent_;
  std::vector<std::string> later_warnings_;
  std::list<std::pair<std::string, LikelyNodata>> overlay_values_;  // With each one's path.
  std::mutex mutex_;
  std::vector<GDALRasterBandH> idle_;
  std::vector<Dataset> others_;
};

// session.cpp: GDAL's set-up, its errors, and opening a file.

/// Every thread that is to use GDAL calls it first. It is safe to call again.
void start_gdal();

/// Throws, with the first failure that GDAL has reported as the cause.
[[noreturn]] void fail(std::string_view file, std::string_view action);

bool has_failed();

/// Throws if `succeeded` is false, or if GDAL has reported a failure since the last call. Many of
/// its functions report success on a full disk, so the second test matters.
inline void check(bool succeeded, std::string_view file, std::string_view action) {
  if (!succeeded || has_failed()) fail(file, action);
}

/// Forgets failures that were expected.
void ignore_failures();

Dataset open_dataset(const std::string& path, std::string_view name);

/// The files that GDAL lists for a dataset: its own, and those that a VRT names directly.
std::vector<std::string> files_of(GDALDatasetH dataset);

/// Every local file that reading the dataset may touch, which no output may overwrite: also the
/// sources of its sources, their side files, and the archives that hold any of them.
std::vector<std::string> files_behind(GDALDatasetH dataset);
/// The same for paths that GDAL does not open itself.
std::vector<std::string> files_behind(const std::vector<std::string>& paths);

// describe.cpp

/// How many of a VRT's files stay open once the cache is limited.
constexpr std::size_t open_sources = 8;
GDALRasterBandH band_of(GDALDatasetH dataset, int number, const std::string& name);
Description describe(GDALRasterBandH band, const std::string& name);
/// GDAL's name for `type`, which is the type of `model`, a float or uint32.
GDALDataType gdal_type(GDALRasterBandH model, terrain::CellType type);
bool holds_depths(GDALRasterBandH band);
/// The bands must be of one type.
void copy_nodata(GDALRasterBandH from, GDALRasterBandH to);

// place.cpp

/// Makes a dataset with one band and no cells.
Dataset make_labels(Extent size, GDALDataType type);
/// Returns a copy with no heights, and with east before north.
Crs flat(OGRSpatialReferenceH crs);
void copy_place(GDALDatasetH from, GDALDatasetH to);
void set_crs(GDALDatasetH place, const std::string& text, const std::string& name);
/// Turns a projection's points into degrees, or NaN. It is empty if the projection has no inverse.
using Unproject = std::function<void(std::vector<Corner>&)>;
Unproject unprojection(OGRSpatialReferenceH crs);
/// Whether `found` lies where `wanted` does. It is true if `wanted` has no place.
bool same_place(GDALDatasetH wanted, GDALDatasetH found);
/// It is true if either has no CRS. A vertical datum does not matter.
bool same_crs(GDALDatasetH place, OGRSpatialReferenceH other);

// text_grid.cpp

std::optional<table::TextGrid> open_text_grid(const std::string& path, const std::string& name);
/// Makes a dataset with the labels of a text grid, and adds its side files to the description.
Dataset label_text_grid(const table::GridHeader& header, const std::string& path,
                        Description& description);
/// Fails unless a Surfer text grid has as many values as its header says.
void require_surfer_count(const std::string& path, const std::string& name, Extent size);
void write_text_grid(GDALRasterBandH band, const Destination& destination);

// netcdf.cpp

/// Replaces `dataset` by one of its variables. Returns nothing if that has no coordinates.
std::optional<NetcdfVariable> open_netcdf(Dataset& dataset, const std::string& name,
                                          const Reading& reading);
std::optional<FurtherMissing> further_missing(const NetcdfVariable& variable,
                                              const Description& description);
void place_netcdf(const NetcdfVariable& variable, GDALDatasetH place, Description& description);
void write_netcdf(GDALRasterBandH band, const NetcdfVariable& like, bool with_crs,
                  const Destination& destination);

// archive.cpp

ReadAt open_bytes(const std::string& path, const std::string& name);
table::ByteSource bytes_in_order(const std::string& path, const std::string& name);
std::function<void(std::string_view)> write_bytes(const std::string& path, const std::string& name);
/// Fails if a zip file, such as a workbook, unpacks to more than the limit.
void require_modest_zip(const std::string& path);
std::string unpack(const std::string& path);

// lines.cpp

bool holds_shapes(const std::string& path);
Lines read_lines(const std::string& path, const std::string& name);
double metres_between(Corner from, Corner to);

// shapes.cpp

/// Turns a point in the terrain's CRS into a column and a row, with rows counted from `top`.
struct Placement {
  Placement(const Geometry& geometry, const std::string& path);

  [[nodiscard]] Corner operator()(double x, double y) const {
    return {to_grid[0] + x * to_grid[1] + y * to_grid[2],
            to_grid[3] + x * to_grid[4] + y * to_grid[5] - static_cast<double>(top)};
  }

  std::array<double, 6> to_grid{};
  std::size_t top = 0;
};

/// Counts the rows or features that have no shape.
class Shapeless {
 public:
  void add(const char* kind, std::int64_t number);
  void warn(const std::string& name, std::vector<std::string>& warnings) const;

 private:
  std::string first_;
  std::uint64_t count_ = 0;
};

bool is_named_as_table(const std::string& path);

// read.cpp

void require_whole_file(GDALRasterBandH band, const std::string& name);
/// `type` is that of `cells`. GDAL converts to it, so a band of another type cannot overrun them.
void read_window(GDALRasterBandH band, const Window& window, const std::string& name,
                 GDALDataType type, void* cells);
/// Reads a window's values exactly, with NaN for every missing cell.
std::vector<terrain::Value> read_values(GDALRasterBandH band, const Description& description,
                                        const Window& window, const std::string& name);

// formats.cpp

/// Fails, naming the file `name`, if this GDAL was built without that driver.
GDALDriverH require_driver(const char* driver, std::string_view name);
GDALDriverH driver_for(const Destination& destination);
DriverOptions creation_options(GDALDatasetH source, const Destination& destination);
/// Whether this is a GeoTIFF in our own tiles, with no option that could lose anything.
bool is_plain_geotiff(const Destination& destination);

// write.cpp

/// Makes a dataset over cells where they lie, with the bands of a pixel together.
Dataset wrap_cells(const void* cells, int columns, int rows, GDALDataType type, int bands = 1);

// verify.cpp

/// Fails unless the file just written reads back as `wanted`. Returns a warning if it has the right
/// cells, but would be taken to mean something else. `z_factor` is that of the input.
std::string require_faithful(GDALRasterBandH wanted, double z_factor,
                             const Destination& destination);

/// A .prj serves every dataset of its stem. Returns one besides `name`, or nothing.
std::string other_owner_of_prj(const std::string& name);
/// Fails if the file just written would give such a dataset another CRS. Returns a warning if it
/// would take that dataset's CRS.
std::string require_own_prj(const Destination& destination);

// workbook.cpp

SheetInfo read_sheet(const std::string& path, const std::string& name, const std::string& wanted,
                     const std::function<void(const SheetRow&)>& take);
void write_sheet(const std::string& name, const std::string& path,
                 const std::function<bool(SheetRow&)>& next);

}  // namespace spillpoint::raster
