// The fill only compares heights, so it works on keys: signed integers in the heights' order.
// That leaves two widths to compile instead of ten types, and no NaN or negative zero.
#pragma once

#include <bit>
#include <limits>
#include <vector>

#include "ground/ground.hpp"

namespace spillpoint::terrain {

template <typename T>
using KeyOf = std::conditional_t<sizeof(T) <= 4, std::int32_t, std::int64_t>;

/// An integer with room for a key in its high bits and a tie-breaker in its low bits, so that one
/// comparison orders by both.
template <typename Key>
using WideKey = std::conditional_t<sizeof(Key) == 4, std::int64_t, __int128_t>;

/// The key of missing cells, and the level of the outside.
template <typename Key>
constexpr Key bottom_key = std::numeric_limits<Key>::min();

/// Whether a real height can have the bottom key too.
template <typename T>
constexpr bool uses_every_key = std::is_integral_v<T> && sizeof(T) == sizeof(KeyOf<T>);

/// Converts between a height's bits and signed order. It is its own inverse.
template <typename T, typename Key>
Key reorder(Key bits) {
  if constexpr (std::is_floating_point_v<T>) {
    return bits ^ ((bits >> std::numeric_limits<Key>::digits) & std::numeric_limits<Key>::max());
  }
  return std::is_unsigned_v<T> && uses_every_key<T> ? bits ^ bottom_key<Key> : bits;
}

/// `flip` has all its bits set for heights that are measured downward. A NaN gets the bottom key.
template <typename T, typename Key = KeyOf<T>>
Key to_key(T height, Key flip = 0) {
  if constexpr (std::is_floating_point_v<T>) {
    const Key key = reorder<T>(std::bit_cast<Key>(height + T{0})) ^ flip;
    return height == height ? key : bottom_key<Key>;  // NOLINT(misc-redundant-expression)
  } else {
    return reorder<T>(static_cast<Key>(height)) ^ flip;
  }
}

/// The bottom key gives a value that is above no height: NaN, or the type's lowest ground.
template <typename T, typename Key>
T from_key(Key key, Key flip) {
  const Key bits = reorder<T>(key ^ flip);
  if constexpr (sizeof(T) == sizeof(Key)) {
    return std::bit_cast<T>(bits);
  } else {
    using Limits = std::numeric_limits<T>;
    return static_cast<T>(std::clamp<Key>(bits, Limits::min(), Limits::max()));
  }
}

/// All that it takes to measure the heights that keys stand for.
struct KeyGauge {
  /// How far apart the heights of two keys are.
  [[nodiscard]] double gap(std::int64_t one, std::int64_t other) const;

  CellType type;
  std::int64_t flip;
};

/// The fill's only contact with a ground's cells: vector kernels that take a row at a time. A level
/// is a height in the cells' own type, except that 8-bit heights are widened to 16 bits.
struct KeyCodec : KeyGauge {
  explicit KeyCodec(const Ground& ground);

  std::vector<std::int64_t> nodata_keys;

  /// Writes the keys of a tile's row. Returns whether a cell that nodata does not name had the
  /// bottom key from the start.
  bool (*load_row)(const KeyCodec& codec, const Ground& tile, std::size_t row,
                   void* keys) = nullptr;
  void (*keys_to_levels)(const KeyCodec& codec, const void* keys, std::size_t count,
                         void* levels) = nullptr;
  /// Writes the higher of each cell and its level. `raised` may be `cells`.
  void (*raise_row)(const KeyCodec& codec, const void* cells, const void* levels, std::size_t count,
                    void* raised) = nullptr;
};

}  // namespace spillpoint::terrain
