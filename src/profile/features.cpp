#include "profile/features.hpp"

#include <charconv>
#include <cmath>
#include <stdexcept>
#include <string>

#include "profile/general.hpp"
#include "support/height_types.hpp"

namespace spillpoint::profile {
namespace {

/// A float becomes the shortest decimal that reads back as it.
template <typename T>
Decimal to_decimal(T value) {
  if constexpr (std::is_integral_v<T>) {
    return Decimal(value);
  } else {
    std::array<char, 32> text{};
    std::to_chars(text.begin(), text.end(), std::abs(double{value}), std::chars_format::scientific);
    Decimal decimal(0, 1);
    const char* letter = text.data();
    for (; *letter != 'e'; ++letter) {
      if (*letter != '.') decimal = {10 * decimal.digits + (*letter - '0'), decimal.exponent - 1};
    }
    decimal.exponent += std::stoi(letter + 1);
    return value < 0 ? -decimal : decimal;
  }
}

}  // namespace

template <typename T>
std::deque<Feature> find_features(bool carving, std::span<const T> ground,
                                  const ProfileOptions& options) {
  std::vector<T> result(ground.size());
  std::vector<std::optional<Outlet>> ends(ground.size());
  const auto verb = carving ? carve_general<T> : fill_general<T>;
  verb(ground, result, options.outlet.value_or(carving ? Outlet::last : Outlet::both), options,
       ends);

  const bool straight = !options.distance.empty();
  Ledger ledger({to_decimal(options.min_slope), to_decimal(options.z_factor), std::nullopt},
                {carving, straight, true});
  const auto upward = [&](T value) {
    return Number(options.depths ? -to_decimal(value) : to_decimal(value));
  };
  for (std::size_t i = 0; i < ground.size(); ++i) {
    if (!ends[i]) continue;
    if (std::isinf(ground[i]) || std::isinf(result[i])) {
      throw std::invalid_argument("spillpoint: the value at " + std::to_string(i) +
                                  " is infinite, so there is no volume to report");
    }
    const Number x(straight ? to_decimal(options.distance[i]) : Decimal(i));
    ledger.add(options.by.empty() ? 0 : options.by[i],
               {{i, x}, upward(ground[i]), upward(result[i]), *ends[i]});
  }
  return ledger.finish().features;
}

#define INSTANTIATE(T) \
  template std::deque<Feature> find_features(bool, std::span<const T>, const ProfileOptions&);
SPILLPOINT_EACH_PROFILE_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::profile
