#include "terrain/summary.hpp"

#include <algorithm>
#include <numeric>

#include "support/height_types.hpp"

namespace spillpoint::terrain {
namespace {

// No two pits touch, and a cell adds at most three passes as a saddle and one as an outlet.
constexpr std::size_t most_basins(std::size_t rows) {
  return rows * tile_columns / 2 + 1;
}
constexpr std::size_t most_passes(std::size_t rows) {
  return rows * tile_columns * 4;
}

template <typename T>
std::span<const T> copy_to(Arena& arena, std::span<const T> values) {
  const std::span<T> copy = arena.take<T>(values.size());
  std::copy(values.begin(), values.end(), copy.begin());
  return copy;
}

}  // namespace

template <typename Key>
Summariser<Key>::Summariser(Target target, Arena& arena, std::size_t rows)
    : target_(target),
      relief_(arena, rows),
      graph_(arena, most_basins(rows), most_passes(rows)),
      seed_links_(arena.take<std::uint16_t>(rows * tile_columns).data()),
      pending_(arena.take<std::uint16_t>(rows * tile_columns).data()),
      basin_of_pit_(arena.take<Basin>(most_basins(rows)).data()),
      passes_(arena.take<typename Graph::Pass>(most_passes(rows)).data()) {}

template <typename Key>
template <typename T>
TileSummary<Key> Summariser<Key>::summarise(const Tile<T>& tile) {
  rows_ = tile.ground.rows();
  columns_ = tile.ground.columns();
  survey_relief(target_, tile, relief_);

  TileSummary<Key> summary;
  find_pits_of_seeds();
  number_basins(summary);
  add_saddle_passes();
  // Missing cells mostly reach the outside through their key alone. Where real ground shares that
  // key, each needs a pass of its own.
  if (!relief_.bottom_is_missing && !(tile.nodata.empty() && tile.missing.empty())) {
    for (std::size_t row = 0; row < rows_; ++row) {
      for (std::size_t column = 0; column < columns_; ++column) {
        if (tile.is_missing(row, column)) add_outlet(row * tile_columns + column);
      }
    }
  }
  spills_ = graph_.contract({passes_, pass_count_}, basin_count_, summary.terminals);
  summary.tree = graph_.tree_of_fixed(summary.terminals);
  return summary;
}

template <typename Key>
void Summariser<Key>::find_pits_of_seeds() {
  std::iota(seed_links_, seed_links_ + relief_.pit_count, std::uint16_t{0});
  for (std::size_t turn = relief_.pit_count; turn < relief_.seed_count; ++turn) {
    const int cell = relief_.seeds[turn];
    seed_links_[turn] = relief_.labels[cell + ring::exits[relief_.lower[cell]].receiver];
  }
  point_to_roots(seed_links_, relief_.pit_count, relief_.seed_count, pending_);
}

/// Numbers the outside first, then the other terminals, then the inner basins.
template <typename Key>
void Summariser<Key>::number_basins(TileSummary<Key>& summary) {
  constexpr Basin unnumbered = UINT16_MAX;
  for (std::size_t pit = 0; pit < relief_.pit_count; ++pit) {
    const bool is_missing =
        relief_.bottom_is_missing && relief_.keys[relief_.seeds[pit]] == bottom_key<Key>;
    basin_of_pit_[pit] = is_missing ? outside : unnumbered;
  }
  Basin next = outside + 1;
  const auto number = [&](std::size_t pit) {
    const Basin basin = std::min(basin_of_pit_[pit], next);
    next += basin == next;
    return basin_of_pit_[pit] = basin;
  };
  const auto walk_rim = [&](std::size_t cell, std::size_t step, std::size_t length) {
    typename TileSummary<Key>::Rim rim(length);
    for (std::size_t i = 0; i < length; ++i, cell += step) {
      rim[i] = {relief_.keys[cell], number(seed_links_[relief_.labels[cell]])};
    }
    return rim;
  };
  summary.top = walk_rim(0, 1, columns_);
  summary.bottom = walk_rim((rows_ - 1) * tile_columns, 1, columns_);
  summary.left = walk_rim(0, tile_columns, rows_);
  summary.right = walk_rim(columns_ - 1, tile_columns, rows_);
  summary.terminals = next;

  for (std::size_t pit = 0; pit < relief_.pit_count; ++pit) number(pit);
  basin_count_ = next;
  for (std::size_t seed = 0; seed < relief_.seed_count; ++seed) {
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
    const std::size_t count = std::exchange(left, 0);
    for (std::size_t i = 0; i < count; ++i) {
      const std::ptrdiff_t cell = saddles[i];
      const auto& others = ring::exits[lower[cell]].others;
      const Basin own = basins[labels[cell]];
      const Basin other = basins[labels[cell + others[group]]];
      *end = Graph::Codec::pack(keys[cell], own, other);
      end += own != other;
      saddles[left] = cell;
      left += others[group + 1] != 0;
    }
  }
  pass_count_ = end - passes_;
}

template <typename Key>
void Summariser<Key>::add_outlet(Position cell) {
  const Basin basin = seed_links_[relief_.labels[cell]];
  if (basin == outside) return;
  passes_[pass_count_++] = Graph::Codec::pack(relief_.keys[cell], basin, outside);
}

template <typename Key>
TileRoutes<Key> Summariser<Key>::routes(Arena& arena) const {
  const GridView<std::uint16_t> labels(arena.take<std::uint16_t>(rows_ * columns_).data(), rows_,
                                       columns_);
  for (std::size_t row = 0; row < rows_; ++row) {
    std::copy_n(relief_.labels + row * tile_columns, columns_, labels.row(row).begin());
  }
  return {labels, copy_to<Basin>(arena, {seed_links_, relief_.seed_count}), copy_to(arena, spills_)};
}

template class Summariser<std::int32_t>;
template class Summariser<std::int64_t>;
#define INSTANTIATE(T) \
  template TileSummary<KeyOf<T>> Summariser<KeyOf<T>>::summarise(const Tile<T>&);
SPILLPOINT_EACH_TERRAIN_HEIGHT(INSTANTIATE)

}  // namespace spillpoint::terrain
