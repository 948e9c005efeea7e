// What the tests of the carve share: ways to run it, and checks of its result.
#pragma once

#include "internals.hpp"

namespace spillpoint::tests {

template <typename T>
testing::AssertionResult nothing_rose(const Ground<T>& ground, const std::vector<T>& result) {
  for (std::size_t cell = 0; cell < result.size(); ++cell) {
    const bool lowered = !ground.missing(cell) && ground.above(ground.z[cell], result[cell]);
    if (!same_bits<T>({result[cell]}, {lowered ? as_moved(result[cell]) : ground.z[cell]})) {
      return testing::AssertionFailure()
             << "cell " << cell << " went from " << +ground.z[cell] << " to " << +result[cell];
    }
  }
  return testing::AssertionSuccess();
}

/// Also that the missing cells are the same ones.
template <typename T>
bool all_drains(const Ground<T>& ground, const std::vector<T>& result) {
  const Ground<T> after = ground.with(result);
  for (std::size_t cell = 0; cell < result.size(); ++cell) {
    if (after.missing(cell) != ground.missing(cell)) return false;
  }
  return same_bits(naive_fill(after), result);
}

template <typename T>
long double deepest_cut(const Ground<T>& ground, const std::vector<T>& result) {
  long double deepest = 0;
  for (std::size_t cell = 0; cell < result.size(); ++cell) {
    if (ground.above(ground.z[cell], result[cell]))
      deepest = std::max(deepest, distance(ground.z[cell], result[cell]));
  }
  return deepest;
}

template <typename T>
std::size_t changed_cells(const Ground<T>& ground, const std::vector<T>& result) {
  return std::transform_reduce(result.begin(), result.end(), ground.z.begin(), 0UL, std::plus(),
                               std::not_equal_to());
}

template <typename T>
std::size_t count_pits(const Ground<T>& ground) {
  std::size_t count = 0;
  for (std::size_t cell = 0; cell < ground.z.size(); ++cell) count += is_deep(ground, cell, 0);
  return count;
}

template <typename T>
bool carve_with_effort(const Ground<T>& ground, unsigned effort, std::vector<T>& result,
                       unsigned threads = 1) {
  result = ground.z;
  if (result.empty()) return false;
  const terrain::Options options = inner_options(ground, threads);
  const terrain::ClosedCells no_walls;
  terrain::Workspace work(inner_ground(ground, options), ground.view(result), no_walls);
  return terrain::carve(work, {}, effort);
}

/// With no effort to spend on searches, the plan's tree does everything, or under limits the flood.
template <typename T>
std::vector<T> carved_with_effort(const Ground<T>& ground, unsigned effort) {
  std::vector<T> result;
  const bool flooded = carve_with_effort(ground, effort, result);
  const bool has_limits = ground.rules.max_depth || ground.rules.max_cells;
  EXPECT_TRUE(flooded || !has_limits || effort > 0 || same_bits(result, ground.z));
  return result;
}

template <typename T>
void expect_a_plain_carve(const Ground<T>& ground) {
  const std::vector<T> result = carved(ground);
  ASSERT_TRUE(nothing_rose(ground, result));
  ASSERT_TRUE(all_drains(ground, result));
  ASSERT_TRUE(same_bits(carved(ground.with(result)), result));
  for (const unsigned threads : {2, 5}) ASSERT_TRUE(same_bits(carved(ground, threads), result));
  for (const unsigned effort : {0U, terrain::usual_effort}) {
    const std::vector<T> as_if_large = carved_with_effort(ground, effort);
    ASSERT_TRUE(nothing_rose(ground, as_if_large));
    ASSERT_TRUE(all_drains(ground, as_if_large));
  }
}

}  // namespace spillpoint::tests
