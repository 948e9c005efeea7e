// The one step of finding pits that touches every cell, in vectors.
#include "ground/pits.hpp"

#include "support/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ground/pits.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spillpoint::terrain::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <typename D>
HWY_INLINE std::uint64_t bits_of(D d, hn::Mask<D> mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

/// Takes as many cells as a vector holds.
template <bool HasDiagonals, typename D, typename T>
HWY_INLINE LowestCells compare_cells(D d, const T* own, std::size_t stride) {
  const auto least = [&](const T* one, const T* other)
                         HWY_ATTR { return hn::Min(hn::LoadU(d, one), hn::LoadU(d, other)); };
  auto earlier = least(own - 1, own - stride);
  auto later = least(own + 1, own + stride);
  if constexpr (HasDiagonals) {
    earlier = hn::Min(earlier, least(own - stride - 1, own - stride + 1));
    later = hn::Min(later, least(own + stride - 1, own + stride + 1));
  }
  const auto height = hn::LoadU(d, own);
  return {bits_of(d, hn::AndNot(hn::Lt(later, height), hn::Lt(height, earlier))),
          bits_of(d, hn::Lt(height, later))};
}

template <bool HasDiagonals, typename T>
HWY_INLINE void compare_row(const T* own, std::size_t stride, std::size_t count,
                            LowestCells* words) {
  const hn::ScalableTag<T> d;
  const auto add = [](LowestCells& word, LowestCells part, std::size_t place) {
    word = {word.is_lowest | part.is_lowest << place, word.is_alone | part.is_alone << place};
  };
  for (; count >= 64; count -= 64, own += 64) {
    LowestCells word = {};
    for (std::size_t i = 0; i < 64; i += hn::Lanes(d))
      add(word, compare_cells<HasDiagonals>(d, own + i, stride), i);
    *words++ = word;
  }
  *words = {};
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d))
    add(*words, compare_cells<HasDiagonals>(d, own + i, stride), i);
  for (; i < count; ++i)
    add(*words, compare_cells<HasDiagonals>(hn::CappedTag<T, 1>(), own + i, stride), i);
}

template <typename T>
void flag_lowest_cells(const Surface<T>& surface, std::size_t row, LowestCells* words) {
  const std::size_t stride = surface.grid.stride();
  const T* const own = surface.z + row * stride + 1;
  const std::size_t count = std::max<std::size_t>(surface.grid.columns(), 2) - 2;
  surface.directions == 8 ? compare_row<true>(own, stride, count, words)
                          : compare_row<false>(own, stride, count, words);
}

}  // namespace spillpoint::terrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillpoint::terrain {

template <typename T>
void find_lowest_cells(Target target, const Surface<T>& surface, std::size_t row,
                       LowestCells* words) {
  SPILLPOINT_DISPATCH(target, flag_lowest_cells<T>)(surface, row, words);
}

#define INSTANTIATE(T) \
  template void find_lowest_cells(Target, const Surface<T>&, std::size_t, LowestCells*);
SPILLPOINT_EACH_WORKING_TYPE(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spillpoint::terrain
#endif
