#include "table/pools.hpp"

#include <fmt/format.h>

#include "table/numbers.hpp"

namespace spillpoint::table {
namespace {

/// The last decimal place of any of the numbers, if they are all exact doubles in that unit; else
/// 0.
int finest_place(std::span<const Number> numbers) {
  int place = 0;
  for (const Number& number : numbers) place = std::min(place, number.exponent());
  const auto is_exact = [&](const Number& number) {
    std::int64_t units = 0;
    return number.count_in(place, units) && std::abs(units) <= std::int64_t{1} << 53;
  };
  return place >= -22 && std::ranges::all_of(numbers, is_exact) ? place : 0;
}

}  // namespace

Number to_number(double value) {
  return parse_number(fmt::format("{:.14e}", value)).value;
}

TablePools::TablePools(const profile::Section<profile::DecimalRules>& all,
                       std::span<const std::size_t> starts, const profile::Plan& plan,
                       bool are_depths, std::optional<double> rain) {
  const int z_place = finest_place(all.z);
  const int x_place = finest_place(all.x);
  const auto counted_in = [](int place) {
    return [=](Number number) { return to_double(number * Decimal(1, -place)); };
  };
  profile::Strung points;
  for (std::size_t i = 0; i + 1 < starts.size(); ++i)
    points.add(all.part(starts[i], starts[i + 1] - starts[i]), plan, counted_in(z_place),
               counted_in(x_place));
  pools_.emplace(std::move(points),
                 terrain::RealUnits{to_double({are_depths ? -1 : 1, z_place}), 0,
                                    to_double({1, x_place}), to_double(all.rules.z_factor())});
  water_ = rain ? pools_->rain(*rain, {}) : terrain::Water::brimming(pools_->tree());
}

void TablePools::raise(std::span<Number> heights) const {
  const std::vector<double>& z = pools_->points().z;
  const std::vector<double> levels = pools_->levels(water_);
  for (std::size_t first = 0, end = 0; first < z.size(); first = std::max(end, first + 1)) {
    for (end = first; end < z.size() && z[end] < levels[end] && levels[end] == levels[first];)
      ++end;
    if (end == first) continue;
    // A full pool stands at exactly the height of a point on its rim.
    Number level = to_number(levels[first] * pools_->units().depth());
    for (const std::size_t rim : {first - 1, end}) {
      if (rim < z.size() && z[rim] == levels[first] && !(z[rim] < levels[rim]))
        level = heights[rim];
    }
    for (Number& height : heights.subspan(first, end - first)) height = std::max(height, level);
  }
}

}  // namespace spillpoint::table
