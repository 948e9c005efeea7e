// The library's records as Python objects.
#pragma once

#include "arrays.hpp"
#include "carve/channels.hpp"
#include "pools/measured.hpp"

namespace spillpoint::python {

terrain::Options terrain_options(nb::handle rules);

/// Hands a vector to NumPy without copying it.
template <typename T>
nb::object as_array(std::vector<T> values) {
  auto* const kept = new std::vector<T>(std::move(values));
  const nb::capsule owner(kept,
                          [](void* all) noexcept { delete static_cast<std::vector<T>*>(all); });
  return nb::cast(nb::ndarray<nb::numpy, T>(kept->data(), {kept->size()}, owner));
}

/// _core.pyi lists the keys.
nb::dict as_dict(terrain::Records records);

/// Returns null if the rules have none.
std::unique_ptr<terrain::Channels> channels_in(nb::handle rules, Extent terrain);

}  // namespace spillpoint::python
