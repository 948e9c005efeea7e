// What CUDA gives the steps of the GPU fill, for a plain C++ compiler. The threads of a launch run
// one after another, in an order that the test shuffles.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>

#define __global__
#define __device__
#define __ffs __builtin_ffs
#define __popcll __builtin_popcountll
#define __float_as_uint std::bit_cast<unsigned>

inline struct { unsigned x; } blockIdx, blockDim, threadIdx;

template <typename T>
T atomicAdd(T* total, T more) {
  return std::exchange(*total, *total + more);
}

template <typename T>
T atomicMin(T* least, T value) {
  return std::exchange(*least, std::min(*least, value));
}

/// Every argument of a step is a pointer or a 64-bit number, and a step ignores the spare ones.
using Step = void(std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t,
                  std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t);

extern "C" void launch(Step* step, const std::uint64_t* words, const std::uint64_t* order,
                       std::uint64_t threads, std::uint64_t threads_in_block) {
  blockDim.x = threads_in_block;
  for (const std::uint64_t thread : std::span(order, threads)) {
    blockIdx.x = thread / threads_in_block;
    threadIdx.x = thread % threads_in_block;
    step(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7], words[8]);
  }
}
