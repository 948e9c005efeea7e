// NumPy's arrays as the library's views. The package has already given them a usable layout.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <optional>
#include <span>
#include <vector>

#include "ground/cells.hpp"
#include "support/threads.hpp"

namespace spillpoint::python {

namespace nb = nanobind;

using Input = nb::ndarray<nb::ro, nb::ndim<2>, nb::device::cpu>;
using Output = nb::ndarray<nb::ndim<2>, nb::device::cpu>;

/// Views an array as Cells or ConstCells. The caller must hold the array while the view is used.
template <typename Grid, typename Array>
Grid cells_of(const Array& array) {
  const auto code = static_cast<nb::dlpack::dtype_code>(array.dtype().code);
  using enum nb::dlpack::dtype_code;
  const terrain::CellType type = {code == Float, code != UInt,
                                  static_cast<std::uint8_t>(array.itemsize())};
  const bool is_known =
      type.bytes <= 8 && (code == Float ? type.bytes >= 4 : code == Int || code == UInt);
  const bool has_rows = array.shape(0) > 1 && array.size() > 0;
  if (!is_known || (has_rows && array.stride(0) < 0) ||
      (array.shape(1) > 1 && array.size() > 0 && array.stride(1) != 1))
    throw nb::type_error("spillpoint._core needs rows of adjacent cells, of a type that it knows");
  return {type,
          static_cast<decltype(Grid::data)>(array.data()),
          {array.shape(0), array.shape(1)},
          has_rows ? static_cast<std::size_t>(array.stride(0)) : array.shape(1)};
}

template <typename T, typename Array>
GridView<T> grid_of(const Array& array) {
  if (array.dtype() != nb::dtype<std::remove_const_t<T>>())
    throw nb::type_error("spillpoint._core needs another type");
  return cells_of<std::conditional_t<std::is_const_v<T>, terrain::ConstCells, terrain::Cells>>(
             array)
      .template as<T>();
}

/// A grid of one row serves for every row.
template <typename T>
std::span<const T> row_of(GridView<const T> grid, std::size_t row) {
  return grid.row(grid.rows() > 1 ? row : 0);
}

/// An attribute of the rules, which is an array or None.
template <typename T>
GridView<const T> grid_in(nb::handle rules, const char* name) {
  const nb::object array = rules.attr(name);
  return array.is_none() ? GridView<const T>() : grid_of<const T>(nb::cast<Input>(array, false));
}

template <typename Value>
Value value_in(nb::handle rules, const char* name) {
  return nb::cast<Value>(rules.attr(name));
}

template <typename Value>
void read(nb::handle rules, const char* name, Value& value) {
  value = value_in<Value>(rules, name);
}

inline std::vector<terrain::Value> nodata_in(nb::handle rules) {
  const auto array = value_in<std::optional<Input>>(rules, "nodata");
  std::vector<terrain::Value> values(array ? array->size() : 0);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = value_at(cells_of<terrain::ConstCells>(*array), 0, i);
  return values;
}

/// Releases the GIL for as long as it lives. Ten times a second the work takes it back for a
/// moment, so that Ctrl-C and other signals can raise their exceptions.
class Unlocked {
 public:
  Unlocked() { set_interruption_check(check_signals); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { set_interruption_check(nullptr); }

 private:
  static void check_signals() {
    thread_local std::chrono::steady_clock::time_point last;
    const auto now = std::chrono::steady_clock::now();
    if (now - last < std::chrono::milliseconds(100)) return;
    last = now;
    const nb::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }

  nb::gil_scoped_release released_;
};

template <typename Work>
auto without_gil(Work work) {
  const Unlocked unlocked;
  return work();
}

/// For numpy.frombuffer.
template <typename Number>
nb::bytes as_bytes(std::span<const Number> numbers) {
  return nb::bytes(numbers.data(), numbers.size_bytes());
}

void bind_records(nb::module_& module);
void bind_profiles(nb::module_& module);
void bind_shapes(nb::module_& module);
void bind_terrains(nb::module_& module);

}  // namespace spillpoint::python
