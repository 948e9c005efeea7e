#include "pools/seams.hpp"

#include <algorithm>
#include <cmath>

#include "support/union_find.hpp"

namespace spillpoint::terrain {
namespace {

/// The label of a cell of a tile's ring, by the tile's row and column.
Node label_in_ring(const Window& tile, std::ptrdiff_t row, std::ptrdiff_t column) {
  if (row < 0) return column + 2;
  const bool is_below = static_cast<std::size_t>(row) == tile.rows;
  return tile.columns + 3 + 2 * row + (is_below ? column + 1 : column >= 0);
}

Node label_on_rim(const TileCatchments& tile, std::size_t row, std::size_t column) {
  const auto [top, left, rows, columns] = tile.place;
  if (row == top || row + 1 == top + rows)
    return tile.rim[(row == top ? 0 : columns) + column - left];
  return tile.rim[2 * columns + (column == left ? 0 : rows) + row - top];
}

}  // namespace

std::size_t Seams::tile_at(std::size_t row, std::size_t column) const {
  const auto line = [](const std::vector<std::size_t>& starts, std::size_t at) {
    return std::ranges::upper_bound(starts, at) - starts.begin() - 1;
  };
  return line(tops_, row) * lefts_.size() + line(lefts_, column);
}

std::span<const Node> Seams::leaves_of(const Window& place) const {
  const std::size_t tile = tile_at(place.top, place.left);
  return std::span(leaves_).subspan(starts_[tile], starts_[tile + 1] - starts_[tile]);
}

/// Leads each label to its catchment. The bottoms are numbered tile after tile.
void Seams::number_catchments(std::span<const TileCatchments> tiles, Node first_bottom,
                              const Window& area, Extent terrain, const Options& options) {
  std::vector<Node> first_bottoms = {first_bottom};
  for (const TileCatchments& tile : tiles)
    first_bottoms.push_back(first_bottoms.back() + tile.found.bottoms.size());
  // At first each label points to another, or to itself if it is a bottom's or lies in the area's
  // own ring. All tiles share the first one's outside.
  LongVector<Node> links(starts_.back());
  leaves_.resize(links.size());
  run_jobs(worker_count(options.threads, tiles.size()), tiles.size(), [&](unsigned, std::size_t i) {
    std::size_t label = starts_[i];
    leaves_[label] = links[label] = outside;
    each_ring_cell(tiles[i].place, [&](std::ptrdiff_t down, std::ptrdiff_t right) {
      const std::size_t row = tiles[i].place.top + down;
      const std::size_t unwrapped = tiles[i].place.left + right;
      const std::size_t column =
          options.wrap ? (unwrapped + terrain.columns) % terrain.columns : unwrapped;
      ++label;
      if (row >= terrain.rows || column >= terrain.columns) {
        links[label] = outside;
      } else if (row - area.top >= area.rows || column - area.left >= area.columns) {
        links[label] = label;
        leaves_[label] = label_in_ring(area, row - area.top, unwrapped - area.left);
      } else {
        const std::size_t next = tile_at(row, column);
        links[label] = starts_[next] + label_on_rim(tiles[next], row, column);
      }
    });
    for (Node number = first_bottoms[i]; ++label < starts_[i + 1]; ++number) {
      links[label] = label;
      leaves_[label] = number;
    }
  });
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    for (Node label = starts_[i]; label < starts_[i] + first_bottom_label(tiles[i].place); ++label)
      leaves_[label] = leaves_[find_root(links, label)];
  }
}

/// Puts the tiles' lists together, with the passes between catchments and not between labels.
Catchments Seams::gather(std::vector<TileCatchments> tiles, Node first_bottom,
                         unsigned threads) const {
  struct Start {
    std::size_t bottom;
    std::size_t pass;
    std::size_t feet;
  };
  std::vector<Start> starts = {{first_bottom, 0, 0}};
  Catchments all;
  for (const auto& [place, rim, found] : tiles) {
    const auto [bottom, pass, feet] = starts.back();
    starts.push_back(
        {bottom + found.bottoms.size(), pass + found.passes.size(), feet + found.feet.size()});
    all.onward.insert(all.onward.end(), found.onward.begin(), found.onward.end());
  }
  all.bottoms.resize(starts.back().bottom);
  all.passes.resize(starts.back().pass);
  all.feet.resize(starts.back().feet);
  // A cell of the area's ring has its bottom elsewhere.
  std::fill_n(all.bottoms.begin(), first_bottom, Bottom{HUGE_VAL, SIZE_MAX});
  all.bottoms[outside] = {-HUGE_VAL, 0};
  run_jobs(worker_count(threads, tiles.size()), tiles.size(), [&](unsigned, std::size_t i) {
    const Catchments found = std::move(tiles[i].found);
    const Node* const numbers = &leaves_[starts_[i]];
    for (std::size_t next = starts[i].pass; const CatchmentPass& pass : found.passes)
      all.passes[next++] = {pass.height, pass.order, numbers[pass.one], numbers[pass.other]};
    std::ranges::copy(found.bottoms, all.bottoms.data() + starts[i].bottom);
    std::ranges::copy(found.feet, all.feet.data() + starts[i].feet);
  });
  return all;
}

Catchments Seams::connect(std::vector<TileCatchments> tiles, const Window& area, Extent terrain,
                          const Options& options, std::vector<Node>* rim) {
  std::ranges::sort(tiles, {},
                    [](const auto& one) { return std::pair(one.place.top, one.place.left); });
  starts_ = {0};
  for (const TileCatchments& tile : tiles) {
    if (tile.place.left == area.left) tops_.push_back(tile.place.top);
    if (tile.place.top == area.top) lefts_.push_back(tile.place.left);
    starts_.push_back(starts_.back() + first_bottom_label(tile.place) + tile.found.bottoms.size());
  }
  if (starts_.back() > UINT32_MAX) throw std::bad_alloc();
  const bool is_whole = area.cells() == terrain.cells();
  const Node first_bottom = is_whole ? outside + 1 : first_bottom_label(area);
  number_catchments(tiles, first_bottom, area, terrain, options);
  if (!is_whole) {
    each_listed_rim_cell(area, [&](std::size_t row, std::size_t column) {
      const std::size_t tile = tile_at(row += area.top, column += area.left);
      rim->push_back(leaves_[starts_[tile] + label_on_rim(tiles[tile], row, column)]);
    });
  }
  return gather(std::move(tiles), first_bottom, options.threads);
}

PoolTree Seams::join(std::vector<TileCatchments> tiles, Extent terrain, const Options& options) {
  Catchments all =
      connect(std::move(tiles), {0, 0, terrain.rows, terrain.columns}, terrain, options);
  return PoolTree::build(std::move(all), leaves_, options.threads);
}

}  // namespace spillpoint::terrain
