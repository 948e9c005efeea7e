#include "job/raster_heights.hpp"

#include <cmath>
#include <mutex>

#include "files/errors.hpp"
#include "job/paths.hpp"
#include "support/threads.hpp"
#include "table/numbers.hpp"

namespace spillpoint::job {
namespace {

using terrain::Value;

/// Returns the path of the data in a .gz or a .zip. GDAL opens some zipped formats by itself, with
/// all their layers.
std::string unpacked(const std::string& path) {
  const std::string inner = table::extension_of(std::filesystem::path(path).stem());
  const bool is_packed = table::is_one_of(table::extension_of(path), {".gz", ".zip"});
  return is_packed && !table::is_one_of(inner, {".shp", ".gdb"}) ? Source(path).path : path;
}

/// Reads a number that --nodata gives. Returns nothing if no cell of this type can hold it.
std::optional<Value> read_nodata(const std::string& word, terrain::CellType type) {
  const table::Parsed number = table::read_number(word, {.doubted = ","});
  const std::string lowered = table::lower_case(word);
  if (type.is_float && table::is_one_of(lowered, {"nan", "inf", "-inf"})) return std::stod(lowered);
  if (!number && number.fault != table::NumberFault::too_long) return std::nullopt;
  const double nearest = to_double(number.value);
  return type.range().nodata_for(
      type.is_float && std::isfinite(nearest) ? nearest : std::stold(to_string(number.value)));
}

/// Fails if a valid cell of 64-bit integers has a value that no double holds.
void require_exact_as_double(terrain::ConstCells cells, std::optional<Value> nodata,
                             const raster::Mask& hidden, const Window& window,
                             const std::string& name) {
  for (std::size_t i = 0; cells.type.bytes == 8 && i < window.cells(); ++i) {
    const Value value = value_at(cells, 0, i);
    if (std::abs(value) <= 0x1p53 || value == nodata || (!hidden.empty() && hidden[i] != 0))
      continue;
    throw failure(
        "{}: row {}, column {}: a slope or a rain needs floats, which cannot hold {:.0f} exactly",
        name, window.top + i / window.columns + 1, window.left + i % window.columns + 1, value);
  }
}

}  // namespace

template <typename T>
void OverlayReader<T>::copy(Extent size, const std::filesystem::path& folder) {
  if (!overlay_.read) return;
  copy_.emplace(folder, size.columns, sizeof(T));
  const Tiling pieces(size, overlay_.piece);
  for (std::size_t i = 0; i < pieces.size(); ++i)
    copy_->write(pieces[i], overlay_.read(pieces[i]).data());
}

template <typename T>
std::vector<T> OverlayReader<T>::read(const Window& window) const {
  if (copy_) return copy_->template read_as<T>(window);
  if (!overlay_.read) return {};
  std::vector<T> all(window.cells());
  const Tiling pieces(window.extent(), overlay_.piece);
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    terrain::copy_cells(raster::view_of(overlay_.read(pieces[i]), pieces[i].extent()),
                        crop(GridView(all.data(), window.rows, window.columns), pieces[i]));
  }
  return all;
}

HeightReader::HeightReader(const RasterJob& job, raster::Raster& file, report::Progress& progress)
    : job_(job), file_(file), progress_(progress), raster_(file.description()) {
  if (!job.paths.sinks.empty()) sinks_.open(file.open_sinks(unpacked(job.paths.sinks)));
  if (!job.paths.runoff.empty()) runoff_.open(file.open_runoff(unpacked(job.paths.runoff)));
  if (job.options.has_channels) open_channels(job.paths.channels);
  if (job.options.has_barriers) barrier_shapes_ = read_shapes(job.paths.barriers);
  if (job.options.has_barriers && !barrier_shapes_)
    barrier_mask_.open(file.open_mask(unpacked(job.paths.barriers), "barriers"));
  for (const std::string& word : job.nodata) {
    const std::optional<Value> value = read_nodata(word, raster_.type);
    if (!value) {
      throw failure("{}: --nodata {} is no value of its cells, which are {}",
                    job.paths.input_name(), in_quotes(word), raster_.type_name);
    }
    if (!std::isnan(*value)) further_nodata_.push_back(raster_.type.rounded(*value));
  }
  // A file can name only one missing value, so the others become that one as they are read.
  if (!raster_.nodata && !raster_.nodata_is_nan && !further_nodata_.empty())
    raster_.nodata = further_nodata_[0];
  united_nodata_ = raster_.nodata.value_or(NAN);
  if (job.options.needs_floats()) raster_.type = raster_.type.as_float();
  if (raster_.nodata) raster_.nodata = raster_.type.rounded(*raster_.nodata);
  raster_.is_depth |= job.options.depths;
  if (job.z_factor) raster_.units.z_factor = to_double(*job.z_factor);
}

std::optional<raster::ShapeFile> HeightReader::read_shapes(const std::string& path) {
  std::optional<raster::ShapeFile> file = file_.read_shapes(unpacked(path));
  if (!file) return file;
  const auto& [points, lines, polygons] = file->shapes;
  if (points.empty() && lines.empty() && polygons.empty())
    throw failure("{}: it holds no shapes", path);
  shape_files_.insert(shape_files_.end(), file->files.begin(), file->files.end());
  return file;
}

void HeightReader::open_channels(const std::string& path) {
  const std::optional<raster::ShapeFile> file = read_shapes(path);
  if (!file) {
    throw failure(
        "{}: {}; --channels takes a vector file of lines, such as a GeoPackage, or a CSV with a "
        "column WKT",
        path,
        std::filesystem::exists(path) ? "it holds no shapes that GDAL reads"
                                      : "there is no such file");
  }
  if (!file->shapes.points.empty() || !file->shapes.polygons.empty()) {
    throw failure(
        "{}: it holds {}, and --channels takes only lines, each from one end of a culvert or a "
        "stream to the other",
        path, file->shapes.points.empty() ? "polygons" : "points");
  }
  try {
    channels_ = std::make_unique<terrain::Channels>(raster_.extent(), job_.options.has_diagonals(),
                                                    file->shapes.lines);
  } catch (const std::invalid_argument&) {
    throw failure("{}: a line has a coordinate that is not finite", path);
  }
  if (channels_->cells().empty()) throw terrain::NoChannel();
}

void HeightReader::add_barriers(Heights& whole) const {
  whole.barriers = barrier_mask_.read(whole.inside);
  if (!job_.options.has_barriers) return;
  whole.barriers.resize(whole.inside.cells());
  const GridView marks(whole.barriers.data(), raster_.rows, raster_.columns);
  if (barrier_shapes_) terrain::mark_shapes(barrier_shapes_->shapes, marks);
  terrain::Options options;
  if (raster_.nodata) options.nodata = {*raster_.nodata};
  if (!marks_valid_cell(whole.with_halo(options), marks))
    throw failure("{}: no barrier is on a valid cell of the terrain; is its CRS right?",
                  job_.paths.barriers);
}

std::vector<std::string> HeightReader::input_files() const {
  std::vector<std::string> files = raster_.files;
  if (job_.paths.input == "-") files.push_back(job_.paths.input_file());
  for (const auto* more : {&sinks_.overlay().files, &runoff_.overlay().files,
                           &barrier_mask_.overlay().files, &shape_files_})
    files.insert(files.end(), more->begin(), more->end());
  return files;
}

void HeightReader::prepare(unsigned readers, bool in_blocks, bool copies_input,
                           const std::filesystem::path& folder) {
  readers_ = readers;
  if (in_blocks) {
    sinks_.copy(raster_.extent(), folder);
    runoff_.copy(raster_.extent(), folder);
  }
  if (!copies_input) return;
  progress_.begin("reading", 0.1);
  cells_copy_.emplace(folder, raster_.columns, raster_.type.bytes);
  hidden_copy_.emplace(folder, raster_.columns, 1);
  const Tiling pieces(raster_.extent(), raster_.piece());
  Arena arena;
  std::byte* const room = arena.take<std::byte>(pieces[0].cells() * raster_.type.bytes).data();
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    // The copy goes down each column of pieces, so that a VRT needs few of its files at a time.
    const Window piece = pieces[i % pieces.down() * pieces.across() + i / pieces.down()];
    const raster::Mask hidden = read(piece, room);
    cells_copy_->write(piece, room);
    if (!hidden.empty()) hidden_copy_->write(piece, hidden.data());
    progress_.set(static_cast<double>(i) / pieces.size());
  }
}

Heights HeightReader::read_block(const Window& window, std::size_t halo, std::byte* room) const {
  Window wide = widened(window, halo, raster_.rows, raster_.columns);
  Window inside = {window.top - wide.top, window.left - wide.left, window.rows, window.columns};
  if (halo > 0 && job_.options.wrap && window.columns < raster_.columns) {
    wide.left = window.left + raster_.columns - halo;
    wide.columns = window.columns + 2 * halo;
    inside.left = halo;
  }
  Heights heights = {{raster_.type, room, wide.extent(), wide.columns}, inside};
  if (cells_copy_) {
    cells_copy_->read(wide, room);
    heights.hidden = hidden_copy_->read_as<std::uint8_t>(wide);
  } else {
    heights.hidden =
        window.cells() == raster_.extent().cells() ? read_whole(heights.cells) : read(window, room);
  }
  heights.sinks = sinks_.read(wide);
  heights.runoff = runoff_.read(wide);
  heights.channels = channels_.get();
  if (job_.options.has_barriers) add_barriers(heights);
  return heights;
}

raster::Mask HeightReader::read(const Window& window, std::byte* room) const {
  const terrain::Cells wanted(raster_.type, room, window.extent(), window.columns);
  const terrain::CellType type = file_.description().type;
  Arena arena;
  const terrain::Cells stored =
      type == wanted.type ? wanted : take_cells(arena, type, window.extent());
  raster::Mask hidden = file_.read(window, stored.data);
  for (const Value value : further_nodata_) replace_value(stored, value, united_nodata_);
  if (type != wanted.type)
    require_exact_as_double(stored, united_nodata_, hidden, window, job_.paths.input_name());
  copy_cells(stored, wanted);
  return hidden;
}

/// Reads bands of whole rows, on several threads.
raster::Mask HeightReader::read_whole(terrain::Cells cells) const {
  const Tiling bands(cells.extent(), raster_.piece(cells.columns));
  std::vector<Window> taken(readers_);
  std::size_t next = 0;
  const auto take = [&](unsigned reader) {
    progress_.set(static_cast<double>(next) / bands.size());
    if (next < bands.size()) taken[reader] = bands[next];
    return next++ < bands.size();
  };
  raster::Mask all_hidden;
  std::once_flag first_hidden;
  const auto read_band = [&](unsigned reader) {
    const raster::Mask hidden = read(taken[reader], cells.at(taken[reader].top));
    if (hidden.empty()) return;
    std::call_once(first_hidden, [&] { all_hidden.resize(cells.extent().cells()); });
    std::ranges::copy(hidden, &all_hidden[taken[reader].top * cells.columns]);
  };
  run_pipeline(std::min<std::size_t>(readers_, bands.size()), take,
               std::array{Stage{false, read_band}});
  return all_hidden;
}

}  // namespace spillpoint::job
