#include "pools/survey.hpp"

#include <mutex>
#include <optional>

#include "support/threads.hpp"

namespace spillpoint::terrain {

LabelledBlock::LabelledBlock(const Surroundings& surroundings, const Window& place,
                             std::vector<TileCatchments>* described, bool with_feet)
    : ground_(surroundings.part(place)), place_(place), labels_(arena_.take<Label>(place.cells())) {
  const Tiling tiles = ground_.tiles();
  if (described != nullptr) described->resize(tiles.size());
  struct alignas(128) Worker {
    std::optional<Labeller> labeller;
  };
  std::vector<Worker> workers(worker_count(ground_.options.threads, tiles.size()));
  run_jobs(workers.size(), tiles.size(), [&](unsigned worker, std::size_t index) {
    std::optional<Labeller>& labeller = workers[worker].labeller;
    if (!labeller) labeller.emplace(tiles[0].rows);
    labeller->label(surroundings, in_terrain(tiles[index]), &labels_[first_label(tiles[index])]);
    if (described != nullptr) (*described)[index] = labeller->describe(with_feet);
  });
}

void LabelledBlock::each_tile(const Seams& seams,
                              const std::function<void(const LabelledTile&)>& visit,
                              GridView<const double> runoff) const {
  const Tiling tiles = ground_.tiles();
  run_jobs(worker_count(ground_.options.threads, tiles.size()), tiles.size(),
           [&](unsigned, std::size_t index) {
             LabelledTile labelled = tile(seams, tiles[index]);
             if (!runoff.empty()) labelled.ground.runoff = crop(runoff, tiles[index]);
             visit(labelled);
           });
}

void LabelledBlock::raise(const Seams& seams, std::span<const double> surfaces, Cells result,
                          Changes* raised) const {
  std::mutex mutex;
  each_tile(seams, [&](const LabelledTile& tile) {
    std::vector<double> levels(tile.leaves.size());
    std::ranges::transform(tile.leaves, levels.begin(), [&](Node leaf) { return surfaces[leaf]; });
    if (raised == nullptr)
      return raise_by_label(tile.ground, tile.labels, levels, result.part(within(tile.place)));
    Arena arena;
    const Cells filled = take_cells(arena, tile.ground.cells.type, tile.place.extent());
    raise_by_label(tile.ground, tile.labels, levels, filled);
    const Options& options = tile.ground.options;
    Changes changes;
    changes.add_tile(tile.ground.cells, filled,
                     options.units.cells(tile.place.top, tile.place.rows), options.target);
    if (!result.empty()) copy_cells(filled, result.part(within(tile.place)));
    const std::lock_guard lock(mutex);
    *raised += changes;
  });
}

void CatchmentSums::add(const Tally& tally) {
  for (const auto& [leaf, sums] : tally.summed) {
    areas[leaf] += sums.area;
    if (!runoffs.empty()) runoffs[leaf] += sums.moment;
  }
}

LongVector<double> CatchmentSums::areas_with_runoff(Gauge gauge) const {
  return make_each(1, runoffs.size(), [&](Node leaf) { return gauge.amount(runoffs[leaf]); });
}

void Survey::join(std::vector<TileCatchments> tiles, Extent terrain, const Options& options) {
  weights = Weights::of(options.units, terrain);
  tree = seams.join(std::move(tiles), terrain, options);
  index = LayerIndex(tree, options.threads);
  layers = make_copies<Sums>(options.threads, tree.size());
  catchments.areas = make_copies<std::uint64_t>(options.threads, tree.size());
}

void Survey::end_measuring(unsigned threads) {
  index = {};
  beds = measure_rooms(tree, std::move(layers), threads);
  tree.catchment = make_each(
      threads, tree.size(), [&](Node leaf) { return static_cast<double>(catchments.areas[leaf]); });
  catchments = {};
}

RealUnits real_units(const Options& options, const Weights& weights) {
  const Units& own = options.units;
  return {options.is_downward() ? -own.scale : own.scale, own.offset, weights.unit, own.z_factor};
}

std::uint64_t Survey::count_undrained(const Water& water, CellType type) const {
  std::uint64_t count = 0;
  for (Node pool = tree.size() - 1; pool != outside;) {
    const PoolTree::Nest& nest = tree.nests[pool];
    if (tree.has_layer(pool) && type.rounded(water.level[pool]) < nest.spill)
      count += beds[pool].cells;
    pool = (tree.has_layer(pool) ? nest.first : pool) - 1;
  }
  return count;
}

std::vector<std::uint32_t> Survey::ids(const LabelledBlock& block, std::span<const double> surfaces,
                                       const Listing& listing, const LayerIndex* layers) const {
  std::vector<std::uint32_t> all(block.place().cells());
  block.each_tile(seams, [&](const LabelledTile& tile) {
    const auto own = crop(GridView(all.data(), block.place().rows, block.place().columns),
                          block.within(tile.place));
    if (layers != nullptr) {
      return layers->find(tree, tile, [&](std::size_t row, auto cells) {
        for (const LayerIndex::Found& cell : cells) own(row, cell.column) = listing.ids[cell.pool];
      });
    }
    std::array<double, tile_columns> heights;
    for (std::size_t row = 0; row < own.rows(); ++row) {
      const Label* const labels = tile.read_row(row, heights.data());
      for (std::size_t i = 0; i < own.columns(); ++i) {
        const Node leaf = tile.leaves[labels[i]];
        own(row, i) = heights[i] < surfaces[leaf] ? listing.ids[leaf] : 0;
      }
    }
  });
  return all;
}

TerrainPools::TerrainPools(const Ground& ground, const Runs& walls, bool with_records)
    : ground_{ground.cells, ground.missing, ground.sinks, ground.options},
      block_({ground_, 0, 0, ground.cells.extent(), walls},
             {0, 0, ground.cells.rows, ground.cells.columns}, &tiles_, with_records) {
  survey_.join(std::move(tiles_), ground.cells.extent(), ground.options);
  std::mutex mutex;
  block_.each_tile(survey_.seams, [&](const LabelledTile& tile) {
    const Tally layers = tally_layers(tile, survey_.tree, survey_.index);
    const Tally catchments = tally_catchments(tile, survey_.weights, Gauge(1));
    const std::lock_guard lock(mutex);
    layers.add_to(survey_.layers, survey_.weights);
    survey_.catchments.add(catchments);
  });
  survey_.end_measuring(ground.options.threads);
}

Water TerrainPools::rain(double depth, GridView<const double> runoff) const {
  const unsigned threads = ground_.options.threads;
  depth = in_steps(depth, ground_.options.units.scale);
  std::mutex mutex;
  LongVector<double> areas;
  if (!runoff.empty()) {
    const Gauge gauge(largest_runoff(runoff, block_.place()));
    CatchmentSums sums = {make_copies<std::uint64_t>(threads, tree().size()),
                          std::vector<ExactSum>(tree().size())};
    const auto add_tile = [&](const LabelledTile& tile) {
      const Tally tally = tally_catchments(tile, survey_.weights, gauge);
      const std::lock_guard lock(mutex);
      sums.add(tally);
    };
    block_.each_tile(survey_.seams, add_tile, runoff);
    areas = sums.areas_with_runoff(gauge);
  }
  Water water = Water::after(tree(), depth, std::move(areas), threads);
  LevelSearch search(tree(), survey_.beds, water, block_.place().cells() / 10 + tree().size() + 64,
                     threads);
  while (!search.is_done()) {
    block_.each_tile(survey_.seams, [&](const LabelledTile& tile) {
      const Tally tally = search.tally(tree(), tile);
      const std::lock_guard lock(mutex);
      search.add(tally, survey_.weights);
    });
    search.end_round(tree(), survey_.beds, survey_.weights, water, threads);
  }
  return water;
}

void TerrainPools::raise(const Water& water, Cells result, Changes* raised) const {
  block_.raise(survey_.seams, water.surfaces(tree()), result, raised);
}

std::vector<std::uint32_t> TerrainPools::ids(const Water& water, const Listing& listing,
                                             bool is_nested) const {
  const LayerIndex layers = is_nested ? LayerIndex(tree(), ground_.options.threads) : LayerIndex();
  return survey_.ids(block_, water.surfaces(tree()), listing, is_nested ? &layers : nullptr);
}

}  // namespace spillpoint::terrain
