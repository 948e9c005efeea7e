// Rain by its definition, with no tree and no tiles: water is handed from pool to pool until it
// rests. With whole heights and rains of a few binary digits, all its volumes are exact.
#pragma once

#include <numeric>
#include <tuple>

#include "ground.hpp"

namespace spillpoint::tests {

class NaiveRain {
 public:
  explicit NaiveRain(Ground<float> ground) : ground_(std::move(ground)) {
    for (std::size_t cell = 0; cell < ground_.z.size(); ++cell) {
      if (!ground_.missing(cell)) order_.push_back(cell);
    }
    count_steps();
    std::ranges::sort(order_, {}, [&](std::size_t cell) { return rank(cell); });
    catchment_of_.resize(ground_.z.size());
    for (const std::size_t cell : order_) {
      const std::vector<std::size_t> ways = ways_from(cell);
      std::size_t& own = catchment_of_[cell];
      own = ground_.is_outlet(cell) ? 0 : ways.empty() ? dry_.size() : catchment_of_[ways[0]];
      if (own == dry_.size()) dry_.push_back({.catchments = {own}});
      dry_[own].cells.push_back(cell);
      for (const std::size_t next : ways) {
        if (catchment_of_[next] == own) continue;
        dry_[own].passes.push_back(passes_.size());
        dry_[catchment_of_[next]].passes.push_back(passes_.size());
        passes_.push_back({height(cell), own, catchment_of_[next]});
      }
    }
  }

  /// The water's depth on each cell, and the surface. `runoff` may be empty.
  [[nodiscard]] std::pair<std::vector<double>, std::vector<float>> after(
      double rain, const std::vector<double>& runoff = {}) const {
    Flood flood = {dry_, std::vector<std::size_t>(dry_.size())};
    std::iota(flood.pool_of.begin(), flood.pool_of.end(), 0);
    for (std::size_t pool = 1; pool < dry_.size(); ++pool) measure(flood, pool);
    for (std::size_t catchment = 1; catchment < dry_.size(); ++catchment) {
      double volume = 0;
      for (const std::size_t cell : dry_[catchment].cells)
        volume += runoff.empty() ? rain : rain * runoff[cell];
      pour(flood, catchment, volume);
    }
    std::vector<double> depths(ground_.z.size());
    std::vector<float> surface = ground_.z;
    for (const Puddle& pool : std::span(flood.pools).subspan(1)) {
      const double level = level_of(pool);
      for (const std::size_t cell : pool.cells) {
        if (height(cell) >= level) continue;
        depths[cell] = level - height(cell);
        surface[cell] = as_moved(static_cast<float>(ground_.rules.depths ? -level : level));
      }
    }
    return {depths, surface};
  }

 private:
  struct Pass {
    double height;
    std::size_t one;
    std::size_t other;
  };
  struct Puddle {
    std::vector<std::size_t> catchments = {};
    std::vector<std::size_t> cells = {};
    std::vector<std::size_t> passes = {};  // After `measure`, the one where it spills is first.
    double capacity = 0;
    double water = 0;
  };
  struct Flood {
    std::vector<Puddle> pools;
    std::vector<std::size_t> pool_of;
  };

  [[nodiscard]] double height(std::size_t cell) const {
    return ground_.rules.depths ? -ground_.z[cell] : ground_.z[cell];
  }
  [[nodiscard]] std::tuple<double, int, std::size_t> rank(std::size_t cell) const {
    return {height(cell), steps_[cell], cell};
  }

  void count_steps() {
    steps_.assign(ground_.z.size(), 32);
    std::vector<std::size_t> reached;
    for (const std::size_t cell : order_) {
      bool falls = ground_.is_outlet(cell);
      ground_.each_neighbour(cell, [&](std::size_t next) { falls |= height(next) < height(cell); });
      if (!falls) continue;
      steps_[cell] = 0;
      reached.push_back(cell);
    }
    for (std::size_t i = 0; i < reached.size(); ++i) {
      const std::size_t cell = reached[i];
      ground_.each_neighbour(cell, [&](std::size_t next) {
        if (height(next) != height(cell) || steps_[next] <= steps_[cell] + 1) return;
        steps_[next] = steps_[cell] + 1;
        reached.push_back(next);
      });
    }
  }

  [[nodiscard]] std::vector<std::size_t> ways_from(std::size_t cell) const {
    std::vector<std::size_t> ways;
    ground_.each_neighbour(cell, [&](std::size_t next) {
      if (rank(next) < rank(cell)) ways.push_back(next);
    });
    std::ranges::stable_sort(ways, {}, [&](std::size_t next) {
      const std::size_t width = ground_.columns;
      const bool is_aslant = next / width != cell / width && next % width != cell % width;
      const bool is_level = height(next) == height(cell);
      const double rise = is_level ? steps_[next] - steps_[cell] : height(next) - height(cell);
      return std::pair(is_level, rise * (is_aslant ? 1 / std::hypot(1, 1) : 1));
    });
    return ways;
  }

  void measure(Flood& flood, std::size_t index) const {
    Puddle& pool = flood.pools[index];
    std::erase_if(pool.passes, [&](std::size_t pass) {
      return flood.pool_of[passes_[pass].one] == flood.pool_of[passes_[pass].other];
    });
    std::iter_swap(pool.passes.begin(), std::ranges::min_element(pool.passes));
    pool.capacity = 0;
    for (const std::size_t cell : pool.cells)
      pool.capacity += std::max(passes_[pool.passes[0]].height - height(cell), 0.0);
  }

  void pour(Flood& flood, std::size_t catchment, double volume) const {
    while (volume > 0 && catchment != 0) {
      const std::size_t index = flood.pool_of[catchment];
      Puddle& pool = flood.pools[index];
      const double taken = std::min(volume, pool.capacity - pool.water);
      pool.water += taken;
      volume -= taken;
      const Pass& pass = passes_[pool.passes[0]];
      catchment = flood.pool_of[pass.one] == index ? pass.other : pass.one;
      Puddle& next = flood.pools[flood.pool_of[catchment]];
      if (volume == 0 || catchment == 0 || next.passes[0] != pool.passes[0] ||
          next.water < next.capacity)
        continue;
      for (const auto list : {&Puddle::catchments, &Puddle::cells, &Puddle::passes})
        (pool.*list).insert((pool.*list).end(), (next.*list).begin(), (next.*list).end());
      pool.water += next.water;
      for (const std::size_t one : std::exchange(next, {}).catchments) flood.pool_of[one] = index;
      measure(flood, index);
    }
  }

  [[nodiscard]] double level_of(const Puddle& pool) const {
    std::vector<double> heights(pool.cells.size());
    std::ranges::transform(pool.cells, heights.begin(), [&](std::size_t i) { return height(i); });
    std::ranges::sort(heights);
    double level = HUGE_VAL;
    double sum = pool.water;
    for (std::size_t i = 0; i < heights.size() && heights[i] < level; ++i)
      level = (sum += heights[i]) / static_cast<double>(i + 1);
    return level;
  }

  Ground<float> ground_;
  std::vector<std::size_t> order_;
  std::vector<int> steps_;
  std::vector<std::size_t> catchment_of_;
  std::vector<Pass> passes_;
  std::vector<Puddle> dry_ = {{}};  // The first is the outside.
};

}  // namespace spillpoint::tests
