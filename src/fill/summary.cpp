#include "fill/summary.hpp"

#include <algorithm>
#include <numeric>

namespace spillpoint::terrain {
namespace {

// How far a vector may read past the end of a row.
constexpr std::size_t vector_slack = 32;

constexpr std::size_t most_terminals = 2 * (tile_rows + tile_columns) + 1;

// No two pits touch, and a cell adds at most three passes as a saddle and one as an outlet.
constexpr std::size_t most_basins(std::size_t rows) {
  return rows * tile_columns / 2 + 1;
}
constexpr std::size_t most_passes(std::size_t rows) {
  return rows * tile_columns * 4;
}

bool is_all_missing(const Ground& tile) {
  const auto is_missing = [&](std::size_t row) {
    prefetch_row(tile.cells, row + prefetch_distance);
    return std::memchr(tile.missing_in_row(row).data(), 0, tile.cells.columns) == nullptr;
  };
  // A coast most often shows at one end or the other.
  bool all = is_missing(0) && is_missing(tile.cells.rows - 1);
  for (std::size_t row = 1; all && row + 1 < tile.cells.rows; ++row) all = is_missing(row);
  return all;
}

}  // namespace

template <typename Key>
Summariser<Key>::Summariser(Target target, const KeyCodec& codec, Arena& arena, std::size_t rows)
    : target_(target),
      codec_(codec),
      relief_(arena, rows),
      graph_(target, arena, most_basins(rows), most_terminals, most_passes(rows)),
      seed_links_(arena.take<std::uint16_t>(rows * tile_columns).data()),
      pending_(arena.take<std::uint16_t>(rows * tile_columns).data()),
      basin_of_pit_(arena.take<Basin>(most_basins(rows)).data()),
      passes_(arena.take<typename Graph::Pass>(most_passes(rows)).data()) {}

template <typename Key>
TileSummary<Key> Summariser<Key>::find_passes(const Ground& tile, Arena& arena) {
  rows_ = tile.cells.rows;
  columns_ = tile.cells.columns;
  exits_ = ring::exits[tile.options.has_diagonals()].data();
  survey_relief(target_, codec_, tile, relief_);

  TileSummary<Key> summary;
  find_pits_of_seeds();
  number_basins(summary, arena);
  add_saddle_passes();
  add_outlet_passes(tile);
  return summary;
}

template <typename Key>
TileBasins<Key> Summariser<Key>::basins(const Ground& tile, Arena& arena) {
  const TileSummary<Key> summary = find_passes(tile, arena);
  pits_.resize(basin_count_);
  for (std::size_t pit = 0; pit < relief_.pit_count; ++pit) {
    pits_[basin_of_pit_[pit]] = {relief_.keys[relief_.seeds[pit]], relief_.seeds[pit]};
  }
  return {summary, pits_, {passes_, pass_count_}};
}

template <typename Key>
TileSummary<Key> Summariser<Key>::summarise(const Ground& tile, Arena& arena) {
  if (is_all_missing(tile)) {
    rows_ = relief_.seed_count = 0;
    spills_ = {};
    const auto rim =
        arena.take<Spill<Key, Terminal>>(std::max(tile.cells.rows, tile.cells.columns));
    std::ranges::fill(rim, Spill<Key, Terminal>{bottom_key<Key>, outside});
    const auto across = rim.first(tile.cells.columns);
    const auto down = rim.first(tile.cells.rows);
    return {outside + 1, {}, {across, across, down, down}};
  }
  TileSummary<Key> summary = find_passes(tile, arena);
  spills_ = graph_.contract({passes_, pass_count_}, basin_count_, summary.terminals);
  summary.tree = graph_.tree_of_fixed(summary.terminals, arena);
  return summary;
}

template <typename Key>
void Summariser<Key>::find_pits_of_seeds() {
  std::iota(seed_links_, seed_links_ + relief_.pit_count, std::uint16_t{0});
  for (std::size_t turn = relief_.pit_count; turn < relief_.seed_count; ++turn) {
    const int cell = relief_.seeds[turn];
    seed_links_[turn] = relief_.labels[cell + exits_[relief_.lower[cell]].receiver];
  }
  point_to_roots(seed_links_, relief_.pit_count, relief_.seed_count, pending_);
}

/// Numbers the outside first, then the other terminals, then the inner basins.
template <typename Key>
void Summariser<Key>::number_basins(TileSummary<Key>& summary, Arena& arena) {
  constexpr Basin unnumbered = UINT16_MAX;
  for (std::size_t pit = 0; pit < relief_.pit_count; ++pit) {
    const bool is_missing =
        relief_.bottom_is_missing && relief_.keys[relief_.seeds[pit]] == bottom_key<Key>;
    basin_of_pit_[pit] = is_missing ? outside : unnumbered;
  }
  unsigned next = outside + 1;
  const auto number = [&](std::size_t pit) {
    const Basin basin = std::min<unsigned>(basin_of_pit_[pit], next);
    next += basin == next;
    return basin_of_pit_[pit] = basin;
  };
  const auto walk_rim = [&](std::size_t cell, std::size_t step, std::size_t length) {
    const auto rim = arena.take<Spill<Key, Terminal>>(length);
    for (std::size_t i = 0; i < length; ++i, cell += step) {
      rim[i] = {relief_.keys[cell], number(seed_links_[relief_.labels[cell]])};
    }
    return rim;
  };
  summary.rims[side::top] = walk_rim(0, 1, columns_);
  summary.rims[side::bottom] = walk_rim((rows_ - 1) * tile_columns, 1, columns_);
  summary.rims[side::left] = walk_rim(0, tile_columns, rows_);
  summary.rims[side::right] = walk_rim(columns_ - 1, tile_columns, rows_);
  summary.terminals = next;

  for (std::size_t pit = 0; pit < relief_.pit_count; ++pit) {
    const unsigned is_new = basin_of_pit_[pit] == unnumbered;
    basin_of_pit_[pit] += (next - unnumbered) * is_new;
    next += is_new;
  }
  basin_count_ = next;
  std::copy_n(basin_of_pit_, relief_.pit_count, seed_links_);
  for (std::size_t seed = relief_.pit_count; seed < relief_.seed_count; ++seed) {
    seed_links_[seed] = basin_of_pit_[seed_links_[seed]];
  }
}

/// Rising water first joins two basins at a saddle, so no other cell need be looked at. Each sweep
/// gives the saddles one pass, and keeps those with a further group for the next.
template <typename Key>
void Summariser<Key>::add_saddle_passes() {
  const Key* const keys = relief_.keys;
  const ring::Bits* const lower = relief_.lower;
  const std::uint16_t* const labels = relief_.labels;
  const Basin* const basins = seed_links_;
  Position* const saddles = relief_.saddles;
  auto* end = passes_;
  for (std::size_t group = 0, left = relief_.saddle_count; left > 0; ++group) {
    for (const std::ptrdiff_t cell : std::span(saddles, left)) {
      const int step = exits_[lower[cell]].others[group];
      *end++ = {keys[cell], basins[labels[cell]], basins[labels[cell + step]]};
    }
    left = keep_if(saddles, left,
                   [&](Position cell) { return exits_[lower[cell]].others[group + 1] != 0; });
  }
  pass_count_ = end - passes_;
}

/// An outlet is a pass to the outside at its own height. Missing cells need none, since their key
/// says it, unless real ground shares that key.
template <typename Key>
void Summariser<Key>::add_outlet_passes(const Ground& tile) {
  const bool with_missing =
      !relief_.bottom_is_missing && !(tile.options.nodata.empty() && tile.missing.empty());
  if (!with_missing && tile.sinks.empty()) return;
  for (std::size_t row = 0; row < rows_; ++row) {
    auto outlets = with_missing ? tile.missing_in_row(row) : decltype(tile.missing_in_row(row)){};
    for (std::size_t i = 0; i < tile.sinks.columns(); ++i) outlets[i] |= tile.sinks(row, i) != 0;
    each_flag(outlets, [&](std::size_t column) {
      const std::size_t cell = row * tile_columns + column;
      passes_[pass_count_++] = {relief_.keys[cell], seed_links_[relief_.labels[cell]], outside};
    });
  }
}

template <typename Key>
TileRoutes<Key> Summariser<Key>::routes(Arena& arena) const {
  const std::size_t pairs = (rows_ + 1) / 2;
  const std::span<std::uint8_t> courses = arena.take<std::uint8_t>(pairs * columns_ + vector_slack);
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    std::copy_n(relief_.courses + pair * tile_columns, columns_, &courses[pair * columns_]);
  }
  std::fill(courses.end() - vector_slack, courses.end(), 0);
  return {{{courses.data(), pairs, columns_},
           arena.copy(relief_.seeds, relief_.seed_count),
           arena.copy(seed_links_, relief_.seed_count)},
          arena.copy(spills_.data(), spills_.size())};
}

template class Summariser<std::int32_t>;
template class Summariser<std::int64_t>;

}  // namespace spillpoint::terrain
