// A test's ground as the library's inner layers take it.
#pragma once

#include "carve/carve.hpp"
#include "ground.hpp"
#include "terrain/rounds.hpp"

namespace spillpoint::tests {

template <typename T>
terrain::Options inner_options(const Ground<T>& ground, unsigned threads = 1) {
  const TerrainOptions<T>& rules = ground.rules;
  terrain::Options options;
  options.nodata.assign(rules.nodata.begin(), rules.nodata.end());
  options.depths = rules.depths;
  options.connectivity = rules.connectivity;
  options.only_sinks = rules.only_sinks;
  options.holes = rules.holes;
  options.max_depth = rules.max_depth;
  options.max_cells = rules.max_cells;
  options.fill_pits = rules.fill_pits;
  options.wrap = rules.wrap;
  options.strict = rules.strict;
  options.min_slope = rules.min_slope;
  if (const std::vector<CellSize>& sizes = rules.cell_sizes; !sizes.empty()) {
    options.units.cell = [sizes](std::size_t row) {
      const auto [width, height] = sizes[row % sizes.size()];
      return terrain::CellShape{width, height, width * height};
    };
  }
  options.threads = threads;
  options.small_carve_cells = 0;  // The public calls test what small terrains get.
  return options;
}

/// Keeps references to both arguments.
template <typename T>
terrain::Ground inner_ground(const Ground<T>& ground, const terrain::Options& options) {
  const TerrainOptions<T> masks = ground.options();
  return {ground.view(), masks.missing, masks.sinks, options};
}

/// Takes a terrain through a verb's rounds, and finishes it in `result`. A verb without a hub finds
/// its ground there in the last reading. Returns the account, with the ids of all cells if they are
/// wanted, and how often blocks were summarised.
inline std::pair<terrain::Account, std::size_t> run_in_blocks(const terrain::Verb& verb,
                                                              const terrain::Ground& ground,
                                                              Extent size, terrain::Cells result,
                                                              double hub_bytes = HUGE_VAL) {
  const Extent whole = ground.cells.extent();
  const terrain::Partition blocks(whole, size);
  Shelf shelf = Shelf::in_memory(true);
  terrain::Rounds rounds(verb, blocks, ground.cells.type, hub_bytes, shelf);
  Arena arena;
  const std::size_t halo = verb.schedule().halo;
  const std::size_t margin = ground.options.wrap && blocks.across() > 1 ? halo : 0;
  const auto wrapped = [&](terrain::ConstCells cells) -> terrain::ConstCells {
    if (cells.empty() || margin == 0) return cells;
    const auto wide = take_cells(arena, cells.type, {whole.rows, whole.columns + 2 * margin});
    for (std::size_t i = 0; i < wide.columns; ++i) {
      const std::size_t column = (i + margin * (whole.columns - 1)) % whole.columns;
      copy_cells(cells.part({0, column, whole.rows, 1}), wide.part({0, i, whole.rows, 1}));
    }
    return wide;
  };
  const terrain::Ground first = {wrapped(ground.cells),
                                 wrapped(ground.missing).as<const std::uint8_t>(),
                                 wrapped(ground.sinks).as<const std::uint8_t>(), ground.options,
                                 wrapped(ground.runoff).as<const double>()};
  const auto block = [&](const terrain::Ground& all, std::size_t i) {
    const Window place = blocks[i];
    const Window own = {place.top, place.left + margin, place.rows, place.columns};
    const Window wide = widened(own, halo, all.cells.rows, all.cells.columns);
    return terrain::Block{
        all.part(own),  sides_of(place, whole),
        place.top,      place.left,
        all.part(wide), {own.top - wide.top, own.left - wide.left, own.rows, own.columns},
        rounds.tell(i)};
  };
  std::size_t visits = 0;
  for (; rounds.needs_another(); rounds.end_round()) {
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (!rounds.is_due(i)) continue;
      rounds.add_summary(i, verb.summarise(block(first, i)));
      ++visits;
    }
  }
  terrain::Account account;
  const terrain::Ground last = {result, ground.missing, ground.sinks, ground.options};
  std::vector<std::uint32_t> ids(ground.options.query.wants_ids ? whole.cells() : 0);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    terrain::Account own =
        verb.finish(block(verb.schedule().has_hub ? first : last, i), result.part(blocks[i]));
    if (!ids.empty()) {
      terrain::copy_cells(GridView(own.records.ids.data(), blocks[i].rows, blocks[i].columns),
                          crop(GridView(ids.data(), whole.rows, whole.columns), blocks[i]));
    }
    blocks.size() == 1 ? account = std::move(own) : account += own;
  }
  rounds.complete(account);
  std::vector<Pool> pools;
  account.records.each_pool(0, account.records.pool_count(),
                            [&](std::size_t, const Pool& pool) { pools.push_back(pool); });
  account.records.pools = std::move(pools);
  account.records.shelved_pools.reset();
  account.records.ids = std::move(ids);
  return {account, visits};
}

}  // namespace spillpoint::tests
