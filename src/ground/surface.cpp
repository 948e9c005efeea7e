#include "ground/surface.hpp"

#include <algorithm>
#include <cmath>

#include "support/threads.hpp"

namespace spillpoint::terrain {
namespace {

void mark_missing_and_sinks(const Ground& ground, GridView<std::uint8_t> marks) {
  const auto mark_strip = [&](const Window& strip) {
    const Ground part = ground.part(strip);
    const auto missing = part.missing_in_row(0);
    const std::span<std::uint8_t> own = crop(marks, strip).row(0);
    for (std::size_t i = 0; i < own.size(); ++i)
      own[i] = missing[i] * (mark::missing | mark::outlet);
    for (std::size_t i = 0; i < part.sinks.columns(); ++i)
      own[i] |= part.sinks(0, i) != 0 ? mark::outlet : 0;
  };
  // Whole rows are quicker to stream from memory than tiles.
  const Tiling bands(ground.cells.extent(), {tile_rows / 4, ground.cells.columns});
  run_jobs(worker_count(ground.options.threads, bands.size()), bands.size(),
           [&](unsigned, std::size_t index) { each_strip(bands[index], mark_strip); });
}

/// Makes outlets of a band's cells that lie on the edge or beside missing cells.
void mark_shores(GridView<std::uint8_t> marks, const Window& band, bool diagonals, bool wraps) {
  const std::size_t columns = marks.columns();
  std::vector<std::uint8_t> around(columns);
  const std::uint8_t corners = diagonals ? 0xFF : 0;
  for (std::size_t row = band.top; row < band.top + band.rows; ++row) {
    std::uint8_t* const own = marks.row(row).data();
    std::uint8_t* const near = around.data();
    if (row == 0 || row + 1 == marks.rows()) {
      std::fill_n(near, columns, mark::missing);
    } else {
      const std::uint8_t* const above = own - marks.stride();
      const std::uint8_t* const below = own + marks.stride();
      const auto across = [&](std::size_t i, std::size_t before,
                              std::size_t after) -> std::uint8_t {
        return above[i] | below[i] | own[before] | own[after] |
               ((above[before] | above[after] | below[before] | below[after]) & corners);
      };
      near[0] = wraps ? across(0, columns - 1, 1) : mark::missing;
      near[columns - 1] = wraps ? across(columns - 1, columns - 2, 0) : mark::missing;
      for (std::size_t i = 1; i + 1 < columns; ++i) near[i] = across(i, i - 1, i + 1);
    }
    for (std::size_t i = 0; i < columns; ++i)
      own[i] |= (near[i] & mark::missing) != 0 ? mark::outlet : 0;
  }
}

void mark_closed(GridView<std::uint8_t> marks, const ClosedCells& closed, std::uint8_t value) {
  closed.each_run(
      [&](const Run& run) { std::ranges::fill(crop(marks, run.window()).row(0), value); });
}

/// Sets the outermost cells of a grid.
void set_border(Cells whole, Value value, bool wraps) {
  for (const std::size_t row : {std::size_t{0}, whole.rows - 1})
    set_cells(whole.part({row, 0, 1, whole.columns}), value);
  if (wraps) return;
  for (const std::size_t i : {std::size_t{0}, whole.columns - 1})
    set_cells(whole.part({0, i, whole.rows, 1}), value);
}

}  // namespace

Marks mark_outlets(const Ground& ground, const ClosedCells& closed, std::size_t margin,
                   std::size_t stride, Arena& arena) {
  const bool wraps = ground.options.wrap;
  const std::size_t rows = ground.cells.rows + 2 * margin;
  const std::size_t side_margin = wraps ? 0 : margin;
  const GridView all(arena.take<std::uint8_t>(rows * stride).data(), rows,
                     ground.cells.columns + 2 * side_margin, stride);
  const auto inside = crop(all, {margin, side_margin, ground.cells.rows, ground.cells.columns});
  mark_missing_and_sinks(ground, inside);
  // Walls count as missing only once the shores are marked, since their neighbours are no outlets.
  mark_closed(inside, closed, 0);
  // A band reads the rows beside it, so the even bands and the odd ones take turns.
  const Tiling bands({rows, all.columns()}, {tile_rows, all.columns()});
  for (std::size_t first = 0; margin == 0 && first < 2; ++first) {
    const std::size_t count = (bands.size() + 1 - first) / 2;
    run_jobs(worker_count(ground.options.threads, count), count, [&](unsigned, std::size_t i) {
      mark_shores(all, bands[first + 2 * i], ground.options.has_diagonals(), wraps);
    });
  }
  if (margin > 0) set_border(all, mark::missing, wraps);
  mark_closed(inside, closed, mark::missing);
  return {all, ground.options.connectivity, wraps};
}

StepLengths::StepLengths(std::span<const CellShape> shapes, std::size_t stride, double unit,
                         double factor)
    : stride_(stride) {
  const auto is_like_first = [&](const CellShape& one) {
    return one.width == shapes[0].width && one.height == shapes[0].height;
  };
  if (std::ranges::all_of(shapes, is_like_first)) shapes = shapes.first(1);
  // A row of cells at a pole has no width.
  const auto width = [&](std::size_t row) { return std::max(shapes[row].width / unit, 1e-300); };
  rows_.resize(shapes.size());
  for (std::size_t row = 0; row < shapes.size(); ++row) {
    for (unsigned direction = 0; direction < 8; ++direction) {
      const std::size_t next =
          row + rows_down[direction] < shapes.size() ? row + rows_down[direction] : row;
      rows_[row][direction] =
          factor * std::hypot(columns_right[direction] * (width(row) + width(next)) / 2,
                              rows_down[direction] *
                                  (shapes[row].height / unit + shapes[next].height / unit) / 2);
    }
  }
}

Workspace::Workspace(const Ground& given, Cells heights, const ClosedCells& closed)
    : walls_(given, heights, closed),
      heights_(heights),
      is_downward_(given.options.is_downward()),
      margin_(given.options.only_sinks ? 1 : 0),
      has_walls_(margin_ > 0 || !closed.walls.empty()),
      options_(given.options),
      cells_(heights),
      missing_(walls_.ground().missing),
      sinks_(walls_.ground().sinks) {
  const Extent size = {heights.rows + 2 * margin_, heights.columns + 2 * inside().left};
  const bool is_narrow = heights.type.bytes == 1;
  if (margin_ > 0 || is_narrow)
    cells_ = take_cells(arena_, is_narrow ? CellType::of<std::int16_t>() : heights.type, size);
  marks_ = mark_outlets({heights, missing_, sinks_, given.options}, closed, margin_, cells_.stride,
                        arena_);
  if (margin_ > 0) {
    set_border(cells_, wall_height(given), options_.wrap);
    const Cells sinks = take_cells(arena_, CellType::of<std::uint8_t>(), size);
    set_border(sinks, 0, options_.wrap);
    copy_cells(sinks_, sinks.part(inside()));
    sinks_ = sinks.as<const std::uint8_t>();
    missing_ = {};  // With only_sinks, every missing cell is a wall.
  }
  if (!given.barriers.empty()) {
    const Cells barriers =
        take_cells(arena_, CellType::of<std::uint8_t>(), {size.rows, cells_.stride});
    set_cells(barriers, 0);
    copy_cells(given.barriers, barriers.part(inside()));
    barriers_ = barriers.as<const std::uint8_t>().data();
  }
  options_.depths = options_.units.scale < 0;  // The two cancel, so the heights count upward.
  for (Value& nodata : options_.nodata)
    nodata = is_downward_ ? turned(nodata - shift()) : nodata - shift();
  copy_cells(heights, cells_.part(inside()));
  flip_bits();
  cells_.type.is_signed = true;
}

Workspace::~Workspace() {
  flip_bits();
  if (heights_.type.bytes > 1) cells_.type = heights_.type;
  copy_cells(cells_.part(inside()), heights_);
}

/// Flipping the sign bit turns a float over, and shifts an unsigned integer into the signed range.
/// Flipping all bits turns an integer over. Doing either twice gives the cell back.
void Workspace::flip_bits() const {
  const bool is_float = cells_.type.is_float;
  const std::uint64_t sign = std::uint64_t{1} << (8 * cells_.type.bytes - 1);
  const std::uint64_t turn = !is_downward_ ? 0 : is_float ? sign : UINT64_MAX;
  const std::uint64_t bits = shift() != 0 ? turn ^ sign : turn;
  const auto flip = [&]<typename Bits>(Bits mask) {
    for (std::size_t row = 0; row < cells_.rows && mask != 0; ++row) {
      for (std::byte *cell = cells_.at(row), *end = cells_.at(row, cells_.columns); cell != end;
           cell += sizeof mask) {
        Bits value = 0;
        std::memcpy(&value, cell, sizeof mask);
        value ^= mask;
        std::memcpy(cell, &value, sizeof mask);
      }
    }
  };
  cells_.type.bytes == 2   ? flip(static_cast<std::uint16_t>(bits))
  : cells_.type.bytes == 4 ? flip(static_cast<std::uint32_t>(bits))
                           : flip(bits);
}

Value Workspace::shift() const {
  const CellType type = heights_.type;
  return type.is_signed || type.bytes == 1 ? 0 : std::uint64_t{1} << (8 * type.bytes - 1);
}

Cells Workspace::snapshot() {
  Cells copy = take_cells(arena_, cells_.type, {cells_.rows, cells_.stride});
  copy.columns = cells_.columns;
  copy_cells(cells_, copy);
  return copy;
}

std::vector<CellShape> Workspace::shapes() const {
  std::vector<CellShape> shapes = options_.units.cells(0, heights_.rows);
  shapes.insert(shapes.begin(), margin_, CellShape(shapes.front()));
  shapes.insert(shapes.end(), margin_, CellShape(shapes.back()));
  return shapes;
}

}  // namespace spillpoint::terrain
