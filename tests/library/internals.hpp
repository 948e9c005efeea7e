// A test's ground as the library's inner layers take it.
#pragma once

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
  return options;
}

/// Keeps references to both arguments.
template <typename T>
terrain::Ground inner_ground(const Ground<T>& ground, const terrain::Options& options) {
  const TerrainOptions<T> masks = ground.options();
  return {ground.view(), masks.missing, masks.sinks, options};
}

/// Takes a terrain through a verb's rounds, and finishes it in `result`. A verb without a halo
/// finds its ground there in the last reading. Returns the account and the number of rounds of
/// joins.
inline std::pair<terrain::Account, std::size_t> run_in_blocks(const terrain::Verb& verb,
                                                              const terrain::Ground& ground,
                                                              Extent size, terrain::Cells result,
                                                              double hub_bytes = HUGE_VAL) {
  const Extent whole = ground.cells.extent();
  const Tiling blocks(whole, size);
  const auto hub = verb.make_hub(whole, ground.cells.type, hub_bytes);
  std::string shelf;
  terrain::Rounds rounds(verb, {blocks.down(), blocks.across()},
                         {[&](std::uint64_t, std::span<const char> bytes) {
                            shelf.append(bytes.data(), bytes.size());
                          },
                          [&](std::uint64_t offset, std::span<char> bytes) {
                            shelf.copy(bytes.data(), bytes.size(), offset);
                          }},
                         hub.get());
  std::vector<Packet> answers;
  const auto block = [&](const terrain::Ground& all, std::size_t i) {
    answers = rounds.answers(i);
    return terrain::Block{all.part(blocks[i]), sides_of(blocks[i], whole),
                          blocks[i].top,       answers,
                          blocks[i].left,      all,
                          blocks[i],           hub.get()};
  };
  for (; rounds.needs_another(); rounds.end_round()) {
    for (std::size_t i = 0; i < blocks.size(); ++i)
      rounds.add_summary(verb.summarise(block(ground, i)));
  }
  terrain::Account account;
  const terrain::Ground last = {result, ground.missing, ground.sinks, ground.options};
  for (std::size_t i = 0; i < blocks.size(); ++i)
    account += verb.finish(block(hub ? ground : last, i), result.part(blocks[i]));
  if (hub && blocks.size() > 1) hub->complete(account);
  return {account, answers.size()};
}

}  // namespace spillpoint::tests
