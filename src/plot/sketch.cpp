#include "plot/sketch.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace spillpoint::plot {

void Sketch::add(Sample sample) {
  // Several times finer than a picture, so that thinning again and again moves nothing visibly.
  constexpr std::size_t columns = 2500;
  ++count_;
  samples_.push_back(sample);
  if (samples_.size() >= 24 * columns) samples_ = thinned(columns);
}

std::vector<Sample> Sketch::thinned(std::size_t columns) const {
  if (samples_.size() <= 2 * columns) return samples_;
  const long double origin = samples_.front().x;
  const long double extent = samples_.back().x - origin;
  const auto column_of = [&](const Sample& sample) {
    return extent == 0 ? 0 : static_cast<std::size_t>((sample.x - origin) / extent * columns);
  };
  const auto change = [](const Sample& sample) { return sample.result - sample.ground; };

  std::vector<Sample> kept;
  for (auto first = samples_.begin(); first != samples_.end();) {
    const std::size_t column = column_of(*first);
    const auto end = std::partition_point(
        first, samples_.end(), [&](const Sample& sample) { return column_of(sample) <= column; });
    const auto ground = std::ranges::minmax_element(first, end, {}, &Sample::ground);
    const auto most = std::ranges::max_element(
        first, end, {}, [&](const Sample& sample) { return std::abs(change(sample)); });
    std::array picks = {first, ground.min, ground.max, most, end - 1};
    std::ranges::sort(picks);
    for (std::size_t i = 0; i < picks.size(); ++i) {
      if (i == 0 || picks[i] != picks[i - 1]) kept.push_back(*picks[i]);
    }
    first = end;
  }
  return kept;
}

}  // namespace spillpoint::plot
