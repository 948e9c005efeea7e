#include "slope/ringed.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "slope/slope.hpp"
#include "support/steps.hpp"

namespace spillpoint::terrain {

double level_beyond(const Options& options) {
  return options.only_sinks ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
}

RingedBlock::RingedBlock(const Ground& block, Sides edges, std::size_t top,
                         const ClosedCells& closed, std::span<const double> ring)
    : block_(block), options_(block.options) {
  const Extent size = {block.cells.rows + 2, block.cells.columns + 2};
  std::vector<CellShape> shapes = options_.units.cells(top, block.cells.rows);
  shapes.insert(shapes.begin(), options_.units.cell(edges[side::top] ? top : top - 1));
  shapes.push_back(options_.units.cell(top + block.cells.rows - edges[side::bottom]));
  const StepLengths drops(shapes, 1, std::abs(options_.units.scale) * options_.units.z_factor,
                          options_.min_slope);
  for (std::size_t row = 0; row < size.rows; ++row) {
    least_drop_ = std::min(least_drop_, std::ranges::min(drops.from(row)));
    largest_drop_ = std::max(largest_drop_, std::ranges::max(drops.from(row)));
  }
  options_.units.cell = [shapes = std::move(shapes)](std::size_t row) { return shapes[row]; };
  options_.wrap = options_.only_sinks = false;
  options_.holes = Holes::outlet;
  options_.depths = options_.units.scale < 0;  // The two cancel, so the heights count upward.
  // Missing cells become NaN, but a new height must still keep off the nodata values.
  std::erase_if(options_.nodata, [](Value value) { return std::isinf(value); });
  for (Value& value : options_.nodata) value = block.options.is_downward() ? -value : value;

  ground_ = take_cells(arena_, block.cells.type, size);
  sinks_ = take_cells(arena_, CellType::of<std::uint8_t>(), size).as<std::uint8_t>();
  with_float_type(ground_.type, [&]<typename T>(T) { copy<T>(closed, ring); });
}

/// A closed cell becomes an outlet that is infinitely high, so no water uses it.
template <typename T>
void RingedBlock::copy(const ClosedCells& closed, std::span<const double> ring) {
  const Window inside = {1, 1, block_.cells.rows, block_.cells.columns};
  const GridView<T> heights = crop(ground_.as<T>(), inside);
  const T sign = block_.options.is_downward() ? -1 : 1;
  each_strip({0, 0, inside.rows, inside.columns}, [&](const Window& strip) {
    const Ground part = block_.part(strip);
    const std::span<T> own = crop(heights, strip).row(0);
    std::ranges::transform(part.cells.as<const T>().row(0), own.begin(),
                           [sign](T height) { return sign * height; });
    each_flag(part.missing_in_row(0),
              [&](std::size_t i) { own[i] = std::numeric_limits<T>::quiet_NaN(); });
  });
  set_cells(sinks_, 0);
  copy_cells(block_.sinks, crop(sinks_, inside));
  closed.each_run([&](const Run& run) {
    set_cells(crop(heights, run.window()), HUGE_VALL);
    set_cells(crop(crop(sinks_, inside), run.window()), 1);
  });
  auto next = ring.begin();
  each_rim_cell(ground_.extent(), [&](std::size_t row, std::size_t column) {
    ground_.as<T>()(row, column) = ring.empty() ? T{0} : static_cast<T>(*next++);
  });
}

bool RingedBlock::fill() {
  filled_ = copy_of(ground_, arena_);
  const ClosedCells none;
  return try_fill_sloping(Workspace(ground(), filled_, none));
}

/// The row and column are the block's.
template <typename T>
RimLevel RingedBlock::rim_level(T level, std::size_t row, std::size_t column) const {
  if (!(level > ground_.as<const T>()(row + 1, column + 1))) return {level, -HUGE_VAL};
  // The margins keep rounding from hiding a neighbour that is just low enough.
  const double next = std::nextafter(level, -std::numeric_limits<T>::infinity());
  return {level, std::min(next, std::nextafter(next - 0.99 * least_drop_, HUGE_VAL))};
}

std::vector<RimLevel> RingedBlock::guess_rim(ConstCells level_fill, double steps) const {
  std::vector<RimLevel> rim;
  with_float_type(ground_.type, [&]<typename T>(T) {
    using Limits = std::numeric_limits<T>;
    const std::vector<T> nodata(options_.nodata.begin(), options_.nodata.end());
    each_rim_cell(level_fill.extent(), [&](std::size_t row, std::size_t column) {
      const T ground = ground_.as<const T>()(row + 1, column + 1);
      if (std::isnan(ground) || sinks_(row + 1, column + 1) != 0)
        return rim.push_back({ground, -HUGE_VAL});
      const double floor =
          (block_.options.is_downward() ? -1 : 1) * level_fill.as<const T>()(row, column);
      const double step = largest_drop_ + std::abs(floor) * Limits::epsilon() + Limits::min();
      const double guess = floor + steps * step;
      rim.push_back(rim_level(steps > 0 && guess < Limits::max()
                                  ? usable<T>(static_cast<T>(guess), Toward::up, nodata)
                                  : Limits::infinity(),
                              row, column));
    });
  });
  return rim;
}

std::vector<RimLevel> RingedBlock::rim() const {
  std::vector<RimLevel> rim;
  with_float_type(ground_.type, [&]<typename T>(T) {
    each_rim_cell(block_.cells.extent(), [&](std::size_t row, std::size_t column) {
      rim.push_back(rim_level(filled_.as<const T>()(row + 1, column + 1), row, column));
    });
  });
  return rim;
}

void RingedBlock::write(Cells result) const {
  with_float_type(ground_.type, [&]<typename T>(T) {
    const T sign = block_.options.is_downward() ? -1 : 1;
    for (std::size_t row = 0, columns = result.columns; row < result.rows; ++row) {
      const T* const before = &ground_.as<const T>()(row + 1, 1);
      const T* const after = &filled_.as<const T>()(row + 1, 1);
      const T* const given = &block_.cells.as<const T>()(row, 0);
      T* const cells = &result.as<T>()(row, 0);
      for (std::size_t i = 0; i < columns; ++i) {
        const T own = given[i];
        const T raised = sign * after[i] + T{0};  // The sum turns a negative zero positive.
        cells[i] = after[i] > before[i] ? raised : own;
      }
    }
  });
}

}  // namespace spillpoint::terrain
