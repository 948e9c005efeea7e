// The lists of types for which the library's templates are compiled.
#pragma once

#include <cstdint>

#define SPILLPOINT_EACH_PROFILE_HEIGHT(apply)                                                    \
  apply(std::int32_t) apply(std::uint32_t) apply(std::int64_t) apply(std::uint64_t) apply(float) \
      apply(double)

#define SPILLPOINT_EACH_TERRAIN_HEIGHT(apply)                                     \
  apply(std::int8_t) apply(std::uint8_t) apply(std::int16_t) apply(std::uint16_t) \
      SPILLPOINT_EACH_PROFILE_HEIGHT(apply)
