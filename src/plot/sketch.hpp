// A profile of any length, thinned to what a picture can show. Memory is constant.
#pragma once

#include <cstddef>
#include <vector>

namespace spillpoint::plot {

/// Larger is higher, whatever the axis says.
struct Sample {
  double x;
  double ground;
  double result;
};

class Sketch {
 public:
  /// Positions must keep one direction.
  void add(Sample sample);

  /// All samples, if they are few. Otherwise those that are first, last, highest, lowest or most
  /// changed in one of `columns` equal stretches; so no spike or pit is lost.
  [[nodiscard]] std::vector<Sample> thinned(std::size_t columns) const;

  [[nodiscard]] std::size_t count() const { return count_; }

 private:
  std::vector<Sample> samples_;
  std::size_t count_ = 0;
};

}  // namespace spillpoint::plot
