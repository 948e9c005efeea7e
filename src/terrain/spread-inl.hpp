// Spreading labels or levels from a tile's seeds to the cells that drain to them, with blends and
// no gathers. A cell that drains upward meets no cell that drains downward but a turn. So one sweep
// down the rows serves the first kind, and one sweep back up serves the second.
//
// Highway includes this file once for each target.
#if defined(SPILLPOINT_SPREAD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SPILLPOINT_SPREAD_INL
#undef SPILLPOINT_SPREAD_INL
#else
#define SPILLPOINT_SPREAD_INL
#endif

#include <hwy/highway.h>

#include "terrain/ring.hpp"

HWY_BEFORE_NAMESPACE();
namespace spillpoint::terrain::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <typename D>
HWY_INLINE hn::Vec<D> load_widened(D d, const std::uint8_t* bytes) {
  if constexpr (sizeof(hn::TFromD<D>) == 8) {
    return hn::PromoteTo(d, load_widened(hn::Rebind<std::uint32_t, D>(), bytes));
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<std::uint8_t, D>(), bytes));
  }
}

/// Gives the cells of a row that drain to one of `neighbours` that neighbour's label.
template <ring::Bits... neighbours, typename Label>
HWY_INLINE void copy_labels(GridView<const std::uint8_t> courses, std::size_t row, Label* labels) {
  const hn::ScalableTag<Label> d;
  const hn::RebindToUnsigned<decltype(d)> codes;
  const std::uint8_t* pairs = courses.row(row / 2).data();
  const unsigned shift = row % 2 * 4;
  labels += row * tile_columns;
  for (std::size_t i = 0; i < courses.columns(); i += hn::Lanes(d)) {
    const auto course = hn::And(load_widened(codes, pairs + i), hn::Set(codes, 0xF << shift));
    auto label = hn::LoadU(d, labels + i);
    const auto follow = [&](ring::Bits neighbour) HWY_ATTR {
      const auto drains_there = hn::Eq(course, hn::Set(codes, ring::course(neighbour) << shift));
      label = hn::IfThenElse(hn::RebindMask(d, drains_there),
                             hn::LoadU(d, labels + i + ring::offset(neighbour)), label);
    };
    (follow(neighbours), ...);
    hn::StoreU(label, d, labels + i);
  }
}

template <typename Label>
HWY_INLINE void label_from_above(GridView<const std::uint8_t> courses, std::size_t row,
                                 Label* labels) {
  copy_labels<ring::north_west, ring::north, ring::north_east>(courses, row, labels);
}

template <typename Label>
HWY_INLINE void label_from_below(GridView<const std::uint8_t> courses, std::size_t row,
                                 Label* labels) {
  copy_labels<ring::south_west, ring::south, ring::south_east>(courses, row, labels);
}

}  // namespace spillpoint::terrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
