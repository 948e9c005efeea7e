// Vector steps that several kernels share. A kernel file includes this after Highway. It is read
// again for each target, so its guard flips with Highway's toggle.
#if defined(SPILLPOINT_SUPPORT_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef SPILLPOINT_SUPPORT_LANES
#undef SPILLPOINT_SUPPORT_LANES
#else
#define SPILLPOINT_SUPPORT_LANES
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>

HWY_BEFORE_NAMESPACE();
namespace spillpoint::terrain::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Gives each lane the lesser of its two neighbours. An outermost lane has only one, and stands in
/// for the other itself.
template <typename D>
HWY_INLINE hn::Vec<D> least_beside([[maybe_unused]] D d, hn::Vec<D> row) {
  constexpr int width = hn::MaxLanes(D());
  static constexpr auto order = [] {
    std::array<hwy::MakeSigned<hn::TFromD<D>>, width + 2> lanes{};
    for (int i = 0; i < width + 2; ++i) lanes[i] = std::clamp(i - 1, 0, width - 1);
    return lanes;
  }();
  if constexpr (width == 1) return row;
  return hn::Min(hn::TableLookupLanes(row, hn::SetTableIndices(d, &order[0])),
                 hn::TableLookupLanes(row, hn::SetTableIndices(d, &order[2])));
}

}  // namespace spillpoint::terrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
