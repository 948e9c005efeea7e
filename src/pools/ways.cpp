#include "pools/ways.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#define SPILLPOINT_WITH_AVX512
#include "support/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pools/ways.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spillpoint::terrain::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Byte = std::uint8_t;
constexpr std::size_t row_stride = Neighbourhood::stride;

/// Finds the lower and the level neighbours of some cells of a row. With `reciprocals` it also
/// finds the steepest. The three results share a lane as wide as a height, and are narrowed
/// afterwards.
template <bool finds_steepest>
void compare_cells(Neighbourhood& around, std::size_t start, std::size_t count,
                   const double* reciprocals) {
  const hn::ScalableTag<double> d;
  const hn::RebindToSigned<decltype(d)> words;
  const double* const heights = &around.heights[start];
  std::array<double, 8> factors{};
  for (std::size_t way = 0; finds_steepest && way < 8; ++way)
    factors[way] = (around.allowed_ways >> way & 1) != 0 ? reciprocals[way] : 0;

  std::array<std::int64_t, row_stride + 8> wide;
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto own = hn::LoadU(d, heights + i);
    auto bits = hn::Zero(words);
    auto steepest = hn::Zero(words);
    auto least_slope = hn::Zero(d);
#pragma GCC unroll 8
    for (std::size_t way = 0; way < 8; ++way) {
      const auto other = hn::LoadU(d, heights + i + Neighbourhood::offset(way));
      const auto flag = [&](auto holds, int bit) HWY_ATTR {
        return hn::IfThenElseZero(hn::RebindMask(words, holds), hn::Set(words, 1 << bit));
      };
      bits = hn::Or3(bits, flag(hn::Lt(other, own), way), flag(hn::Eq(other, own), 8 + way));
      if constexpr (finds_steepest) {
        const auto slope = hn::Mul(hn::Sub(other, own), hn::Set(d, factors[way]));
        const auto is_steeper = hn::Lt(slope, least_slope);
        // Each way that is steeper than all before it leaves a bit, so the highest bit is the best.
        steepest = hn::Or(steepest, flag(is_steeper, 16 + way));
        least_slope = hn::IfThenElse(is_steeper, slope, least_slope);
      }
    }
    hn::StoreU(hn::Or(bits, steepest), words, &wide[i]);
  }
  Byte* HWY_RESTRICT lower = &around.lower[start];
  Byte* HWY_RESTRICT level = &around.level[start];
  Byte* HWY_RESTRICT steeper = &around.first_way[start];
  for (std::size_t i = 0; i < count; ++i) {
    const auto word = static_cast<std::uint32_t>(wide[i]);
    lower[i] = word;
    level[i] = word >> 8;
    if constexpr (finds_steepest) steeper[i] = word >> 16;
  }
}

using Bytes = hn::Vec<hn::ScalableTag<Byte>>;
constexpr hn::ScalableTag<Byte> way_bytes;

/// Steps are counted a segment of a row at a time. A row's segments are the bits of a word.
constexpr std::size_t segment = 32;
using Segments = std::uint16_t;

HWY_INLINE Bytes splat(unsigned value) {
  return hn::Set(way_bytes, static_cast<Byte>(value));
}

HWY_INLINE Bytes load_at(const std::vector<Byte>& cells, std::size_t index) {
  return hn::LoadU(way_bytes, cells.data() + index);
}

HWY_INLINE auto is_empty(Bytes ways) {
  return hn::Eq(ways, hn::Zero(way_bytes));
}

/// Marks the outlets of a segment, and gives each cell 0 steps or the most. Returns whether any may
/// turn out to have fewer.
HWY_INLINE bool start_steps(Neighbourhood& around, std::size_t start) {
  const Bytes allowed = splat(around.allowed_ways);
  bool has_flat = false;
  for (std::size_t i = start; i < start + segment; i += hn::Lanes(way_bytes)) {
    Bytes outlet = load_at(around.is_outlet, i);
    for (std::size_t way = 0; way < 8; ++way) {
      if ((around.allowed_ways >> way & 1) != 0)
        outlet = hn::Or(outlet, load_at(around.is_open, i + Neighbourhood::offset(way)));
    }
    hn::StoreU(outlet, way_bytes, &around.is_outlet[i]);
    const auto is_flat = is_empty(hn::Or(hn::And(load_at(around.lower, i), allowed), outlet));
    hn::StoreU(hn::IfThenElseZero(is_flat, splat(most_steps)), way_bytes, &around.steps[i]);
    const auto is_alone = is_empty(hn::And(load_at(around.level, i), allowed));
    has_flat |= !hn::AllFalse(way_bytes, hn::AndNot(is_alone, is_flat));
  }
  return has_flat;
}

/// Gives a segment's cells at most one step more than their level neighbours. Returns whether any
/// has changed.
HWY_INLINE bool relax_steps(Neighbourhood& around, std::size_t start) {
  bool has_changed = false;
  for (std::size_t i = start; i < start + segment; i += hn::Lanes(way_bytes)) {
    const Bytes ways = hn::And(load_at(around.level, i), splat(around.allowed_ways));
    Bytes least = splat(most_steps);
#pragma GCC unroll 8
    for (std::size_t way = 0; way < 8; ++way) {
      const Bytes barred = hn::VecFromMask(way_bytes, is_empty(hn::And(ways, splat(1 << way))));
      least = hn::Min(least, hn::Or(load_at(around.steps, i + Neighbourhood::offset(way)), barred));
    }
    const Bytes steps = load_at(around.steps, i);
    const Bytes fewest = hn::Min(steps, hn::Add(least, splat(1)));
    if (hn::AllTrue(way_bytes, hn::Eq(fewest, steps))) continue;
    hn::StoreU(fewest, way_bytes, &around.steps[i]);
    has_changed = true;
  }
  return has_changed;
}

/// Sweeps down and up over the segments that are due, until none changes.
void count_steps(Neighbourhood& around, const Window& inner) {
  std::array<Segments, tile_rows + 2 * rain_halo> has_flats{};
  const std::size_t width = round_up(inner.columns, segment);
  for (std::size_t row = inner.top; row < inner.top + inner.rows; ++row) {
    // The last segment passes the cells that were compared. Those beyond offer no way down.
    const std::size_t start = row * row_stride + inner.left;
    std::fill_n(&around.level[start + inner.columns], width - inner.columns, 0);
    for (std::size_t i = 0; i < width / segment; ++i)
      has_flats[row] |= start_steps(around, start + i * segment) << i;
    around.steps[start + inner.columns] = most_steps;
  }
  auto is_due = has_flats;
  for (bool changed = true, downward = true; std::exchange(changed, false); downward = !downward) {
    for (std::size_t i = 0; i < inner.rows; ++i) {
      const std::size_t row = inner.top + (downward ? i : inner.rows - 1 - i);
      unsigned moved = 0;
      for (unsigned due = std::exchange(is_due[row], 0); due != 0; due &= due - 1) {
        const int own = std::countr_zero(due);
        moved |= relax_steps(around, row * row_stride + inner.left + own * segment) << own;
      }
      for (const std::size_t near : {row - 1, row, row + 1})
        is_due[near] |= (moved << 1 | moved | moved >> 1) & has_flats[near];
      changed |= moved != 0;
    }
  }
}

HWY_INLINE Bytes highest_bit(Bytes bits) {
  bits = hn::Or(bits, hn::ShiftRight<1>(bits));
  bits = hn::Or(bits, hn::ShiftRight<2>(bits));
  bits = hn::Or(bits, hn::ShiftRight<4>(bits));
  return hn::Xor(bits, hn::ShiftRight<1>(bits));
}

HWY_INLINE Bytes if_any(Bytes wanted, Bytes otherwise) {
  return hn::IfThenElse(is_empty(wanted), otherwise, wanted);
}

/// Completes the order of a row of the tile, and its first ways.
void choose_ways(Neighbourhood& around, std::size_t row) {
  // A level way falls by one step at most, so the steepest is the shortest of those that do.
  const double across = around.reciprocals[row][3];
  const double along = around.reciprocals[row][1];
  const Bytes shortest =
      splat((across >= along ? ways_across : 0) | (along >= across ? ways_along : 0));
  const Bytes allowed = splat(around.allowed_ways);
  const std::size_t start = (rain_halo + row) * row_stride + rain_halo;
  for (std::size_t column = 0; column < around.tile.columns; column += hn::Lanes(way_bytes)) {
    const std::size_t i = start + column;
    const Bytes steps = load_at(around.steps, i);
    Bytes fewer = splat(0);
    Bytes as_many = splat(0);
#pragma GCC unroll 8
    for (std::size_t way = 0; way < 8; ++way) {
      const Bytes other = load_at(around.steps, i + Neighbourhood::offset(way));
      fewer =
          hn::Or(fewer, hn::IfThenZeroElse(hn::Eq(hn::Min(other, steps), steps), splat(1 << way)));
      as_many = hn::Or(as_many, hn::IfThenElseZero(hn::Eq(other, steps), splat(1 << way)));
    }
    const Bytes lower = load_at(around.lower, i);
    const Bytes level = load_at(around.level, i);
    const Bytes by_position = hn::And(as_many, hn::LoadU(way_bytes, &around.before[column]));
    const Bytes earlier = hn::Or(lower, hn::And(level, hn::Or(fewer, by_position)));
    hn::StoreU(earlier, way_bytes, &around.earlier[i]);

    const Bytes falling = hn::And(hn::And(level, fewer), allowed);
    Bytes ways = if_any(falling, hn::And(earlier, allowed));
    ways =
        if_any(hn::And(falling, shortest), if_any(hn::AndNot(splat(ways_aslant), falling), ways));
    // A drop can be so small that its slope rounds to nothing.
    ways = if_any(highest_bit(load_at(around.first_way, i)), if_any(hn::And(lower, allowed), ways));
    const Bytes first = hn::And(ways, hn::Sub(splat(0), ways));
    hn::StoreU(hn::IfThenElseZero(is_empty(load_at(around.is_outlet, i)), first), way_bytes,
               &around.first_way[i]);
  }
}

void find_ways_in_vectors(Neighbourhood& around) {
  const Window& tile = around.tile;
  const Window inner = {around.loaded.top + 1, around.loaded.left + 1, around.loaded.rows - 2,
                        around.loaded.columns - 2};
  for (std::size_t row = inner.top; row < inner.top + inner.rows; ++row) {
    const std::size_t start = row * row_stride;
    const std::size_t end = inner.left + inner.columns;
    if (row - tile.top >= tile.rows) {
      compare_cells<false>(around, start + inner.left, inner.columns, nullptr);
      continue;
    }
    const std::size_t tile_end = tile.left + tile.columns;
    compare_cells<false>(around, start + inner.left, tile.left - inner.left, nullptr);
    compare_cells<true>(around, start + tile.left, tile.columns,
                        around.reciprocals[row - tile.top].data());
    compare_cells<false>(around, start + tile_end, end - tile_end, nullptr);
  }
  // Nothing is known beyond the outermost cells, so they offer no way down.
  std::fill_n(&around.steps[around.loaded.top * row_stride], around.loaded.rows * row_stride,
              most_steps);
  count_steps(around, inner);
  for (std::size_t row = 0; row < tile.rows; ++row) choose_ways(around, row);
}

}  // namespace spillpoint::terrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillpoint::terrain {

void find_ways(Target target, Neighbourhood& around) {
  SPILLPOINT_DISPATCH(target, find_ways_in_vectors)(around);
}

}  // namespace spillpoint::terrain
#endif
