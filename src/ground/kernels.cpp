// The loops over a row that are compiled for every cell type and every vector target. Most are
// plain loops, which the compiler vectorises.
#include <array>
#include <cstring>

#include "ground/changes.hpp"
#include "ground/keys.hpp"
#define SPILLPOINT_WITH_AVX512
#include "support/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ground/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spillpoint::terrain::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Level = std::conditional_t<sizeof(T) == 1, std::int16_t, T>;

/// Gives the bottom key to the cells that the mask or a further nodata value names.
template <typename Key>
HWY_NOINLINE void hide_further(const KeyCodec& codec, const Ground& tile, std::size_t row,
                               Key* HWY_RESTRICT keys) {
  const std::size_t columns = tile.cells.columns;
  for (std::size_t further = 1; further < codec.nodata_keys.size(); ++further) {
    const auto nodata = static_cast<Key>(codec.nodata_keys[further]);
    for (std::size_t i = 0; i < columns; ++i)
      keys[i] = keys[i] == nodata ? bottom_key<Key> : keys[i];
  }
  if (tile.missing.empty()) return;
  const std::uint8_t* HWY_RESTRICT missing = tile.missing.row(row).data();
  for (std::size_t i = 0; i < columns; ++i) keys[i] = missing[i] != 0 ? bottom_key<Key> : keys[i];
}

template <typename T, typename Key = KeyOf<T>>
bool load_row(const KeyCodec& codec, const Ground& tile, std::size_t row, void* untyped_keys) {
  Key* HWY_RESTRICT keys = static_cast<Key*>(untyped_keys);
  const T* HWY_RESTRICT heights = tile.cells.as<const T>().row(row).data();
  const auto flip = static_cast<Key>(codec.flip);
  // There is seldom a second nodata value, so the first is hidden in the same loop.
  const bool has_nodata = !codec.nodata_keys.empty();
  const Key nodata = has_nodata ? static_cast<Key>(codec.nodata_keys[0]) : bottom_key<Key>;
  Key least = 0;
  for (std::size_t i = 0, columns = tile.cells.columns; i < columns; ++i) {
    const Key key = to_key(heights[i], flip);
    keys[i] = key == nodata ? bottom_key<Key> : key;
    if constexpr (uses_every_key<T>) least = std::min(least, key);
  }
  if (codec.nodata_keys.size() > 1 || !tile.missing.empty()) hide_further(codec, tile, row, keys);
  return least == bottom_key<Key> && !(has_nodata && nodata == bottom_key<Key>);
}

template <typename T, typename Key = KeyOf<T>>
void keys_to_levels(const KeyCodec& codec, const void* keys, std::size_t count, void* levels) {
  const auto flip = static_cast<Key>(codec.flip);
  for (std::size_t i = 0; i < count; ++i)
    static_cast<Level<T>*>(levels)[i] = from_key<T>(static_cast<const Key*>(keys)[i], flip);
}

/// Only a level strictly above replaces a height, so the other cells keep their bits: NaN, nodata,
/// and the sign of a zero.
template <typename T>
void raise_row(const KeyCodec& codec, const void* cells, const void* untyped_levels,
               std::size_t count, void* untyped_raised) {
  const auto* ground = static_cast<const T*>(cells);
  const auto* HWY_RESTRICT levels = static_cast<const Level<T>*>(untyped_levels);
  auto* raised = static_cast<T*>(untyped_raised);
  if (codec.flip != 0) {
    for (std::size_t i = 0; i < count; ++i) raised[i] = std::min<T>(ground[i], levels[i]);
  } else {
    for (std::size_t i = 0; i < count; ++i) raised[i] = std::max<T>(ground[i], levels[i]);
  }
}

void choose_kernels(KeyCodec& codec) {
  with_cell_type(codec.type, [&]<typename T>(T) {
    codec.load_row = load_row<T>;
    codec.keys_to_levels = keys_to_levels<T>;
    codec.raise_row = raise_row<T>;
  });
}

template <typename T>
void add_integers(const T* before, const T* after, std::size_t count, double area,
                  Changes& changes) {
  using Size = std::make_unsigned_t<T>;
  using Sum = std::conditional_t<sizeof(T) == 8, ExactSum,
                                 std::conditional_t<sizeof(T) == 4, std::uint64_t, std::uint32_t>>;
  std::uint16_t cells = 0;
  Sum sum = 0;
  Size most = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Size change = static_cast<Size>(std::max(before[i], after[i])) -
                        static_cast<Size>(std::min(before[i], after[i]));
    cells += change != 0;
    sum += change;
    most = std::max(most, change);
  }
  changes.add(cells, sum, most, area);
}

/// The sum is folded in halves, in the same order for every target.
template <typename T>
void add_floats(const T* before, const T* after, std::size_t count, double area, Changes& changes) {
  alignas(64) std::array<double, tile_columns> gaps;
  for (std::size_t i = 0; i < count; ++i) {
    const double change = std::abs(double{before[i]} - double{after[i]});
    gaps[i] = change > 0 ? change : 0;
  }
  std::fill(gaps.begin() + count, gaps.end(), 0);
  const hn::ScalableTag<double> d;
  auto most = hn::Zero(d);
  std::uint64_t cells = 0;
  for (std::size_t i = 0; i < tile_columns; i += hn::Lanes(d)) {
    most = hn::Max(most, hn::LoadU(d, &gaps[i]));
    cells += hn::CountTrue(d, hn::Gt(hn::LoadU(d, &gaps[i]), hn::Zero(d)));
  }
  for (std::size_t half = tile_columns / 2; half > 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i) gaps[i] += gaps[half + i];
  }
  if (cells > 0) changes.add(cells, gaps[0], hn::GetLane(hn::MaxOfLanes(d, most)), area);
}

/// Returns the first row from `row` on with a cell that is at most `low` or at least `high`, and
/// not the first nodata value; or else the number of rows.
std::size_t find_extreme_row(const Ground& tile, std::size_t row, double low, double high) {
  return with_cell_type(tile.cells.type, [&]<typename T>(T) {
    // Each bound is moved into the type's range. That can only make the answer true more often.
    const auto in_range = [](double bound) {
      return static_cast<T>(std::clamp<Value>(bound, std::numeric_limits<T>::lowest(),
                                              std::numeric_limits<T>::max()));
    };
    const T least = in_range(low);
    const T most = in_range(high);
    const bool has_nodata = !tile.options.nodata.empty();
    const T nodata = has_nodata ? static_cast<T>(tile.options.nodata[0]) : T{0};
    for (; row < tile.cells.rows; ++row) {
      std::conditional_t<sizeof(T) < 4, T, KeyOf<T>> found = 0;
      for (const T cell : tile.cells.as<const T>().row(row))
        found |= ((std::is_signed_v<T> & (cell <= least)) | (cell >= most)) & (cell != nodata);
      if (found != 0) break;
    }
    return row;
  });
}

template <typename T>
HWY_NOINLINE bool convert_heights(const Ground& ground, std::size_t row,
                                  double* HWY_RESTRICT heights) {
  const std::size_t count = ground.cells.columns;
  const T* HWY_RESTRICT cells = ground.cells.as<const T>().row(row).data();
  // A tile's rows lie too far apart for the processor to foresee. A wrong address does no harm
  // here.
  const auto soon =
      reinterpret_cast<std::uintptr_t>(cells) + prefetch_distance * ground.cells.stride * sizeof(T);
  for (std::uintptr_t at = soon; at <= soon + count * sizeof(T); at += 64)
    __builtin_prefetch(reinterpret_cast<const void*>(at), 0, 2);  // NOLINT(*-no-int-to-ptr)

  const double sign = ground.options.is_downward() ? -1 : 1;
  KeyOf<T> found = 0;
  for (std::size_t i = 0; i < count; ++i) heights[i] = sign * static_cast<double>(cells[i]);
  for (std::size_t i = 0; i < count; ++i)
    found |= cells[i] != cells[i];  // NOLINT(misc-redundant-expression)
  for (const Value value : ground.options.nodata) {
    const auto nodata = static_cast<T>(value);
    KeyOf<T> is_there = 0;
    for (std::size_t i = 0; i < count; ++i) is_there |= cells[i] == nodata;
    if (is_there == 0) continue;
    for (std::size_t i = 0; i < count; ++i) heights[i] += cells[i] == nodata ? NAN : 0.0F;
    found = 1;
  }
  return found != 0;
}

bool read_heights_in_vectors(const Ground& ground, std::size_t row, double* HWY_RESTRICT heights) {
  const bool has_missing = with_cell_type(
      ground.cells.type, [&]<typename T>(T) { return convert_heights<T>(ground, row, heights); });
  if (ground.missing.empty()) return has_missing;
  const std::uint8_t* HWY_RESTRICT missing = ground.missing.row(row).data();
  for (std::size_t i = 0; i < ground.cells.columns; ++i) heights[i] += missing[i] != 0 ? NAN : 0.0F;
  return true;
}

void add_row(ConstCells before, ConstCells after, std::size_t row, double area, Changes& changes) {
  with_cell_type(before.type, [&]<typename T>(T) {
    const T* const one = &before.as<const T>()(row, 0);
    const T* const other = &after.as<const T>()(row, 0);
    if constexpr (std::is_integral_v<T>) {
      add_integers(one, other, before.columns, area, changes);
    } else {
      add_floats(one, other, before.columns, area, changes);
    }
  });
}

}  // namespace spillpoint::terrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillpoint::terrain {

KeyCodec::KeyCodec(const Ground& ground)
    : KeyGauge{ground.cells.type, ground.options.is_downward() ? -1 : 0} {
  for (const Value value : ground.options.nodata) {
    nodata_keys.push_back(with_cell_type(type, [&]<typename T>(T) -> std::int64_t {
      return to_key(static_cast<T>(value), static_cast<KeyOf<T>>(flip));
    }));
  }
  SPILLPOINT_DISPATCH(ground.options.target, choose_kernels)(*this);
}

double KeyGauge::gap(std::int64_t one, std::int64_t other) const {
  return with_cell_type(type, [&]<typename T>(T) {
    const auto height = [&](KeyOf<T> key) { return from_key<T, KeyOf<T>>(key, flip); };
    return static_cast<double>(spillpoint::gap(height(one), height(other)));
  });
}

bool read_heights(const Ground& ground, std::size_t row, double* heights) {
  return SPILLPOINT_DISPATCH(ground.options.target, read_heights_in_vectors)(ground, row, heights);
}

void Census::watch_tile(const Ground& tile) {
  const auto find_row = SPILLPOINT_DISPATCH(tile.options.target, find_extreme_row);
  for (std::size_t row = 0; row < tile.cells.rows; ++row) {
    row = find_row(tile, row, likely_nodata.low(), likely_nodata.high());
    if (row == tile.cells.rows) return;
    std::array<double, tile_columns> heights;
    std::array<double, tile_columns> unused;
    const Ground strip = tile.part({row, 0, 1, tile.cells.columns});
    read_changes(strip, strip.cells, heights.data(), unused.data());
    for (std::size_t i = 0; i < strip.cells.columns; ++i) {
      if (!std::isnan(heights[i]) && (i == 0 || heights[i] != heights[i - 1]))
        likely_nodata.add(heights[i]);
    }
  }
}

void Changes::add_tile(ConstCells before, ConstCells after, std::span<const CellShape> shapes,
                       Target target) {
  const auto add_one_row = SPILLPOINT_DISPATCH(target, add_row);
  for (std::size_t row = 0; row < before.rows; ++row) {
    if (std::memcmp(before.at(row), after.at(row), before.columns * before.type.bytes) != 0)
      add_one_row(before, after, row, shapes[row].area, *this);
  }
}

}  // namespace spillpoint::terrain
#endif
