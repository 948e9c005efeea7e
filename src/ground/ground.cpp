// The plain operations on cells of any type, and the rules on options and missing cells.
#include "ground/ground.hpp"

#include <algorithm>
#include <cmath>

#include "support/steps.hpp"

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

bool fits_doubles(const Ground& ground) {
  bool fits = true;
  if (ground.cells.type.is_float || ground.cells.type.bytes < 8) return fits;
  each_strip({0, 0, ground.cells.rows, ground.cells.columns}, [&](const Window& strip) {
    const auto missing = ground.part(strip).missing_in_row(0);
    for (std::size_t i = 0; fits && i < strip.columns; ++i)
      fits =
          missing[i] != 0 || std::abs(value_at(ground.cells, strip.top, strip.left + i)) <= 0x1p53;
  });
  return fits;
}

void raise_by_label(const Ground& tile, const std::uint16_t* labels, std::span<const double> levels,
                    Cells result) {
  const bool is_downward = tile.options.is_downward();
  with_cell_type(result.type, [&]<typename T>(T) {
    using Limits = std::numeric_limits<T>;
    const std::vector<T> nodata(tile.options.nodata.begin(), tile.options.nodata.end());
    std::vector<T> own(levels.size());
    std::ranges::transform(levels, own.begin(), [&](double upward) -> T {
      const double level = (is_downward ? -upward : upward) + 0.0;
      if constexpr (std::is_integral_v<T>) {
        return std::isinf(level) ? (level < 0 ? Limits::min() : Limits::max())
                                 : static_cast<T>(level);
      } else {
        const T rounded = static_cast<T>(level) + T{0};
        const T moved = usable<T>(rounded, is_downward ? Toward::up : Toward::down, nodata);
        if (moved == rounded) return rounded;
        // A level that the type holds is most often a height of the ground, and must stay as it is.
        return rounded == level && std::ranges::count(nodata, rounded) == 0 ? rounded : moved;
      }
    });
    const std::size_t columns = result.columns;
    for (std::size_t row = 0; row < result.rows; ++row, labels += columns) {
      const T* const cells = tile.cells.as<const T>().row(row).data();
      T* const raised = result.as<T>().row(row).data();
      prefetch_row(tile.cells, row + prefetch_distance);
      prefetch_row(result, row + prefetch_distance);
      std::array<T, tile_columns> surface;
      for (std::size_t i = 0; i < columns; ++i) surface[i] = own[labels[i]];
      if (is_downward) {
        for (std::size_t i = 0; i < columns; ++i) raised[i] = std::min(cells[i], surface[i]);
      } else {
        for (std::size_t i = 0; i < columns; ++i) raised[i] = std::max(cells[i], surface[i]);
      }
    }
  });
}

void mark_level_patches(const Ground& ground, std::span<const Cell> cells,
                        GridView<std::uint8_t> marks) {
  with_cell_type(ground.cells.type, [&]<typename T>(T) {
    const GridView<const T> z = ground.cells.as<const T>();
    const std::size_t reach = ground.options.has_diagonals();
    // Each entry is a run that was marked, and whose neighbours above and below are still to do.
    std::vector<Window> pending;
    const auto mark_run = [&](std::size_t row, std::size_t begin) {
      std::size_t end = begin + 1;
      while (begin > 0 && z(row, begin - 1) == z(row, begin)) --begin;
      while (end < z.columns() && z(row, end) == z(row, begin)) ++end;
      std::fill_n(&marks(row, begin), end - begin, 1);
      pending.push_back({row, begin, 1, end - begin});
    };
    for (const Cell cell : cells) {
      if (marks(cell / z.stride(), cell % z.stride()) == 0)
        mark_run(cell / z.stride(), cell % z.stride());
      while (!pending.empty()) {
        const Window run = pending.back();
        pending.pop_back();
        const Window near = widened(run, reach, z.rows(), z.columns());
        for (const std::size_t row : {run.top - 1, run.top + 1}) {
          for (std::size_t i = near.left; row < z.rows() && i < near.left + near.columns; ++i) {
            if (marks(row, i) == 0 && z(row, i) == z.data()[cell]) mark_run(row, i);
          }
        }
      }
    }
  });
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
  require(options.rain.value_or(0) >= 0 && std::isfinite(options.rain.value_or(0)), "rain",
          "must be finite and not negative");
  for (const auto& [is_given, name] : {std::pair(options.rain.has_value(), "rain"),
                                       {options.query.is_nested, "tree"},
                                       {options.query.wants_curves, "curves"},
                                       {options.query.wants_wet_at, "wet_at"}}) {
    require(!is_given || action != Action::carve, name, "is not for carve");
    require(!is_given || !options.wants_slope(), name,
            "is for level water, so it takes no " + spell(options.strict ? "strict" : "min_slope"));
  }
  const auto [depth, area, volume] = options.query.limits;
  require(depth >= 0, "min_depth", "must not be negative");
  require(area >= 0, "min_area", "must not be negative");
  require(volume >= 0, "min_volume", "must not be negative");
  require(!options.rain || action == Action::fill, "rain", "is for fill only");
  for (const auto& [is_given, name] : {std::pair(options.max_depth.has_value(), "max_depth"),
                                       {options.max_cells.has_value(), "max_cells"},
                                       {options.fill_pits, "fill_pits"},
                                       {options.fill_rest, "fill_rest"},
                                       {options.strict, "strict"},
                                       {options.min_slope > 0, "min_slope"},
                                       {options.has_channels, "channels"},
                                       {options.has_barriers, "barriers"}}) {
    require(!is_given || !options.wants_bound, "bound",
            "is for a plain carve, so it takes no " + spell(name));
  }
  if (action == Action::carve) return;
  require(!options.fill_pits, "fill_pits", "is for carve only");
  require(!options.fill_rest, "fill_rest", "is for carve only");
  require(!options.max_cells, "max_cells", "is for carve only");
  require(!options.has_barriers, "barriers", "is for carve only");
}

}  // namespace spillpoint::terrain
