// Gathers each group's values into a section, runs the verb there, and puts the changes back.
#include "profile/general.hpp"
#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>
#include "profile/running.hpp"
#include "profile/section.hpp"
#include "profile/verbs.hpp"

namespace spillpoint::profile {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::invalid_argument(std::string("spillpoint: ") + otherwise);
}

template <typename T>
void require_sense(std::size_t size, const ProfileOptions& options) {
  require(options.distance.empty() || options.distance.size() == size,
          "distance needs one position for each value");
  require(options.by.empty() || options.by.size() == size, "by needs one label for each value");
  require(options.missing.empty() || options.missing.size() == size,
          "missing needs one flag for each value");
  require(options.max_depth.value_or(0) >= 0, "max_depth must be 0 or more");
  require(options.min_slope >= 0 && std::isfinite(options.min_slope),
          "min_slope must be finite, and 0 or more");
  require(options.z_factor > 0 && std::isfinite(options.z_factor),
          "z_factor must be finite, and more than 0");
  require(options.min_slope == 0 || std::is_floating_point_v<T>, "a slope needs floating heights");
}

/// Reverses the order of depths, so that the larger is the higher. It is its own inverse.
template <typename T>
T turned(T value, bool depths) {
  if constexpr (std::is_integral_v<T>) {
    return depths ? ~value : value;
  } else {
    return (depths ? -value : value) + 0;  // Adding 0 turns -0 to +0.
  }
}

/// Returns the nodata values that the type can hold, turned like the heights.
template <typename T>
std::vector<T> turned_nodata(const ProfileOptions& options) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values;
  for (const long double value : options.nodata) {
    const bool in_range = value >= Limits::lowest() && value <= Limits::max();
    if (std::is_integral_v<T> ? in_range && value == std::trunc(value) : !std::isnan(value)) {
      values.push_back(turned(static_cast<T>(value), options.depths));
    }
  }
  return values;
}

/// Lists the indexes of each label's values. With no labels there is one list, which is left empty.
std::vector<std::vector<std::size_t>> list_groups(std::span<const std::uint64_t> labels) {
  std::unordered_map<std::uint64_t, std::size_t> numbers;
  std::vector<std::vector<std::size_t>> groups(labels.empty() ? 1 : 0);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const auto [entry, is_new] = numbers.try_emplace(labels[i], groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(i);
  }
  return groups;
}

void require_next_distance(const std::vector<double>& earlier, double position, std::size_t index) {
  const bool turns_back = !earlier.empty() && position != earlier.back() &&
                          earlier.front() != earlier.back() &&
                          (position < earlier.back()) != (earlier.back() < earlier.front());
  if (std::isfinite(position) && !turns_back) return;
  throw std::invalid_argument("spillpoint: distance[" + std::to_string(index) + "] " +
                              (std::isfinite(position) ? "turns back" : "is not finite"));
}

template <typename Cost, typename T, typename Verb>
void run(std::span<const T> ground, std::span<T> result, Outlet outlet,
         const ProfileOptions& options, std::span<std::optional<Outlet>> ends, Verb verb,
         std::vector<std::size_t>* indexes = nullptr) {
  require_sense<T>(ground.size(), options);
  const std::vector<T> nodata = turned_nodata<T>(options);
  const BinaryRules<T, Cost> rules = {options.min_slope / options.z_factor,
                                      options.max_depth.value_or(0), nodata};
  const Plan plan = {outlet, options.max_depth.has_value(), options.fill_rest, options.fill_pits};
  const bool straight = !options.distance.empty();
  const auto height = [&](std::size_t i) { return turned(ground[i], options.depths); };
  const auto is_valid = [&](std::size_t i) {
    return !std::isnan(ground[i]) && std::ranges::count(nodata, height(i)) == 0 &&
           (options.missing.empty() || options.missing[i] == 0);
  };

  std::vector<T> z;
  std::vector<double> x;
  std::vector<Outlet> own_ends;
  for (const std::vector<std::size_t>& rows : list_groups(options.by)) {
    const std::size_t count = rows.empty() ? ground.size() : rows.size();
    const auto row = [&](std::size_t place) { return rows.empty() ? place : rows[place]; };
    z.clear();
    x.clear();
    for (std::size_t place = 0; place < count; ++place) {
      const std::size_t i = row(place);
      if (!is_valid(i)) continue;
      z.push_back(height(i));
      if (indexes != nullptr) indexes->push_back(i);
      if (straight) require_next_distance(x, options.distance[i], i);
      if (straight || rules.slope > 0) x.push_back(straight ? options.distance[i] : place);
    }
    own_ends.assign(ends.empty() ? 0 : z.size(), Outlet::last);
    verb(Section<BinaryRules<T, Cost>>{rules, z, x, straight}, plan,
         [&](std::size_t i, Outlet end) {
           if (!ends.empty()) own_ends[i] = end;
         });
    auto next = z.begin();
    for (std::size_t place = 0; place < count && !result.empty(); ++place) {
      const std::size_t i = row(place);
      const bool valid = is_valid(i);
      result[i] = valid && *next != height(i) ? turned(*next, options.depths) : ground[i];
      if (valid && !ends.empty()) ends[i] = own_ends[next - z.begin()];
      next += valid;
    }
  }
}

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
void fill_general(std::span<const T> ground, std::span<T> result, Outlet outlet,
                  const ProfileOptions& options, std::span<std::optional<Outlet>> ends) {
  require(!options.fill_rest && !options.fill_pits, "fill_rest and fill_pits are for carve");
  run<long double>(ground, result, outlet, options, ends,
                   [](auto... all) { fill_section(all...); });
}

template <typename T>
void carve_general(std::span<const T> ground, std::span<T> result, Outlet outlet,
                   const ProfileOptions& options, std::span<std::optional<Outlet>> ends) {
  const auto verb = [](auto... all) { carve_section(all...); };
  if constexpr (std::is_integral_v<T>) {
    if (options.distance.empty())
      return run<__int128_t>(ground, result, outlet, options, ends, verb);
  }
  run<long double>(ground, result, outlet, options, ends, verb);
}

template <typename T>
void add_to_string(std::span<const T> ground, const ProfileOptions& options, std::size_t start,
                   Strung& points) {
  require(!options.fill_rest && !options.fill_pits, "fill_rest and fill_pits are for carve");
  require(options.min_slope == 0, "the tree of pools is for level water, and takes no slope");
  const auto as_height = [&](T height) {
    require(!std::isinf(height), "a profile with an infinite value has no volumes");
    // Integers were turned by inverting their bits, which is not quite their negative.
    const auto stored = static_cast<double>(turned(height, options.depths));
    return options.depths ? -stored : stored;
  };
  const std::size_t known = points.indexes.size();
  run<long double, T>(
      ground, {}, options.outlet.value_or(Outlet::both), options, {},
      [&](const auto& section, const Plan& plan, auto) {
        points.add(section, plan, as_height, std::identity());
      },
      &points.indexes);
  for (std::size_t& index : std::span(points.indexes).subspan(known)) index += start;
}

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
  std::unordered_map<std::uint64_t, std::uint32_t> groups;
  for (std::size_t i = 0; i < ground.size(); ++i) {
    if (!ends[i]) continue;
    if (std::isinf(ground[i]) || std::isinf(result[i])) {
      throw std::invalid_argument("spillpoint: the value at " + std::to_string(i) +
                                  " is infinite, so there is no volume to report");
    }
    const Number x(straight ? to_decimal(options.distance[i]) : Decimal(i));
    ledger.add(
        options.by.empty() ? 0 : groups.try_emplace(options.by[i], groups.size()).first->second,
        {{i, x}, upward(ground[i]), upward(result[i]), *ends[i]});
  }
  return ledger.finish().features;
}

#define INSTANTIATE(T)                                                                          \
  template void fill_general(std::span<const T>, std::span<T>, Outlet, const ProfileOptions&,   \
                             std::span<std::optional<Outlet>>);                                 \
  template void carve_general(std::span<const T>, std::span<T>, Outlet, const ProfileOptions&,  \
                              std::span<std::optional<Outlet>>);                                \
  template void add_to_string(std::span<const T>, const ProfileOptions&, std::size_t, Strung&); \
  template std::deque<Feature> find_features(bool, std::span<const T>, const ProfileOptions&);
SPILLPOINT_EACH_PROFILE_HEIGHT(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spillpoint::profile
