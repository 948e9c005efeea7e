// An axis of a picture: where a value goes, and round values to label.
#pragma once

#include <string>
#include <vector>

namespace spillpoint::plot {

class Axis {
 public:
  struct Tick {
    double pixel;
    std::string label;
  };

  /// Puts the value `low` at the pixel `from`, and `high` at `to`.
  Axis(long double low, long double high, double from, double to);

  [[nodiscard]] double pixel(long double value) const;

  /// At most about `count`. With `negated`, a label gives the opposite of its value.
  [[nodiscard]] std::vector<Tick> ticks(int count, bool whole_numbers, bool negated) const;

 private:
  long double low_;
  long double high_;
  double from_;
  double to_;
};

}  // namespace spillpoint::plot
