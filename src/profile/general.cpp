// Gathers each group's values into a section, runs the verb there, and puts the changes back.
#include "profile/general.hpp"
#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>
#include "profile/reaches.hpp"
#include "profile/running.hpp"
#include "profile/values.hpp"
#include "profile/verbs.hpp"

namespace spillpoint::profile {
namespace {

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

template <typename Cost, typename T, typename Verb>
void run(std::span<const T> ground, std::span<T> result, Outlet outlet,
         const ProfileOptions& options, std::span<std::optional<Outlet>> ends, Verb verb,
         std::vector<std::size_t>* indexes = nullptr) {
  const Values<T> values(ground, options);
  const auto rules = values.template rules<Cost>();
  const bool straight = !options.distance.empty();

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
      if (!values.is_valid(i)) continue;
      z.push_back(values.height(i));
      if (indexes != nullptr) indexes->push_back(i);
      if (straight) require_next_distance(x, options.distance[i], i);
      if (straight || rules.slope > 0) x.push_back(straight ? options.distance[i] : place);
    }
    own_ends.assign(ends.empty() ? 0 : z.size(), Outlet::last);
    verb(Section<BinaryRules<T, Cost>>{rules, z, x, straight}, values.plan(outlet),
         [&](std::size_t i, Outlet end) {
           if (!ends.empty()) own_ends[i] = end;
         });
    auto next = z.begin();
    for (std::size_t place = 0; place < count && !result.empty(); ++place) {
      const std::size_t i = row(place);
      const bool valid = values.is_valid(i);
      result[i] = valid ? values.moved(i, *next) : ground[i];
      if (valid && !ends.empty()) ends[i] = own_ends[next - z.begin()];
      next += valid;
    }
  }
}

template <typename T>
Reaches run_network(bool carving, std::span<const T> ground, std::span<T> result, Outlet outlet,
                    const ProfileOptions& options) {
  using Rules = BinaryRules<T, long double>;
  const Values<T> values(ground, options);
  Reaches reaches(ground.size(), options, outlet,
                  [&](std::size_t i) { return values.is_valid(i); });
  std::vector<T> z(reaches.indexes.size());
  for (std::size_t i = 0; i < z.size(); ++i) z[i] = values.height(reaches.indexes[i]);
  std::vector<double> lengths = reaches.x;
  to_step_lengths<Rules>(lengths, reaches.starts, outlet);
  const Rules rules = values.template rules<long double>();
  const Network<Rules> network = {rules, reaches.drainage, z, lengths};
  carving ? carve_network(network, values.plan(outlet))
          : flood(network, find_deep_pits(network, values.plan(outlet)));
  if (result.data() != ground.data()) std::ranges::copy(ground, result.begin());
  for (std::size_t i = 0; i < z.size(); ++i)
    result[reaches.indexes[i]] = values.moved(reaches.indexes[i], z[i]);
  return reaches;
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

/// `upward(i)` gives a value's height before and after the verb.
std::deque<Feature> find_network_features(
    const Reaches& reaches, Outlet outlet, const DecimalRules& rules,
    const Ledger::Settings& settings,
    const std::function<std::pair<Number, Number>(std::size_t)>& upward) {
  std::vector<Number> before(reaches.x.size());
  std::vector<Number> after(reaches.x.size());
  std::vector<Number> lengths(reaches.x.size());
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    std::tie(before[i], after[i]) = upward(reaches.indexes[i]);
    lengths[i] = Number(to_decimal(reaches.x[i]));
  }
  to_step_lengths<DecimalRules>(lengths, reaches.starts, outlet);
  const auto locate = [&](Feature& feature) {
    feature.origin.line = reaches.indexes[feature.origin.line];
    feature.end.line = reaches.indexes[feature.end.line];
  };
  return account_for({{rules, reaches.drainage, after, lengths}, before, locate}, settings)
      .features;
}

}  // namespace

template <typename T>
void fill_general(std::span<const T> ground, std::span<T> result, Outlet outlet,
                  const ProfileOptions& options, std::span<std::optional<Outlet>> ends) {
  require(!options.fill_rest && !options.fill_pits, "fill_rest and fill_pits are for carve");
  if (!options.flows_to.empty()) return void(run_network(false, ground, result, outlet, options));
  run<long double>(ground, result, outlet, options, ends,
                   [](auto... all) { fill_section(all...); });
}

template <typename T>
void carve_general(std::span<const T> ground, std::span<T> result, Outlet outlet,
                   const ProfileOptions& options, std::span<std::optional<Outlet>> ends) {
  if (!options.flows_to.empty()) return void(run_network(true, ground, result, outlet, options));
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
  require(options.flows_to.empty(), "a rain and the tree of pools take no flows_to");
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
  require(carving || (!options.fill_rest && !options.fill_pits),
          "fill_rest and fill_pits are for carve");
  const Outlet outlet = carving ? options.outlet.value_or(Outlet::last) : outlet_for_fill(options);
  std::vector<T> result(ground.size());
  const auto upward = [&](std::size_t i) {
    if (std::isinf(ground[i]) || std::isinf(result[i])) {
      throw std::invalid_argument("spillpoint: the value at " + std::to_string(i) +
                                  " is infinite, so there is no volume to report");
    }
    const Number before(to_decimal(ground[i]));
    const Number after(to_decimal(result[i]));
    return options.depths ? std::pair(-before, -after) : std::pair(before, after);
  };
  const auto rules = [&] {
    return DecimalRules(to_decimal(options.min_slope), to_decimal(options.z_factor), std::nullopt);
  };
  const bool straight = !options.distance.empty();
  if (!options.flows_to.empty()) {
    const Reaches reaches = run_network<T>(carving, ground, result, outlet, options);
    return find_network_features(reaches, outlet, rules(), {carving, straight, true}, upward);
  }

  std::vector<std::optional<Outlet>> ends(ground.size());
  (carving ? carve_general<T> : fill_general<T>)(ground, result, outlet, options, ends);
  Ledger ledger(rules(), {carving, straight, true});
  std::unordered_map<std::uint64_t, std::uint32_t> groups;
  for (std::size_t i = 0; i < ground.size(); ++i) {
    if (!ends[i]) continue;
    const auto [before, after] = upward(i);
    const Number x(straight ? to_decimal(options.distance[i]) : Decimal(i));
    const Point point = {{i, x}, before, after, *ends[i]};
    ledger.add_all(
        options.by.empty() ? 0 : groups.try_emplace(options.by[i], groups.size()).first->second, 1,
        [&](std::size_t) { return point; });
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
