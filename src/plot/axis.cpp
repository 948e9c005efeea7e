#include "plot/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/decimal.hpp"

namespace spillpoint::plot {

Axis::Axis(long double low, long double high, double from, double to)
    : low_(low), high_(high), from_(from), to_(to) {
  // A level profile needs some room, and a double tells no closer values apart.
  const long double least = std::max(std::abs(low), std::abs(high)) * 1e-14L;
  if (high - low > least) return;
  const long double room = std::max(least, 1.0L);
  low_ -= room;
  high_ += room;
}

double Axis::pixel(long double value) const {
  return from_ + static_cast<double>((value - low_) / (high_ - low_)) * (to_ - from_);
}

std::vector<Axis::Tick> Axis::ticks(int count, bool whole_numbers, bool negated) const {
  const long double least_step = std::max((high_ - low_) / count, whole_numbers ? 1.0L : 0.0L);
  const int exponent = static_cast<int>(std::floor(std::log10(least_step)));
  const long double power = std::pow(10.0L, exponent);
  int factor = 10;
  for (const int smaller : {5, 2, 1}) factor = smaller * power >= least_step ? smaller : factor;

  std::vector<Tick> ticks;
  const long double step = factor * power;
  for (std::int64_t i = std::llround(std::ceil(low_ / step)); i * step <= high_; ++i) {
    const Decimal value = {__int128_t{negated ? -i : i} * factor, exponent};
    const std::string label = to_string(value);
    ticks.push_back(
        {pixel(i * step), label.size() < 20 ? label : fmt::format("{}", to_double(value))});
  }
  return ticks;
}

}  // namespace spillpoint::plot
