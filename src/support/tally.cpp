#include "support/tally.hpp"

#include <array>
#include <cstring>

#include "support/dispatch.hpp"
#include "support/height_types.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "support/tally.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spillpoint::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// At most `stretch` cells. The loops are plain ones that the compiler vectorises.
constexpr std::size_t stretch = 256;

template <typename T>
Tally<T> tally_integers(const T* before, const T* after, std::size_t count) {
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
  return {cells, sum, most};
}

/// The sum is folded in halves, in the same order for every target.
template <typename T>
Tally<T> tally_floats(const T* before, const T* after, std::size_t count) {
  alignas(64) std::array<double, stretch> changes;
  for (std::size_t i = 0; i < count; ++i) {
    const double change = std::abs(double{before[i]} - double{after[i]});
    changes[i] = change > 0 ? change : 0;
  }
  std::fill(changes.begin() + count, changes.end(), 0);
  const hn::ScalableTag<double> d;
  auto most = hn::Zero(d);
  std::uint64_t cells = 0;
  for (std::size_t i = 0; i < stretch; i += hn::Lanes(d)) {
    most = hn::Max(most, hn::LoadU(d, &changes[i]));
    cells += hn::CountTrue(d, hn::Gt(hn::LoadU(d, &changes[i]), hn::Zero(d)));
  }
  for (std::size_t half = stretch / 2; half > 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i) changes[i] += changes[half + i];
  }
  return {cells, changes[0], hn::GetLane(hn::MaxOfLanes(d, most))};
}

template <typename T>
Tally<T> tally_all(std::span<const T> before, std::span<const T> after) {
  Tally<T> tally;
  for (std::size_t start = 0; start < before.size(); start += stretch) {
    const std::size_t count = std::min(stretch, before.size() - start);
    if (std::memcmp(&before[start], &after[start], count * sizeof(T)) == 0) continue;
    if constexpr (std::is_integral_v<T>) {
      tally += tally_integers(&before[start], &after[start], count);
    } else {
      tally += tally_floats(&before[start], &after[start], count);
    }
  }
  return tally;
}

}  // namespace spillpoint::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillpoint {

template <typename T>
Tally<T> tally_changes(std::span<const T> before, std::span<const T> after, Target target) {
  return SPILLPOINT_DISPATCH(target, tally_all<T>)(before, after);
}

#define INSTANTIATE(T) \
  template Tally<T> tally_changes(std::span<const T>, std::span<const T>, Target);
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint
#endif
