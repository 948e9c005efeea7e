// Calls the variant of a vector kernel that suits a target. Only kernel files include this, and
// they do so before any of Highway's headers.
#pragma once

// A kernel file defines SPILLPOINT_WITH_AVX512 first if it has been measured to gain from that.
// Highway gives a better target a lower bit, so the other forms of AVX-512 are all the bits below
// that of AVX3, however many its version knows.
#ifdef SPILLPOINT_WITH_AVX512
#define SPILLPOINT_UNUSED_AVX512 (HWY_AVX3 - 1)
#else
#define SPILLPOINT_UNUSED_AVX512 (HWY_AVX2 - 1)
#endif
#define HWY_DISABLED_TARGETS \
  (SPILLPOINT_UNUSED_AVX512 | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#define HWY_DISABLE_PCLMUL_AES
#define HWY_DISABLE_F16C
// Every aarch64 has NEON. This keeps Highway from asking there for the cryptography extension too,
// after which the compiler would inline none of its functions into the standard library's.
#define TOOLCHAIN_MISS_SYS_AUXV_H
// Highway's assertions call into its library, which is not linked.
#define HWY_IS_DEBUG_BUILD 0

#include <type_traits>

#include "support/target.hpp"

namespace spillpoint {

/// A variant is null where the build has no such target.
template <typename Function>
Function* pick_variant(Target target, Function* baseline, std::type_identity_t<Function*> sse4,
                       std::type_identity_t<Function*> avx2,
                       std::type_identity_t<Function*> avx512) {
  if (target >= Target::avx512 && avx512 != nullptr) return avx512;
  if (target >= Target::avx2 && avx2 != nullptr) return avx2;
  if (target >= Target::sse4 && sse4 != nullptr) return sse4;
  return baseline;
}

}  // namespace spillpoint

/// The variant of a function in HWY_NAMESPACE that was compiled for `target`.
#define SPILLPOINT_DISPATCH(target, function)                                                 \
  spillpoint::pick_variant(target, &HWY_STATIC_DISPATCH(function), HWY_CHOOSE_SSE4(function), \
                           HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function))
