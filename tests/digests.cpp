// Prints a digest of each of the library's results on seeded ground. Two systems give the same bits
// if they print the same lines.
#include <bit>
#include <cstdint>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include "spillpoint/spillpoint.hpp"

namespace {

using namespace spillpoint;

constexpr std::size_t rows = 300;
constexpr std::size_t columns = 700;

/// FNV-1a, a number at a time.
struct Digest {
  template <typename... Numbers>
  void add(Numbers... numbers) {
    ((state = (state ^ std::bit_cast<std::uint64_t>(static_cast<double>(numbers))) * prime), ...);
  }
  void add(const Pool& one) {
    add(one.cells, one.level, one.max_depth, one.area, one.volume, one.lowest, one.spill);
    add(one.parent, one.spills_to, one.capacity, one.catchment_area, one.full_at, one.overflow);
  }
  void add(const Cut& one) {
    add(one.cells, one.pit_height, one.max_depth, one.length, one.area, one.volume);
  }
  void add(const CurvePoint& one) { add(one.id, one.level, one.area, one.volume); }

  static constexpr std::uint64_t prime = 0x100000001B3;
  std::uint64_t state = 0xCBF29CE484222325;
};

template <typename T>
void print(const std::string& name, const std::vector<T>& values) {
  Digest digest;
  for (const T& value : values) {
    digest.add(value);
    digest.state = std::rotl(digest.state, 23);  // A product never carries the high bits down.
  }
  std::cout << name << ' ' << values.size() << ' ' << digest.state << '\n';
}

/// Rough hills. The standard fixes this generator's numbers, but not those of its distributions.
template <typename T>
std::vector<T> make_ground() {
  std::mt19937_64 random(1);
  const auto wave = [](std::size_t at) { return std::abs(static_cast<int>(at % 120) - 60); };
  std::vector<T> ground(rows * columns);
  for (std::size_t i = 0; i < ground.size(); ++i) {
    const double roughness = static_cast<double>(random() % 100'000) / 7001;
    ground[i] = static_cast<T>(wave(i / columns) + wave(i % columns) + roughness);
  }
  return ground;
}

template <typename T>
void print_rain(const std::string& name, const Depressions<T>& tree, std::size_t cells) {
  std::vector<typename Depressions<T>::Level> surface(cells);
  const Balance balance = tree.fill({0.7}, surface);
  print(name + " rain", surface);
  print(name + " balance", std::vector{balance.fallen, balance.stored, balance.runoff});
  print(name + " pools after rain", tree.pools({.rain = Rain{0.7}}));
  print(name + " tree", tree.pools({.tree = true}));
  print(name + " curves", tree.curves());
}

template <typename T>
void print_terrain(const std::string& type) {
  const std::vector<T> heights = make_ground<T>();
  const GridView ground(heights.data(), rows, columns);
  std::vector<T> result(heights.size());
  const GridView room(result.data(), rows, columns);
  using Options = TerrainOptions<T>;
  std::vector choices = {Options(), Options{.connectivity = 4}, Options{.max_depth = 5}};
  if (std::is_floating_point_v<T>)
    choices.insert(choices.end(), {Options{.min_slope = 0.01}, Options{.strict = true}});
  for (int number = 0; Options options : choices) {
    const std::string name = type + " terrain " + std::to_string(number++);
    options.cell_sizes = {{0.3, 0.7}};
    fill(ground, room, options);
    print(name + " fill", result);
    carve(ground, room, options);
    print(name + " carve", result);
  }
  print(type + " terrain cuts", cuts(ground));
  const Depressions<T> tree(ground, {.cell_sizes = {{0.3, 0.7}}});
  print_rain(type + " terrain", tree, heights.size());
  print(type + " terrain wet at", tree.wet_at());
}

template <typename T>
void print_profile(const std::string& type) {
  std::vector<T> ground = make_ground<T>();
  ground.resize(20'000);
  std::vector<double> distance(ground.size());
  for (std::size_t i = 1; i < distance.size(); ++i)
    distance[i] = distance[i - 1] + 0.1 * (i % 7 + 1);
  const ProfileOptions options = {.outlet = Outlet::both,
                                  .distance = distance,
                                  .min_slope = std::is_floating_point_v<T> ? 0.01 : 0};
  print(type + " profile fill", fill(ground, options));
  print(type + " profile carve", carve(ground, options));
  print(type + " profile cuts", cuts(ground, options));
  print_rain(type + " profile", Depressions<T>(std::span<const T>(ground), {.distance = distance}),
             ground.size());
}

}  // namespace

int main() {
  print_terrain<std::int16_t>("int16");
  print_terrain<float>("float");
  print_terrain<double>("double");
  print_profile<std::int64_t>("int64");
  print_profile<double>("double");
}
