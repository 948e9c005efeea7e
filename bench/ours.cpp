// The library's public calls, for ctypes: so it is timed in the peers' process, on their arrays.
#include "spillpoint/spillpoint.hpp"

namespace {

template <typename T>
void fill(T* cells, std::size_t side, int nodata, unsigned threads) {
  const spillpoint::GridView<T> ground(cells, side, side);
  spillpoint::fill(ground, ground, {.nodata = {static_cast<T>(nodata)}, .threads = threads});
}

template <typename T>
void carve(T* cells, std::size_t side, int nodata, unsigned threads, bool fill_pits) {
  const spillpoint::GridView<T> ground(cells, side, side);
  spillpoint::carve(
      ground, ground,
      {.nodata = {static_cast<T>(nodata)}, .fill_pits = fill_pits, .threads = threads});
}

template <typename T>
void running_minimum(const T* values, T* result, std::size_t count, int repeats) {
  for (int i = 0; i < repeats; ++i) spillpoint::carve({values, count}, std::span(result, count));
}

}  // namespace

extern "C" {

void fill_float32(float* cells, int side, int nodata, int threads) {
  fill(cells, side, nodata, threads);
}

void fill_int16(std::int16_t* cells, int side, int nodata, int threads) {
  fill(cells, side, nodata, threads);
}

void carve_float32(float* cells, int side, int nodata, int threads, int fill_pits) {
  carve(cells, side, nodata, threads, fill_pits != 0);
}

void carve_int16(std::int16_t* cells, int side, int nodata, int threads, int fill_pits) {
  carve(cells, side, nodata, threads, fill_pits != 0);
}

void running_minimum_int32(const std::int32_t* values, std::int32_t* result, int count,
                           int repeats) {
  running_minimum(values, result, count, repeats);
}

void running_minimum_float64(const double* values, double* result, int count, int repeats) {
  running_minimum(values, result, count, repeats);
}
}
