#include "support/target.hpp"

#include <array>

namespace spillpoint {

Target best_target() {
#if defined(__x86_64__)
  // Each list is what Highway lets the compiler use for that target.
  const bool sse4 = __builtin_cpu_supports("ssse3") && __builtin_cpu_supports("sse4.2");
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                    __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
  const bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
                      __builtin_cpu_supports("avx512vbmi2");
  if (sse4 && avx2) return avx512 ? Target::avx512 : Target::avx2;
  if (sse4) return Target::sse4;
#endif
  return Target::baseline;
}

const char* name_of(Target target) {
#ifdef __aarch64__
  constexpr const char* baseline = "NEON";
#else
  constexpr const char* baseline = "baseline";
#endif
  return std::array{baseline, "SSE4", "AVX2", "AVX512"}[static_cast<int>(target)];
}

std::vector<Target> supported_targets() {
  std::vector<Target> targets;
  for (const Target target : {Target::baseline, Target::sse4, Target::avx2, Target::avx512}) {
    if (target <= best_target()) targets.push_back(target);
  }
  return targets;
}

}  // namespace spillpoint
