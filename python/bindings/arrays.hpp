// NumPy's arrays as the library's views. The package has already given them a usable layout.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <optional>
#include <span>
#include <vector>

#include "spillpoint/grid.hpp"

namespace spillpoint::python {

namespace nb = nanobind;

using Input = nb::ndarray<nb::ro, nb::ndim<2>, nb::device::cpu>;
using Output = nb::ndarray<nb::ndim<2>, nb::device::cpu>;

/// Its memory must outlive the view, so the array must be one that the caller holds.
template <typename T, typename Array>
GridView<T> grid_of(const Array& array) {
  const bool has_rows = array.shape(0) > 1 && array.size() > 0;
  if (array.dtype() != nb::dtype<std::remove_const_t<T>>() || (has_rows && array.stride(0) < 0) ||
      (array.shape(1) > 1 && array.size() > 0 && array.stride(1) != 1)) {
    throw nb::type_error("spillpoint._core needs rows of adjacent cells, of the ground's type");
  }
  return {static_cast<T*>(array.data()), array.shape(0), array.shape(1),
          has_rows ? static_cast<std::size_t>(array.stride(0)) : array.shape(1)};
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

/// Calls `work(T{})` for the one of `Types` that the array holds.
template <typename... Types, typename Work>
void with_type_of(const Input& array, Work work) {
  if (!((array.dtype() == nb::dtype<Types>() && (work(Types{}), true)) || ...))
    throw nb::type_error("spillpoint._core has no code for this type");
}

/// For numpy.frombuffer.
inline nb::bytes as_bytes(std::span<const double> numbers) {
  return nb::bytes(numbers.data(), numbers.size_bytes());
}

void bind_profiles(nb::module_& module);
void bind_terrains(nb::module_& module);

}  // namespace spillpoint::python
