// The run-time choice of a vector instruction set. Highway's shared library could make it, but
// loading that adds about 5 ms to every start, so only Highway's headers are used.
#pragma once

#include <vector>

namespace spillpoint {

/// `baseline` is what the compiler's flags allow everywhere. `avx512` is that of Ice Lake, Zen 4
/// and later. The processors before those lower their clock for it, so they use AVX2.
enum class Target { baseline, sse4, avx2, avx512 };

/// The targets that this processor runs, slowest first.
std::vector<Target> supported_targets();

Target best_target();

const char* name_of(Target target);

}  // namespace spillpoint
