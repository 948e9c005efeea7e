// The two answers that need each layer's cells in order of height: a terrain's stage-storage
// curves, and the rain at which each cell gets wet. They take O(n log n) time, and 16 bytes for
// each cell under the full fill.
#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>
#include <numeric>

#include "ground/surface.hpp"
#include "pools/survey.hpp"

namespace spillpoint::terrain {

struct TerrainPools::SortedLayers {
  [[nodiscard]] std::span<CellHeight<double>> of(Node first, Node last) {
    return std::span(cells).subspan(starts[first], starts[last + 1] - starts[first]);
  }

  std::vector<std::size_t> starts;
  std::vector<CellHeight<double>> cells;
};

TerrainPools::SortedLayers TerrainPools::sort_layers() const {
  SortedLayers layers = {{0}, {}};
  for (Node pool = 0; pool < tree().size(); ++pool) {
    layers.starts.push_back(layers.starts.back() + survey_.beds[pool].cells -
                            under_children(tree(), survey_.beds, pool).cells);
  }
  layers.cells.resize(layers.starts.back());
  std::vector<std::size_t> next = layers.starts;
  const LayerIndex index(tree(), ground_.options.threads);
  std::mutex mutex;
  block_.each_tile(survey_.seams, [&](const LabelledTile& tile) {
    index.find(tree(), tile, [&](std::size_t row, std::span<const LayerIndex::Found> cells) {
      const Cell start = (tile.place.top + row) * ground_.cells.columns + tile.place.left;
      const std::lock_guard lock(mutex);
      for (const auto [height, pool, column] : cells)
        layers.cells[next[pool]++] = {height, start + column};
    });
  });
  const Tiling batches({1, tree().size()}, {1, 1024});
  run_jobs(worker_count(ground_.options.threads, batches.size()), batches.size(),
           [&](unsigned, std::size_t i) {
             for (Node pool = batches[i].left; pool < batches[i].left + batches[i].columns; ++pool)
               std::ranges::sort(layers.of(pool, pool), std::less());
           });
  return layers;
}

AddWidenings TerrainPools::widenings(bool is_nested) const {
  return [this, is_nested, layers = std::make_shared<SortedLayers>(sort_layers())](
             Node first, Node last, std::vector<Widening>& all) {
    if (is_nested) {
      const double area = under_children(tree(), survey_.beds, last).area;
      all.push_back({tree().nests[last].floor, area, 0});
    }
    for (const auto [height, cell] : layers->of(first, last))
      all.push_back(
          {height, static_cast<double>(survey_.weights[cell / ground_.cells.columns]), 0});
  };
}

/// A layer's inflows only grow, so as its cells rise, each is reached by the same inflow or a later
/// one.
std::vector<double> TerrainPools::wet_at() const {
  std::vector<Inflow> inflows;
  find_filling_rains(tree(), &inflows);
  std::ranges::stable_sort(inflows, {}, &Inflow::pool);
  SortedLayers layers = sort_layers();
  std::vector<double> rains(block_.place().cells(), NAN);
  const double unit = units().depth();
  for (auto inflow = inflows.begin(); inflow != inflows.end();) {
    const Node pool = inflow->pool;
    const auto end =
        std::find_if(inflow, inflows.end(), [&](const Inflow& one) { return one.pool != pool; });
    std::uint64_t area = under_children(tree(), survey_.beds, pool).area;
    FineSum volume;
    double level = tree().nests[pool].floor;
    for (const auto [height, cell] : layers.of(pool, pool)) {
      if (height > level)
        volume += static_cast<double>(area) * (height - std::exchange(level, height));
      const auto rain = [&](const Inflow& one) {
        return (static_cast<double>(volume) + one.taken) / one.area;
      };
      while (inflow + 1 != end && rain(inflow[1]) <= rain(*inflow)) ++inflow;
      rains[cell] = rain(*inflow) * unit;
      area += survey_.weights[cell / ground_.cells.columns];
    }
    inflow = end;
  }
  return rains;
}

}  // namespace spillpoint::terrain
