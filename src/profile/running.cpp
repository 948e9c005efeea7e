// A prefix scan, a vector at a time: log2(lanes) shuffles find the running extreme inside a vector,
// and only one min or max per vector waits for the vector before. Linear time. Sklansky 1960.
#include "profile/running.hpp"

#include <algorithm>
#include <array>

#include "support/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "profile/running.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spillpoint::profile::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <Extreme extreme, typename V>
HWY_INLINE V better(V one, V other) {
  return extreme == Extreme::min ? hn::Min(one, other) : hn::Max(one, other);
}

/// Each lane takes the value of the lane `source(lane)`, both counted in the order of the scan.
/// Bytes move faster than lanes, but only within blocks of 16.
template <Direction direction, bool within_blocks, typename D, typename Source>
HWY_INLINE hn::Vec<D> shuffle(D d, hn::Vec<D> values, Source) {
  constexpr std::size_t lanes = hn::MaxLanes(D());
  constexpr std::size_t size = within_blocks ? sizeof(hn::TFromD<D>) : 1;
  using Index = std::conditional_t<within_blocks, std::uint8_t, hwy::MakeSigned<hn::TFromD<D>>>;
  static constexpr auto sources = [] {
    std::array<Index, lanes * size> from{};
    for (std::size_t i = 0; i < from.size(); ++i) {
      const std::size_t lane = direction == Direction::forward
                                   ? Source()(i / size)
                                   : lanes - 1 - Source()(lanes - 1 - i / size);
      from[i] = within_blocks ? (lane * size + i % size) % 16 : lane;
    }
    return from;
  }();
  if constexpr (within_blocks) {
    const hn::Repartition<std::uint8_t, D> bytes;
    return hn::BitCast(
        d, hn::TableLookupBytes(hn::BitCast(bytes, values), hn::LoadU(bytes, sources.data())));
  } else {
    return hn::TableLookupLanes(values, hn::SetTableIndices(d, sources.data()));
  }
}

/// Stretches of `half` lanes have been scanned. Every second one takes in the end of the one
/// before.
template <Extreme extreme, Direction direction, std::size_t half = 1, typename D>
HWY_INLINE hn::Vec<D> scan_lanes(D d, hn::Vec<D> values) {
  if constexpr (half >= hn::MaxLanes(D())) {
    return values;
  } else {
    const auto source = [](std::size_t lane) {
      return (lane & half) != 0 ? lane / half * half - 1 : lane;
    };
    const auto earlier = shuffle<direction, half * sizeof(hn::TFromD<D>) < 16>(d, values, source);
    return scan_lanes<extreme, direction, 2 * half>(d, better<extreme>(values, earlier));
  }
}

/// Scans as many whole vectors as `count` values hold, from the end where the scan begins.
template <Extreme extreme, Direction direction, typename D, typename T = hn::TFromD<D>>
HWY_INLINE T scan_vectors(D d, const T* values, T* result, std::size_t count, T start) {
  constexpr std::size_t lanes = hn::MaxLanes(D());
  constexpr bool forward = direction == Direction::forward;
  const auto last_lane = [](std::size_t) { return lanes - 1; };
  auto carried = hn::Set(d, start);
  for (std::size_t done = 0; done + lanes <= count; done += lanes) {
    const std::size_t at = forward ? done : count - done - lanes;
    const auto own = hn::LoadU(d, values + at);
    auto local = own;
    if constexpr (std::is_floating_point_v<T>) {
      // Min and Max treat NaN differently by target, so they never see one. Adding 0 turns -0 to
      // +0.
      local = hn::IfThenElse(hn::Eq(own, own), hn::Add(own, hn::Zero(d)),
                             hn::Set(d, weakest<T>(extreme)));
    }
    local = scan_lanes<extreme, direction>(d, local);
    auto running = better<extreme>(local, carried);
    carried = better<extreme>(carried, shuffle<direction, false>(d, local, last_lane));
    if constexpr (std::is_floating_point_v<T>) {
      const auto moved = extreme == Extreme::min ? hn::Lt(running, own) : hn::Gt(running, own);
      running = hn::IfThenElse(moved, running, own);
    }
    hn::StoreU(running, d, result + at);
  }
  return hn::GetLane(carried);
}

template <Extreme extreme, Direction direction, typename T>
T scan(const T* values, T* result, std::size_t count, T start) {
  const hn::ScalableTag<T> wide;
  const std::size_t left = count % hn::Lanes(wide);
  const std::size_t left_at = direction == Direction::forward ? count - left : 0;
  const T carried = scan_vectors<extreme, direction>(wide, values, result, count, start);
  return scan_vectors<extreme, direction>(hn::CappedTag<T, 1>(), values + left_at, result + left_at,
                                          left, carried);
}

template <typename T>
T run(Extreme extreme, Direction direction, const T* values, T* result, std::size_t count,
      T start) {
  constexpr std::array scans = {
      &scan<Extreme::min, Direction::forward, T>, &scan<Extreme::min, Direction::backward, T>,
      &scan<Extreme::max, Direction::forward, T>, &scan<Extreme::max, Direction::backward, T>};
  return scans[2 * static_cast<int>(extreme) + static_cast<int>(direction)](values, result, count,
                                                                            start);
}

}  // namespace spillpoint::profile::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillpoint::profile {

template <typename T>
T run_extreme(Target target, Extreme extreme, Direction direction, std::span<const T> values,
              std::span<T> result, T start) {
  return SPILLPOINT_DISPATCH(target, run<T>)(extreme, direction, values.data(), result.data(),
                                             values.size(), start);
}

#define INSTANTIATE(T) \
  template T run_extreme(Target, Extreme, Direction, std::span<const T>, std::span<T>, T);
SPILLPOINT_EACH_PROFILE_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::profile
#endif
