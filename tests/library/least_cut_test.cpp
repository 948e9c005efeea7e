// How far the carve is from the least possible cut, on grids small enough to find that exactly.
#include <numeric>

#include "ground.hpp"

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
    std::vector<std::size_t> pits;
    for (std::size_t cell = 0; cell < ground.z.size(); ++cell) {
      if (is_deep(ground, cell, 0)) pits.push_back(cell);
    }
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
