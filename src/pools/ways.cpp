#include "pools/ways.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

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

/// Marks the outlets of some cells of a row, and gives each 0 steps or the most. Returns whether
/// any of them may turn out to have fewer.
bool start_steps(Neighbourhood& around, std::size_t start, std::size_t count) {
  const Byte allowed = around.allowed_ways;
  const Byte* HWY_RESTRICT is_open = &around.is_open[start];
  const Byte* HWY_RESTRICT lower = &around.lower[start];
  const Byte* HWY_RESTRICT level = &around.level[start];
  Byte* HWY_RESTRICT is_outlet = &around.is_outlet[start];
  Byte* HWY_RESTRICT steps = &around.steps[start];
  Byte is_unsettled = 0;
  for (std::size_t i = 0; i < count; ++i) {
    Byte outlet = is_outlet[i];
#pragma GCC unroll 8
    for (std::size_t way = 0; way < 8; ++way)
      outlet |= is_open[i + Neighbourhood::offset(way)] & static_cast<Byte>(allowed >> way & 1);
    is_outlet[i] = outlet;
    const Byte is_flat = static_cast<Byte>((lower[i] & allowed) | outlet) == 0 ? 0xFF : 0;
    steps[i] = is_flat & most_steps;
    is_unsettled |= is_flat & level[i] & allowed;
  }
  return is_unsettled != 0;
}

/// Gives some cells of a row at most one step more than their level neighbours. Returns whether any
/// has changed.
bool relax_steps(Neighbourhood& around, std::size_t start, std::size_t count) {
  const Byte allowed = around.allowed_ways;
  const Byte* HWY_RESTRICT level = &around.level[start];
  const Byte* steps = &around.steps[start];
  std::array<Byte, row_stride> fewest;
  for (std::size_t i = 0; i < count; ++i) {
    const Byte ways = level[i] & allowed;
    Byte least = most_steps;
#pragma GCC unroll 8
    for (std::size_t way = 0; way < 8; ++way) {
      const Byte barred = static_cast<Byte>(ways & 1 << way) == 0 ? most_steps : 0;
      least = std::min<Byte>(least, steps[i + Neighbourhood::offset(way)] | barred);
    }
    fewest[i] = std::min<Byte>(steps[i], least + 1);
  }
  if (std::memcmp(steps, fewest.data(), count) == 0) return false;
  std::memcpy(&around.steps[start], fewest.data(), count);
  return true;
}

/// Sweeps down and up over the rows that are due, until none changes.
void count_steps(Neighbourhood& around, const Window& inner) {
  std::array<bool, tile_rows + 2 * rain_halo> has_flats{};
  for (std::size_t row = inner.top; row < inner.top + inner.rows; ++row)
    has_flats[row] = start_steps(around, row * row_stride + inner.left, inner.columns);
  auto is_due = has_flats;
  for (bool changed = true, downward = true; std::exchange(changed, false); downward = !downward) {
    for (std::size_t i = 0; i < inner.rows; ++i) {
      const std::size_t row = inner.top + (downward ? i : inner.rows - 1 - i);
      if (!std::exchange(is_due[row], false)) continue;
      if (!relax_steps(around, row * row_stride + inner.left, inner.columns)) continue;
      for (const std::size_t near : {row - 1, row, row + 1}) is_due[near] = has_flats[near];
      changed = true;
    }
  }
}

HWY_INLINE Byte lowest_bit(Byte bits) {
  return bits & static_cast<Byte>(-bits);
}

HWY_INLINE Byte highest_bit(Byte bits) {
  bits |= bits >> 1;
  bits |= bits >> 2;
  bits |= bits >> 4;
  return bits ^ bits >> 1;
}

/// Completes the order of a row of the tile, and its first ways.
void choose_ways(Neighbourhood& around, std::size_t row) {
  // A level way falls by one step at most, so the steepest is the shortest of those that do.
  const double across = around.reciprocals[row][3];
  const double along = around.reciprocals[row][1];
  const Byte shortest = (across >= along ? ways_across : 0) | (along >= across ? ways_along : 0);
  const Byte allowed = around.allowed_ways;

  const std::size_t start = (rain_halo + row) * row_stride + rain_halo;
  const Byte* HWY_RESTRICT steps = &around.steps[start];
  const Byte* HWY_RESTRICT lower = &around.lower[start];
  const Byte* HWY_RESTRICT level = &around.level[start];
  const Byte* HWY_RESTRICT is_outlet = &around.is_outlet[start];
  const Byte* HWY_RESTRICT before = around.before.data();
  Byte* HWY_RESTRICT earlier = &around.earlier[start];
  Byte* HWY_RESTRICT first_way = &around.first_way[start];
  for (std::size_t i = 0, count = around.tile.columns; i < count; ++i) {
    Byte fewer = 0;
    Byte as_many = 0;
#pragma GCC unroll 8
    for (std::size_t way = 0; way < 8; ++way) {
      const Byte other = steps[i + Neighbourhood::offset(way)];
      fewer |= other < steps[i] ? 1 << way : 0;
      as_many |= other == steps[i] ? 1 << way : 0;
    }
    earlier[i] = lower[i] | (level[i] & (fewer | (as_many & before[i])));
    const auto first_of = [](Byte wanted, Byte otherwise) {
      return wanted != 0 ? wanted : otherwise;
    };
    const Byte falling = level[i] & fewer & allowed;
    Byte ways = first_of(falling, earlier[i] & allowed);
    ways = first_of(falling & shortest, first_of(falling & static_cast<Byte>(~ways_aslant), ways));
    // A drop can be so small that its slope rounds to nothing.
    ways = first_of(highest_bit(first_way[i]), first_of(lower[i] & allowed, ways));
    first_way[i] = is_outlet[i] != 0 ? 0 : lowest_bit(ways);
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
