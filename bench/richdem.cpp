// RichDEM's fill after Wei, Zhou and Fu (2018), for ctypes. Its Python package offers only another,
// which is often slower and floods nodata.
#include <cstdint>
#include <richdem/depressions/Wei2018.hpp>

namespace {

template <typename T>
void fill(T* cells, int side, int nodata) {
  richdem::Array2D<T> ground(cells, side, side);
  ground.setNoData(static_cast<T>(nodata));
  richdem::PriorityFlood_Wei2018(ground);
}

}  // namespace

extern "C" {

void fill_float32(float* cells, int side, int nodata) {
  fill(cells, side, nodata);
}

void fill_int16(std::int16_t* cells, int side, int nodata) {
  fill(cells, side, nodata);
}
}
