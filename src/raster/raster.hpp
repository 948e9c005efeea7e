// Raster files and workbooks, in terms that do not mention GDAL. The code behind this header is a
// module that is loaded on first use, because linking GDAL costs every start about 70 ms and 40 MB.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ground/shapes.hpp"

namespace spillpoint::raster {

/// A place as (x, y), or in the grid as (column, row) from its first corner.
using Corner = std::array<double, 2>;

/// Where the cells lie.
struct Geometry {
  /// The unit of the cells' sizes: metres on a grid in degrees, else the CRS's own. Empty if
  /// unknown.
  std::string unit;
  bool sheared = false;
  /// From the grid to the CRS, in GDAL's order. It changes nothing unless `is_placed`.
  std::array<double, 6> transform = {};
  bool is_placed = false;
  bool circles_the_earth = false;

  [[nodiscard]] Corner place(Corner corner) const {
    return {transform[0] + corner[0] * transform[1] + corner[1] * transform[2],
            transform[3] + corner[0] * transform[4] + corner[1] * transform[5]};
  }
};

/// How the cells lie in the files.
struct Storage {
  /// The piece that is decoded at once. Windows made of whole grains decode nothing twice.
  Extent grain;
  /// What one reader holds besides its window.
  std::size_t decoding_bytes = 0;
  /// Windows can be read in any order, and at once.
  bool is_parallel = false;
  /// Of all its files, if they are local.
  std::optional<std::uint64_t> file_bytes = {};
};

struct Description {
  std::size_t rows = 0;
  std::size_t columns = 0;
  int bands = 0;
  std::string type_name;
  terrain::CellType type;
  std::optional<terrain::Value> nodata;
  bool nodata_is_nan = false;
  /// It has a mask band of its own.
  bool has_mask = false;
  /// Its z-factor converts the band's unit to the geometry's where both are known.
  terrain::Units units;
  std::string height_unit;  // Empty if unknown.
  /// The file says that its values are measured downward.
  bool is_depth = false;
  /// Why the values may be depths though the file does not say so, for a warning; or empty.
  std::string hint_of_depth;
  /// For an output that holds something else than heights: its name.
  std::string content;
  Geometry geometry;
  Storage storage;
  std::vector<std::string> files;
  /// Reasons to doubt what the file seems to mean.
  std::vector<std::string> warnings;

  [[nodiscard]] Extent extent() const { return {rows, columns}; }

  /// A good window to read: whole grains, at least `least_columns` across, and otherwise few enough
  /// to stay in cache.
  [[nodiscard]] Extent piece(std::size_t least_columns = 0) const {
    constexpr std::size_t cells = 1 << 18;
    const Extent grain = storage.grain;
    const std::size_t wanted = std::max({cells / grain.rows, least_columns, std::size_t{1}});
    const std::size_t across = std::min(round_up(wanted, grain.columns), columns);
    return {std::max<std::size_t>(cells / across / grain.rows, 1) * grain.rows, across};
  }

  /// The memory for reading a piece: its cells, its mask, and a driver's own copy of them.
  [[nodiscard]] std::size_t reading_bytes(Extent piece) const {
    return storage.decoding_bytes + piece.cells() * (2 * type.bytes + 2);
  }
};

/// Ways to pack a height into the red, green and blue of a web map's tile.
enum class Encoding { mapbox, terrarium };

/// What the user says about a raster.
struct Reading {
  std::optional<int> band = {};
  std::string variable = {};
  std::string crs = {};
  std::optional<Encoding> encoding = {};
  /// The file holds sinks, barriers or a rain. Options such as --variable apply only to the
  /// terrain, so messages about this file must not suggest them.
  bool is_overlay = false;
};

/// A byte a cell, non-zero where it is marked; or empty.
using Mask = std::vector<std::uint8_t>;

template <typename T>
GridView<const T> view_of(const std::vector<T>& cells, Extent size) {
  return cells.empty() ? GridView<const T>() : GridView(cells.data(), size.rows, size.columns);
}

/// Values on the raster's grid from another file, which are read a piece at a time.
template <typename T>
struct Overlay {
  std::vector<std::string> files;
  Extent piece;
  std::size_t reading_bytes = 0;
  std::function<std::vector<T>(const Window& piece)> read;
  std::string unit = {};
};

/// Further outlets.
using Sinks = Overlay<std::uint8_t>;

/// What a vector file holds, in the coordinates of the raster's cells.
struct ShapeFile {
  terrain::Shapes shapes;
  std::vector<std::string> files;
};

/// Is told how much is done, from 0 to 1.
using Progress = std::function<void(double)>;

struct Destination {
  std::string name;  // For messages, and for its extension.
  std::string path = {};
  std::string driver = {};
  std::vector<std::string> options = {};  // NAME=VALUE
  unsigned threads = 1;
  Progress progress = {};
};

/// In bytes of memory.
struct WritingNeeds {
  std::size_t each_thread;
  std::size_t closing;
};

/// A pool or a cut.
struct Record {
  std::uint64_t cells;
  std::vector<double> numbers;  // NaN is no value.
  /// In the CRS: polygons, each a list of rings; or one list with one line.
  std::vector<std::vector<std::vector<Corner>>> shape;
};

using VisitRecord = std::function<void(std::size_t index, const Record& record)>;

struct Column {
  enum class Kind { place, amount, id };

  std::string name;
  Kind kind;
};

struct Layer {
  std::string name = {};
  bool has_outlines = false;
  /// A record's numbers, and the columns that give their units.
  std::vector<Column> numbers = {};
  std::vector<std::pair<std::string, std::string>> units = {};
  std::size_t count = 0;
  /// Calls `visit(index, record)` for those from `first` up to `end`. Several threads may call it
  /// at once.
  std::function<void(std::size_t first, std::size_t end, const VisitRecord& visit)> each = {};
};

/// A raster that is being written. It fails if its format does not hold the cells exactly.
class Writer {
 public:
  /// Windows begin and end at multiples of this, or at the edge.
  static constexpr std::size_t alignment = 256;

  virtual ~Writer() = default;
  /// `hidden` is the window's mask, if the raster has one.
  virtual void write(const Window& window, const void* cells, const Mask& hidden) = 0;
  virtual void close() = 0;
};

/// One band of an open raster. Cells are in row order, in the band's type.
class Raster {
 public:
  virtual ~Raster() = default;

  [[nodiscard]] virtual const Description& description() const = 0;

  /// Doubts about the overlays and the outputs. They are complete once those are read and closed.
  [[nodiscard]] virtual std::vector<std::string> later_warnings() const = 0;

  /// Returns the cells that the file hides, unless NaN and the exact nodata value account for them.
  /// Several threads may call it if the storage is parallel.
  virtual Mask read(const Window& window, void* cells) = 0;

  /// Sets how much GDAL may cache, whatever the environment says, and keeps few files open.
  virtual void limit_cache(std::size_t bytes) = 0;

  /// Opens the valid, non-zero cells of a raster on this one's grid, or those that a vector file
  /// touches.
  virtual Sinks open_sinks(const std::string& path) = 0;

  /// Returns nothing if this is no vector file.
  virtual std::optional<ShapeFile> read_shapes(const std::string& path) = 0;

  /// Opens the valid, non-zero cells of a raster on this one's grid. Messages call them `what`.
  virtual Overlay<std::uint8_t> open_mask(const std::string& path, const std::string& what) = 0;

  /// Opens a raster of rain on this one's grid. Its missing cells are NaN.
  virtual Overlay<double> open_runoff(const std::string& path) = 0;

  /// Fails if it can be known now that cells of this type cannot be written there.
  virtual void require_format(const Destination& destination, terrain::CellType type) const = 0;

  [[nodiscard]] virtual WritingNeeds needs_of(const Destination& destination) const = 0;

  /// Creates a raster on this one's grid. The `description` may differ from this one's in nodata,
  /// mask, scale and offset, and by a type that is a float or uint32.
  virtual std::unique_ptr<Writer> create_like(const Description& description,
                                              const Destination& destination) = 0;

  /// Returns nothing if there is no CRS. Fails, naming the GeoJSON file `name`, if the CRS has no
  /// code.
  [[nodiscard]] virtual std::optional<int> epsg_code(const std::string& name) const = 0;

  virtual void write_geopackage(const Layer& layer, const Destination& destination) = 0;

  /// A pixel is three bytes: red, green and blue. With a `transform` it gets a world file.
  virtual void write_picture(const void* pixels, int width, int height,
                             std::optional<std::array<double, 6>> transform,
                             const Destination& destination) = 0;

  /// The side files of an older raster of this name, which would be wrong for a new one.
  [[nodiscard]] virtual std::vector<std::string> side_files(const std::string& name) const = 0;
};

struct SheetCell {
  enum class Kind : std::uint8_t { unknown, text, number, date };

  /// In UTF-8. A number has a decimal point. A date is read as text, and written as its day since
  /// 1970.
  std::string text;
  Kind kind = Kind::unknown;
};

using SheetRow = std::vector<SheetCell>;

/// A line of a vector file, as a profile.
struct Line {
  std::string name = {};
  std::vector<Corner> places = {};
  std::vector<double> heights = {};  // NaN where missing.
  std::vector<double> distances = {};
  bool is_geographic = false;
  /// Of the distances and the heights. Empty if unknown.
  std::string unit = {};
  std::string height_unit = {};
};

struct Lines {
  std::vector<Line> lines;
  std::vector<std::string> files;
  std::vector<std::string> warnings;
};

/// Fills a buffer from an offset of a file, and returns how many bytes there were.
using ReadAt = std::function<std::size_t(std::uint64_t offset, std::span<char>)>;

struct SheetInfo {
  std::string name;
  int sheets_in_book;
};

/// The module's calls.
struct Module {
  /// Such as "3.6.2".
  std::string version;

  /// `name` is what messages call it.
  std::unique_ptr<Raster> (*open)(const std::string& path, const std::string& name,
                                  const Reading& reading);

  /// Hands `take` every row of the sheet `wanted`, or of the first visible one that has any. Empty
  /// rows count, so that a row's number is the one that a spreadsheet shows.
  SheetInfo (*read_sheet)(const std::string& path, const std::string& name,
                          const std::string& wanted,
                          const std::function<void(const SheetRow&)>& take);

  /// Writes one sheet, of the rows that `next` gives until it returns false.
  void (*write_sheet)(const std::string& name, const std::string& path,
                      const std::function<bool(SheetRow&)>& next);

  /// Returns the path by which GDAL opens the one data file in a .gz or a .zip.
  std::string (*unpack)(const std::string& path);
  ReadAt (*open_bytes)(const std::string& path, const std::string& name);

  /// The local files that reading such paths touches.
  std::vector<std::string> (*files_behind)(const std::vector<std::string>& paths);

  /// Whether a file holds points, lines or polygons, and no raster.
  bool (*holds_shapes)(const std::string& path);
  Lines (*read_lines)(const std::string& path, const std::string& name);
  /// The shortest way on WGS 84 between two places, each a longitude and a latitude in degrees.
  double (*metres_between)(Corner from, Corner to);
};

/// Loads the module, or returns null if GDAL cannot be loaded.
const Module* find_gdal();

/// Fails if GDAL cannot be loaded, saying that the file `name` is of a `kind` that needs it.
const Module& gdal(const std::string& name, const char* kind);

extern "C" [[gnu::visibility("default")]] const Module* spillpoint_module();

}  // namespace spillpoint::raster
