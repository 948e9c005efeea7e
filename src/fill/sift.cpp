// The vector form of `sift`, which sorts passes out between two rounds of a contraction.
#include "fill/pass_graph.hpp"

#include <array>
#include <bit>

#define SPILLPOINT_WITH_AVX512
#include "support/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fill/sift.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spillpoint::terrain::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_AVX3
/// Stores the chosen lanes, and returns their end. They are compressed in a register, because a
/// compressing store is very slow on Zen 4.
template <typename D>
HWY_INLINE NarrowPass* store_chosen(D d, hn::Vec<D> batch, hn::Mask<D> chosen, NarrowPass* to) {
  _mm512_storeu_si512(to, _mm512_mask_compress_epi64(batch.raw, chosen.raw, batch.raw));
  return to + hn::CountTrue(d, chosen);
}
#elif HWY_TARGET != HWY_SCALAR
/// Stores the chosen lanes, and returns their end. With g++, Highway 1.0's own CompressStore copies
/// its table to the stack at every call, and is several times slower.
template <typename D>
HWY_INLINE NarrowPass* store_chosen(D d, hn::Vec<D> batch, hn::Mask<D> chosen, NarrowPass* to) {
  constexpr std::size_t lanes = hn::MaxLanes(D());
  static constexpr auto orders = [] {
    std::array<std::array<std::int32_t, 2 * lanes>, 1 << lanes> table{};
    for (unsigned bits = 0; bits < table.size(); ++bits) {
      for (unsigned rest = bits, i = 0; rest != 0; rest &= rest - 1, i += 2) {
        table[bits][i] = 2 * std::countr_zero(rest);
        table[bits][i + 1] = table[bits][i] + 1;
      }
    }
    return table;
  }();
  std::array<std::uint8_t, 8> bits;
  hn::StoreMaskBits(d, chosen, bits.data());
  const hn::Repartition<std::int32_t, D> halves;
  const auto order = hn::SetTableIndices(halves, orders[bits[0]].data());
  hn::StoreU(hn::TableLookupLanes(hn::BitCast(halves, batch), order), halves, &to->height);
  return to + hwy::PopCount(bits[0]);
}
#endif

NarrowPass* sift_vectors(std::span<NarrowPass> passes, std::size_t fixed, NarrowPass*& settled) {
  NarrowPass* kept = passes.data();
  std::size_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  static_assert(sizeof(NarrowPass) == 8 && std::endian::native == std::endian::little);
  const hn::ScalableTag<std::int64_t> d;
  const hn::Repartition<std::int32_t, decltype(d)> halves;
  const auto first_free = hn::Set(d, static_cast<std::int64_t>(fixed));
  const auto node_bits = hn::Set(d, UINT16_MAX);
  NarrowPass* aside = settled;
  for (; done + hn::Lanes(d) <= passes.size(); done += hn::Lanes(d)) {
    const auto batch = hn::LoadU(halves, &passes[done].height);
    const auto words = hn::BitCast(hn::RebindToUnsigned<decltype(d)>(), batch);
    const auto one = hn::And(hn::BitCast(d, hn::ShiftRight<32>(words)), node_bits);
    const auto other = hn::BitCast(d, hn::ShiftRight<48>(words));
    const auto joins = hn::Ne(one, other);
    const auto is_fixed = hn::And(hn::Lt(one, first_free), hn::Lt(other, first_free));
    kept = store_chosen(d, hn::BitCast(d, batch), hn::AndNot(is_fixed, joins), kept);
    aside = store_chosen(d, hn::BitCast(d, batch), hn::And(is_fixed, joins), aside);
  }
  settled = aside;
#endif
  return sift<std::int32_t, std::uint16_t>(passes.subspan(done), fixed, kept, settled);
}

}  // namespace spillpoint::terrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillpoint::terrain {

NarrowPass* sift_narrow(Target target, std::span<NarrowPass> passes, std::size_t fixed,
                        NarrowPass*& settled) {
  return SPILLPOINT_DISPATCH(target, sift_vectors)(passes, fixed, settled);
}

}  // namespace spillpoint::terrain
#endif
