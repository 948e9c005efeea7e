// Grids whose cell type is known only at run time. This folder alone has code for each of the ten
// types. The rest of the library sees cells as keys (keys.hpp) or in a working type (surface.hpp).
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "support/arena.hpp"
#include "support/window.hpp"

#define SPILLPOINT_EACH_CELL_TYPE(apply)                                                \
  apply(std::int8_t) apply(std::uint8_t) apply(std::int16_t) apply(std::uint16_t)       \
      apply(std::int32_t) apply(std::uint32_t) apply(std::int64_t) apply(std::uint64_t) \
          apply(float) apply(double)

namespace spillpoint::terrain {

/// Holds the value of any cell exactly.
using Value = long double;
static_assert(std::numeric_limits<Value>::digits >= 64);

/// The values that a type of cell can hold.
struct ValueRange {
  Value lowest;
  Value highest;
  bool is_float;

  /// Returns the value that a user's nodata `number` stands for, or nothing if no cell can hold it.
  [[nodiscard]] std::optional<Value> nodata_for(Value number) const;
};

struct CellType {
  bool is_float = false;
  bool is_signed = false;
  std::uint8_t bytes = 1;

  template <typename T>
  static constexpr CellType of() {
    return {std::is_floating_point_v<T>, std::is_signed_v<T>, sizeof(T)};
  }
  bool operator==(const CellType&) const = default;

  /// The type in which these heights get a slope. A slope in whole units would cut hundreds of
  /// times as much, so integers become the smallest floats that hold them.
  [[nodiscard]] constexpr CellType as_float() const {
    return is_float ? *this : bytes <= 2 ? of<float>() : of<double>();
  }
  [[nodiscard]] std::size_t key_bytes() const { return bytes <= 4 ? 4 : 8; }
  [[nodiscard]] ValueRange range() const;
  /// Converts a value in that range to this type, as a cast does.
  [[nodiscard]] Value rounded(Value value) const;

  /// How far apart two values are: exactly for integers, and in double precision for floats.
  [[nodiscard]] Value gap(Value one, Value other) const;
};

/// Calls `visit(T{})` with the type that `type` describes. It is for this folder's own use.
template <typename Visit>
auto with_cell_type(CellType type, Visit visit) {
#define SPILLPOINT_VISIT(T) \
  if (type == CellType::of<T>()) return visit(static_cast<T>(0));
  SPILLPOINT_EACH_CELL_TYPE(SPILLPOINT_VISIT)
#undef SPILLPOINT_VISIT
  __builtin_unreachable();
}

/// Like GridView, for any type of cell. `Byte` is std::byte, with or without const.
template <typename Byte>
struct AnyGrid {
  AnyGrid() = default;
  AnyGrid(CellType cell_type, Byte* first, Extent extent, std::size_t row_stride)
      : type(cell_type),
        data(first),
        rows(extent.rows),
        columns(extent.columns),
        stride(row_stride) {}
  template <typename T>
  AnyGrid(GridView<T> grid)
      : AnyGrid(CellType::of<std::remove_const_t<T>>(), reinterpret_cast<Byte*>(grid.data()),
                {grid.rows(), grid.columns()}, grid.stride()) {}
  operator AnyGrid<const std::byte>() const { return {type, data, extent(), stride}; }

  [[nodiscard]] Extent extent() const { return {rows, columns}; }
  [[nodiscard]] bool empty() const { return rows == 0 || columns == 0; }
  [[nodiscard]] Byte* at(std::size_t row, std::size_t column = 0) const {
    return data + (row * stride + column) * type.bytes;
  }
  [[nodiscard]] AnyGrid part(const Window& window) const {
    return {type, at(window.top, window.left), {window.rows, window.columns}, stride};
  }

  /// Views the cells as `T`, which must have their size.
  template <typename T>
  [[nodiscard]] GridView<T> as() const {
    return {reinterpret_cast<T*>(data), rows, columns, stride};
  }

  CellType type;
  Byte* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t stride = 0;
};

using Cells = AnyGrid<std::byte>;
using ConstCells = AnyGrid<const std::byte>;

/// Returns uninitialised cells that live in `arena`.
Cells take_cells(Arena& arena, CellType type, Extent extent);
Cells copy_of(ConstCells cells, Arena& arena);

/// The types must be the same, unless they are 8-bit integers and int16, or `to` has the float
/// type for `from`.
void copy_cells(ConstCells from, Cells to);

Value value_at(ConstCells cells, std::size_t row, std::size_t column);
void set_cells(Cells cells, Value value);
void replace_value(Cells cells, Value old_value, Value new_value);

}  // namespace spillpoint::terrain
