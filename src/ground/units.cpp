#include "ground/units.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace spillpoint::terrain {
namespace {

struct Unit {
  const char* name;
  double metres;
};

constexpr double foot = 0.3048;
constexpr double survey_foot = 1200.0 / 3937;
constexpr std::array<Unit, 20> known_units = {{
    {"m", 1},
    {"metre", 1},
    {"metres", 1},
    {"meter", 1},
    {"meters", 1},
    {"ft", foot},
    {"foot", foot},
    {"feet", foot},
    {"US ft", survey_foot},
    {"US survey foot", survey_foot},
    {"us-ft", survey_foot},
    {"ftUS", survey_foot},
    {"Foot_US", survey_foot},
    {"km", 1000},
    {"dm", 0.1},
    {"cm", 0.01},
    {"centimetre", 0.01},
    {"centimeter", 0.01},
    {"mm", 0.001},
    {"millimetre", 0.001},
}};

}  // namespace

std::optional<double> in_metres(const std::string& unit) {
  const auto* found = std::ranges::find_if(
      known_units, [&](Unit one) { return strcasecmp(one.name, unit.c_str()) == 0; });
  return found == known_units.end() ? std::nullopt : std::optional(found->metres);
}

std::optional<std::string> unit_of_length(double metres) {
  const auto* found = std::ranges::find_if(
      known_units, [&](Unit one) { return std::abs(one.metres / metres - 1) < 1e-9; });
  return found == known_units.end() ? std::nullopt : std::optional<std::string>(found->name);
}

std::vector<CellShape> Units::cells(std::size_t top, std::size_t rows) const {
  std::vector<CellShape> shapes(rows);
  for (std::size_t row = 0; row < rows; ++row) shapes[row] = cell(top + row);
  return shapes;
}

double in_steps(double depth, double scale) {
  const double steps = depth / std::abs(scale);
  const bool is_whole = std::abs(scale) != 1 && std::abs(steps - std::round(steps)) < 1e-12 * steps;
  return is_whole ? std::round(steps) : steps;
}

CellShape Ellipsoid::cell(double latitude, Step across, Step down) const {
  const auto metres_a_radian = [&](double at) {
    const double flatness = 1 - squared_eccentricity * std::sin(at) * std::sin(at);
    return Step{radius * std::cos(at) / std::sqrt(flatness),
                radius * (1 - squared_eccentricity) / std::pow(flatness, 1.5)};
  };
  const auto density = [&](double at) {
    const Step metres =
        metres_a_radian(std::clamp(at, -std::numbers::pi / 2, std::numbers::pi / 2));
    return metres.east * metres.north;
  };
  const Step metres = metres_a_radian(latitude);
  // Simpson's rule averages the area of a square radian over the cell's height.
  const double mean_density = (density(latitude - down.north / 2) + 4 * density(latitude) +
                               density(latitude + down.north / 2)) /
                              6;
  return {std::hypot(across.east * metres.east, across.north * metres.north),
          std::hypot(down.east * metres.east, down.north * metres.north),
          std::abs(across.east * down.north - down.east * across.north) * mean_density};
}

}  // namespace spillpoint::terrain
