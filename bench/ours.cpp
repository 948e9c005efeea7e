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

/// `sinks` holds a byte for each cell.
void fill_with_float32(float* cells, const std::uint8_t* sinks, int side, int nodata, int option) {
  enum { none, four, walls, with_sinks, only_sinks, max_depth, strict, min_slope };
  const spillpoint::GridView<float> ground(cells, side, side);
  spillpoint::TerrainOptions<float> options = {.nodata = {static_cast<float>(nodata)},
                                               .threads = 1};
  if (option == four) options.connectivity = 4;
  if (option == walls) options.holes = spillpoint::Holes::wall;
  if (option == with_sinks || option == only_sinks)
    options.sinks = {sinks, ground.rows(), ground.columns()};
  options.only_sinks = option == only_sinks;
  if (option == max_depth) options.max_depth = 1;
  options.strict = option == strict;
  if (option == min_slope) {
    options.min_slope = 0.001;
    options.cell_sizes = {{1, 1}};
  }
  spillpoint::fill(ground, ground, options);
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
