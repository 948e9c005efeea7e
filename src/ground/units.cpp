#include "ground/units.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <numbers>

namespace spillpoint::terrain {
namespace {

struct Unit {
  const char* name;
  double metres;
};

constexpr double foot = 0.3048;
constexpr double survey_foot = 1200.0 / 3937;
/// The first name of each length is the one that is printed.
constexpr std::array known_units = std::to_array<Unit>({
    {"m", 1},
    {"metre", 1},
    {"meter", 1},
    {"masl", 1},
    {"mamsl", 1},
    {"gpm", 1},
    {"ft", foot},
    {"foot", foot},
    {"feet", foot},
    {"international foot", foot},
    {"international feet", foot},
    {"US ft", survey_foot},
    {"US survey foot", survey_foot},
    {"US survey feet", survey_foot},
    {"US feet", survey_foot},
    {"ftUS", survey_foot},
    {"Foot US", survey_foot},
    {"ft US", survey_foot},
    {"feet US", survey_foot},
    {"km", 1000},
    {"kilometre", 1000},
    {"kilometer", 1000},
    {"dm", 0.1},
    {"decimetre", 0.1},
    {"decimeter", 0.1},
    {"cm", 0.01},
    {"centimetre", 0.01},
    {"centimeter", 0.01},
    {"mm", 0.001},
    {"millimetre", 0.001},
    {"millimeter", 0.001},
    {"inch", foot / 12},
    {"inches", foot / 12},
    {"yd", 3 * foot},
    {"yard", 3 * foot},
    {"fathom", 6 * foot},
});

}  // namespace

std::optional<double> in_metres(const std::string& unit) {
  std::string text = unit;
  std::ranges::replace_if(
      text, [](char letter) { return std::strchr("_-(),.", letter) != nullptr; }, ' ');
  text.erase(std::unique(text.begin(), text.end(),
                         [](char one, char next) { return one == ' ' && next == ' '; }),
             text.end());
  text.erase(0, text.find_first_not_of(' '));
  // The word "in" means inches only when it stands alone, and not in "in metres".
  if (strcasecmp(text.c_str(), "in") == 0 || text == "\"") return foot / 12;
  // A name may be plural, and words such as "above sea level" may follow it. The longest name wins.
  const Unit* best = nullptr;
  for (const Unit& one : known_units) {
    const std::size_t size = std::strlen(one.name);
    if (strncasecmp(one.name, text.c_str(), size) != 0) continue;
    const char after = text.c_str()[size + (size > 2 && (text[size] | ' ') == 's' ? 1 : 0)];
    if ((after == '\0' || after == ' ') && (best == nullptr || size > std::strlen(best->name)))
      best = &one;
  }
  return best == nullptr ? std::nullopt : std::optional(best->metres);
}

std::optional<std::string> unit_of_length(double metres) {
  const auto* found = std::ranges::find_if(
      known_units, [&](Unit one) { return std::abs(one.metres / metres - 1) < 1e-9; });
  return found == known_units.end() ? std::nullopt : std::optional<std::string>(found->name);
}

std::optional<RainDepth> RainDepth::read(const std::string& text) {
  RainDepth rain;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), rain.amount);
  if (error != std::errc() || text.find_first_of("0123456789") == std::string::npos)
    return std::nullopt;
  const std::string unit = end + std::strspn(end, " ");
  // Anything after the unit, as in "mm per hour" or "mm.tif", would make it something else.
  if (unit.find_first_of(" _-(),./") != std::string::npos) return std::nullopt;
  rain.metres = in_metres(unit);
  return unit.empty() || rain.metres ? std::optional(rain) : std::nullopt;
}

double RainDepth::in_unit(std::optional<double> unit_metres,
                          std::vector<std::string>& warnings) const {
  if (!metres) return amount;
  if (!unit_metres) {
    warnings.emplace_back(
        "the heights have no known unit, so the rain is converted to metres; a rain with no unit "
        "is in that of the heights");
  }
  // Dividing by the inverse keeps 50 mm at exactly the double for 0.05.
  return amount / (unit_metres.value_or(1) / *metres);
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
