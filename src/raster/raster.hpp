// Raster files, without a word of GDAL. The code behind this header is a module that is loaded on
// first use, because linking GDAL costs every start about 70 ms and 40 MB.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace spillpoint::raster {

/// A value in one of the cell types.
using Cell = std::variant<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                          std::uint32_t, std::int64_t, std::uint64_t, float, double>;

/// The size of the cells, in `unit`: metres on a grid in degrees, and otherwise the CRS's own.
struct Geometry {
  struct Row {
    double width;
    double height;
    double area;
  };
  std::vector<Row> rows;
  std::string unit;  // Empty if unknown.
  /// From the band's unit to `unit` where both are known, else 1.
  double z_factor = 1;
  bool sheared = false;
};

struct Description {
  std::size_t rows = 0;
  std::size_t columns = 0;
  int bands = 0;
  std::string type_name;
  /// Its alternative is the cell type, and its value the nodata if `has_nodata`.
  Cell nodata;
  bool has_nodata = false;
  /// A real height is the cell's value times this, plus an offset. It can be negative.
  double scale = 1;
  std::string height_unit;  // Empty if unknown.
  Geometry geometry;
  std::vector<std::string> files;
};

/// A byte a cell, non-zero where it is marked; or empty.
using Mask = std::vector<std::uint8_t>;

struct Sinks {
  Mask cells;
  std::vector<std::string> files;
};

struct Destination {
  std::string name;  // For messages.
  std::string path;
  unsigned threads;
};

/// The first band of an open raster. Cells are in row order, in the band's type.
class Raster {
 public:
  virtual ~Raster() = default;

  [[nodiscard]] virtual const Description& description() const = 0;

  /// Returns the cells that the file hides, unless NaN and the exact nodata value account for them.
  virtual Mask read(void* cells) = 0;

  /// The valid, non-zero cells of another raster, which must be on this one's grid.
  virtual Sinks read_sinks(const std::string& path) = 0;

  /// Fails if no format that can be written has this file's extension.
  virtual void require_format(const std::string& name) const = 0;

  /// Writes `cells` with this raster's nodata, mask, georeferencing, scale, offset and unit. `type`
  /// is this raster's or a float. Fails if the format does not hold them exactly.
  virtual void write_like(const void* cells, Cell type, const Destination& destination) = 0;

  /// The side files of an older raster of this name, which would be wrong for a new one.
  [[nodiscard]] virtual std::vector<std::string> side_files(const std::string& name) const = 0;
};

std::unique_ptr<Raster> open(const std::string& path);

/// The module's entry point for rasters. The caller owns the result.
extern "C" [[gnu::visibility("default")]] Raster* spillpoint_open_raster(const std::string& path);

}  // namespace spillpoint::raster
