// The fill only compares heights, so it works on keys: signed integers in the heights' order.
// That leaves two widths to compile instead of ten types, and no NaN or negative zero.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace spillpoint::terrain {

template <typename T>
using KeyOf = std::conditional_t<sizeof(T) <= 4, std::int32_t, std::int64_t>;

/// The key of missing cells, and the level of the outside.
template <typename Key>
constexpr Key bottom_key = std::numeric_limits<Key>::min();

/// Whether a real height can have the bottom key too.
template <typename T>
constexpr bool uses_every_key = std::is_integral_v<T> && sizeof(T) == sizeof(KeyOf<T>);

template <typename T>
class KeyCodec {
 public:
  using Key = KeyOf<T>;

  explicit KeyCodec(bool depths) : flip_(depths ? ~Key{0} : Key{0}) {}

  /// A NaN gets the bottom key.
  [[nodiscard]] Key key(T height) const {
    if constexpr (std::is_floating_point_v<T>) {
      const Key key = reorder(std::bit_cast<Key>(height + T{0})) ^ flip_;
      return height == height ? key : bottom_key<Key>;  // NOLINT(misc-redundant-expression)
    } else {
      return reorder(static_cast<Key>(height)) ^ flip_;
    }
  }

  /// The bottom key gives a value that is above no height: NaN, or the type's lowest ground.
  [[nodiscard]] T height(Key key) const {
    const Key bits = reorder(key ^ flip_);
    if constexpr (sizeof(T) == sizeof(Key)) {
      return std::bit_cast<T>(bits);
    } else {
      using Limits = std::numeric_limits<T>;
      return static_cast<T>(std::clamp<Key>(bits, Limits::min(), Limits::max()));
    }
  }

 private:
  /// Between a height's bits and signed order. It is its own inverse.
  static Key reorder(Key bits) {
    if constexpr (std::is_floating_point_v<T>) {
      return bits ^ ((bits >> std::numeric_limits<Key>::digits) & std::numeric_limits<Key>::max());
    } else if constexpr (std::is_unsigned_v<T> && uses_every_key<T>) {
      return bits ^ bottom_key<Key>;
    } else {
      return bits;
    }
  }

  Key flip_;
};

}  // namespace spillpoint::terrain
