// How far the carve is from the least possible cut, on grids small enough to find that exactly.
#include <numeric>

#include "internals.hpp"

namespace spillpoint::tests {
namespace {

/// The cuts form trees that lead from the pits to outlets, and a cell on them is cut down to the
/// lowest pit upstream. This finds the cheapest trees as Dreyfus and Wagner find Steiner trees:
/// over all sets of pits, and all cells where their ways may meet.
int least_cut(const Ground<int>& ground, const std::vector<std::size_t>& pits) {
  constexpr int far = 1 << 28;
  const std::size_t cells = ground.z.size();
  const unsigned sets = 1U << pits.size();
  // The cost of bringing a set's water to a cell, not counting that cell; and of getting it out.
  std::vector<std::vector<int>> to_cell(sets, std::vector<int>(cells, far));
  std::vector<int> out(sets, far);
  out[0] = 0;
  for (unsigned set = 1; set < sets; ++set) {
    std::vector<int>& cost = to_cell[set];
    int level = far;
    for (std::size_t i = 0; i < pits.size(); ++i) {
      if ((set >> i & 1) != 0) level = std::min(level, ground.z[pits[i]]);
      if (set == 1U << i) cost[pits[i]] = 0;
    }
    for (unsigned part = (set - 1) & set; part != 0; part = (part - 1) & set) {
      out[set] = std::min(out[set], out[part] + out[set ^ part]);
      for (std::size_t cell = 0; cell < cells; ++cell) {
        cost[cell] = std::min(cost[cell], to_cell[part][cell] + to_cell[set ^ part][cell]);
      }
    }
    for (bool improved = true; std::exchange(improved, false);) {
      for (std::size_t cell = 0; cell < cells; ++cell) {
        const int through = cost[cell] + std::max(0, ground.z[cell] - level);
        const bool outlet = ground.each_neighbour(cell, [&](std::size_t next) {
          improved |= through < cost[next];
          cost[next] = std::min(cost[next], through);
        });
        if (outlet) out[set] = std::min(out[set], through);
      }
    }
  }
  return out.back();
}

std::vector<std::size_t> first_cells_of_pits(const Ground<int>& ground) {
  std::vector<std::size_t> pits;
  for (std::size_t cell = 0; cell < ground.z.size(); ++cell) {
    if (is_deep(ground, cell, 0)) pits.push_back(cell);
  }
  return pits;
}

template <typename T>
terrain::Account carve_with_bound(const Ground<T>& ground) {
  terrain::Options options = inner_options(ground);
  options.wants_bound = true;
  return run_in_memory(Action::carve, inner_ground(ground, options), {}, terrain::Detail::verdict);
}

TEST(Bound, IsNeverAboveTheLeastCutAndSeldomBelow) {
  Random random(19);
  long double bounds = 0;
  long double least_total = 0;
  for (int grids = 0; grids < 2000;) {
    Ground<int> ground{3 + random() % 7, 3 + random() % 7, {}};
    const int levels = grids % 2 == 0 ? 6 : 100;
    ground.z.resize(ground.rows * ground.columns);
    for (int& height : ground.z) height = static_cast<int>(random() % levels);
    ground.rules.connectivity = grids % 3 == 0 ? 4 : 8;
    ground.rules.wrap = grids % 5 == 0;
    if (grids % 7 < 2) ground.rules.nodata = {3};
    if (grids % 7 == 0) ground.rules.holes = Holes::wall;
    const Ground<int> marked = grids % 7 == 0 ? with_walls_marked(ground) : ground;
    const std::vector<std::size_t> pits = first_cells_of_pits(marked);
    if (pits.empty() || pits.size() > 7) continue;

    const int least = least_cut(marked, pits);
    const long double bound = carve_with_bound(ground).least_cut.value();
    ASSERT_LE(bound, least) << grids;
    ASSERT_TRUE(pits.size() > 1 || bound == least) << grids;
    // A power of two changes no rounding, and depths are the same ground turned over.
    Ground<float> turned{ground.rows, ground.columns, {}};
    for (std::size_t cell = 0; cell < ground.z.size(); ++cell)
      turned.z.push_back(ground.missing(cell) ? NAN : static_cast<float>(ground.z[cell]) / -64);
    turned.rules = {.depths = true,
                    .connectivity = ground.rules.connectivity,
                    .holes = ground.rules.holes,
                    .wrap = ground.rules.wrap};
    ASSERT_EQ(carve_with_bound(turned).least_cut.value() * 64, bound) << grids;
    ++grids;
    bounds += bound;
    least_total += least;
  }
  EXPECT_GE(bounds / least_total, 0.97);
}

TEST(Bound, HoldsAtTheExtremesOfAType) {
  Random random(20);
  const auto expect_bound = [&]<typename T>(T) {
    const auto choices = draw(random, awkward_values<T>(), 2 + random() % 8);
    const terrain::Account account = carve_with_bound<T>({9, 9, draw(random, choices, 81)});
    const long double cut = static_cast<double>(account.lowered.float_sum) +
                            static_cast<long double>(account.lowered.integer_sum);
    ASSERT_LE(account.least_cut.value(), cut * (1 + 1e-15));
  };
  for (int trial = 0; trial < 300; ++trial) {
    expect_bound(std::uint8_t{});
    expect_bound(std::int64_t{});
    expect_bound(double{});
  }
}

TEST(Carve, IsCloseToTheLeastCut) {
  Random random(18);
  int grids = 0;
  int optimal = 0;
  double total = 0;
  double least_total = 0;
  double worst = 1;
  while (grids < 2000) {
    Ground<int> ground{9, 9, std::vector<int>(81)};
    const int levels = grids % 2 == 0 ? 6 : 100;
    for (int& height : ground.z) height = static_cast<int>(random() % levels);
    const std::vector<std::size_t> pits = first_cells_of_pits(ground);
    if (pits.empty() || pits.size() > 7) continue;

    const std::vector<int> result = carved(ground);
    const int cut =
        std::reduce(ground.z.begin(), ground.z.end()) - std::reduce(result.begin(), result.end());
    const int least = least_cut(ground, pits);
    ASSERT_GE(cut, least);
    ASSERT_TRUE(pits.size() > 1 || cut == least);
    ++grids;
    optimal += cut == least;
    total += cut;
    least_total += least;
    worst = std::max(worst, 1.0 * cut / least);
  }
  // The benchmark prints these.
  RecordProperty("grids", grids);
  RecordProperty("optimal", optimal);
  RecordProperty("total", std::to_string(total / least_total));
  RecordProperty("worst", std::to_string(worst));
  EXPECT_LE(total / least_total, 1.035);
}

}  // namespace
}  // namespace spillpoint::tests
