// Spots values that probably stand for "missing" although nothing says so, such as -9999. One is
// likely if it occurs, and no other value lies within half its size of it.
#pragma once

#include <array>
#include <cmath>
#include <string>
#include <vector>

namespace spillpoint {

class LikelyNodata {
 public:
  /// Values strictly between these two cannot change the answer, so they need not be added.
  [[nodiscard]] double low() const { return low_; }
  [[nodiscard]] double high() const { return high_; }

  void add(double value) {
    if (value > low_ && value < high_) return;
    for (std::size_t i = 0; i < suspects.size(); ++i) {
      const double distance = std::abs(value / suspects[i] - 1);
      // The largest float is written with any number of digits.
      const bool is_it = distance < (std::abs(suspects[i]) > 1e38 ? 1e-3 : 1e-9);
      if (is_it && found_[i] == 0) found_[i] = value;
      if (!is_it && distance <= 0.5 && !is_crowded_[i]) rule_out(i);
    }
  }

  LikelyNodata& operator+=(const LikelyNodata& other) {
    for (std::size_t i = 0; i < suspects.size(); ++i) {
      if (found_[i] == 0 || (other.found_[i] != 0 && other.found_[i] < found_[i]))
        found_[i] = other.found_[i];
      if (other.is_crowded_[i]) rule_out(i);
    }
    return *this;
  }

  [[nodiscard]] std::vector<double> values() const;
  /// Returns a warning for each likely value. `option` is how its user declares one.
  [[nodiscard]] std::vector<std::string> warnings(const std::string& option) const;

 private:
  static constexpr std::array<double, 8> suspects = {-999,          -9999, -32767, -32768,
                                                     -3.4028235e38, 32767, 65535,  3.4028235e38};

  void rule_out(std::size_t index);

  std::array<double, suspects.size()> found_{};
  std::array<bool, suspects.size()> is_crowded_{};
  double low_ = -999.0 / 2;
  double high_ = 32767.0 / 2;
};

}  // namespace spillpoint
