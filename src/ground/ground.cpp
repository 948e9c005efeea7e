// The plain operations on cells of any type, and the rules on options and missing cells.
#include "ground/ground.hpp"

#include <algorithm>
#include <cmath>

#include "support/sums.hpp"

namespace spillpoint::terrain {

std::optional<Value> ValueRange::nodata_for(Value number) const {
  const Value share = std::abs(number) / highest;
  // The largest float, written with too few digits, can lie just outside the range.
  if (is_float && std::abs(share - 1) < 1e-5) return std::copysign(highest, number);
  const bool fits = is_float
                        ? share < 1 || std::isinf(number)
                        : number >= lowest && number <= highest && number == std::trunc(number);
  return fits ? std::optional(number) : std::nullopt;
}

ValueRange CellType::range() const {
  return with_cell_type(*this, [&]<typename T>(T) {
    return ValueRange{std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max(), is_float};
  });
}

Value CellType::rounded(Value value) const {
  return with_cell_type(*this, [&]<typename T>(T) -> Value { return static_cast<T>(value); });
}

Value CellType::gap(Value one, Value other) const {
  if (!is_float) return std::abs(one - other);
  return spillpoint::gap(static_cast<double>(one), static_cast<double>(other));
}

Cells take_cells(Arena& arena, CellType type, Extent extent) {
  return {type, arena.take<std::byte>(extent.cells() * type.bytes).data(), extent, extent.columns};
}

Cells copy_of(ConstCells cells, Arena& arena) {
  const Cells copy = take_cells(arena, cells.type, cells.extent());
  copy_cells(cells, copy);
  return copy;
}

void copy_cells(ConstCells from, Cells to) {
  if (from.data == to.data || from.empty()) return;
  const auto convert = [&]<typename From, typename To>(From, To) {
    for (std::size_t row = 0; row < from.rows; ++row)
      std::ranges::copy(from.as<const From>().row(row), to.as<To>().row(row).begin());
  };
  if (from.type == to.type) {
    for (std::size_t row = 0; row < from.rows; ++row)
      std::memcpy(to.at(row), from.at(row), from.columns * from.type.bytes);
  } else if (to.type.bytes == 1) {
    convert(std::int16_t{}, std::uint8_t{});
  } else if (!to.type.is_float) {
    from.type.is_signed ? convert(std::int8_t{}, std::int16_t{})
                        : convert(std::uint8_t{}, std::int16_t{});
  } else {
    with_cell_type(from.type, [&]<typename T>(T cell) {
      convert(cell, std::conditional_t<CellType::of<T>().as_float().bytes == 4, float, double>{});
    });
  }
}

Value value_at(ConstCells cells, std::size_t row, std::size_t column) {
  return with_cell_type(cells.type,
                        [&]<typename T>(T) -> Value { return cells.as<const T>()(row, column); });
}

void set_cells(Cells cells, Value value) {
  with_cell_type(cells.type, [&]<typename T>(T) {
    for (std::size_t row = 0; row < cells.rows; ++row)
      std::ranges::fill(cells.as<T>().row(row), static_cast<T>(value));
  });
}

void replace_value(Cells cells, Value old_value, Value new_value) {
  with_cell_type(cells.type, [&]<typename T>(T) {
    for (std::size_t row = 0; row < cells.rows; ++row)
      std::ranges::replace(cells.as<T>().row(row), static_cast<T>(old_value),
                           static_cast<T>(new_value));
  });
}

std::array<std::uint8_t, tile_columns> Ground::missing_in_row(std::size_t row) const {
  std::array<std::uint8_t, tile_columns> flags{};
  // Each test has a loop of its own, so that the compiler can vectorise it.
  with_cell_type(cells.type, [&]<typename T>(T) {
    const std::span<const T> heights = cells.as<const T>().row(row);
    for (std::size_t i = 0; i < heights.size(); ++i) flags[i] = std::isnan(heights[i]);
    for (const Value value : options.nodata) {
      const auto nodata = static_cast<T>(value);
      for (std::size_t i = 0; i < heights.size(); ++i) flags[i] |= heights[i] == nodata;
    }
  });
  for (std::size_t i = 0; i < missing.columns(); ++i) flags[i] |= missing(row, i) != 0;
  return flags;
}

void check_width(const Options& options, std::size_t columns, const Spelling& spell) {
  // Fewer columns would make a cell its own neighbour, or its neighbour twice.
  if (options.wrap && columns > 0 && columns < 3)
    throw std::invalid_argument(spell("wrap") + " needs at least 3 columns");
}

void check_options(Action action, const Options& options, bool has_sinks, const Spelling& spell) {
  const auto require = [&](bool holds, const char* name, const std::string& otherwise) {
    if (!holds) throw std::invalid_argument(spell(name) + " " + otherwise);
  };
  require(options.connectivity == 8 || options.connectivity == 4, "connectivity", "must be 8 or 4");
  require(options.max_depth.value_or(0) >= 0, "max_depth", "must not be negative");
  require(options.min_slope >= 0 && std::isfinite(options.min_slope), "min_slope",
          "must be finite and not negative");
  require(has_sinks || !options.only_sinks, "only_sinks",
          "needs " + spell("sinks") + ", or there is no outlet");
  if (action == Action::carve) return;
  require(!options.fill_pits, "fill_pits", "is for carve only");
  require(!options.fill_rest, "fill_rest", "is for carve only");
  require(!options.max_cells, "max_cells", "is for carve only");
}

}  // namespace spillpoint::terrain
