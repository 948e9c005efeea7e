#include "support/likely_nodata.hpp"

#include <algorithm>
#include <charconv>

namespace spillpoint {

void LikelyNodata::rule_out(std::size_t index) {
  is_crowded_[index] = true;
  low_ = -HUGE_VAL;
  high_ = HUGE_VAL;
  for (std::size_t i = 0; i < suspects.size(); ++i) {
    if (!is_crowded_[i] && suspects[i] < 0) low_ = std::max(low_, suspects[i] / 2);
    if (!is_crowded_[i] && suspects[i] > 0) high_ = std::min(high_, suspects[i] / 2);
  }
}

std::vector<double> LikelyNodata::values() const {
  std::vector<double> likely;
  for (std::size_t i = 0; i < suspects.size(); ++i) {
    if (found_[i] != 0 && !is_crowded_[i]) likely.push_back(std::round(found_[i]));
  }
  return likely;
}

std::vector<std::string> LikelyNodata::warnings(const std::string& option) const {
  std::vector<std::string> lines;
  for (const double value : values()) {
    std::array<char, 32> digits{};
    std::to_chars(digits.begin(), digits.end(), value);
    lines.push_back(std::string(digits.data()) +
                    " is read as a height, but no other is near it; if it means missing, give " +
                    option + digits.data());
  }
  return lines;
}

}  // namespace spillpoint
