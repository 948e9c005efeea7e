#include "pools/catchments.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <tuple>

#include "pools/chosen.hpp"
#include "support/arena.hpp"
#include "support/threads.hpp"

namespace spillpoint::terrain {
namespace {

constexpr std::size_t index_of(std::ptrdiff_t row, std::ptrdiff_t column) {
  return (rain_halo + row) * Neighbourhood::stride + rain_halo + column;
}

/// Up to four sets of ways, and then zeros.
using WayGroups = std::array<std::uint8_t, 4>;

/// Earlier neighbours that touch each other have been joined before, so one pass serves each group.
constexpr WayGroups group_ways(unsigned earlier, bool diagonals) {
  const auto touch = [&](int one, int other) {
    const int down = way_rows[one] - way_rows[other];
    const int right = way_columns[one] - way_columns[other];
    return down * down + right * right <= (diagonals ? 2 : 1);
  };
  WayGroups groups{};
  for (std::size_t count = 0; earlier != 0;) {
    unsigned group = earlier & -earlier;
    for (unsigned fresh = group; fresh != 0;) {
      const int one = std::countr_zero(fresh);
      fresh &= fresh - 1;
      for (int other = 0; other < 8; ++other) {
        if (((earlier & ~group) >> other & 1) == 0 || !touch(one, other)) continue;
        group |= 1 << other;
        fresh |= 1 << other;
      }
    }
    earlier &= ~group;
    if (!diagonals) group &= ~ways_aslant;
    if (group != 0) groups[count++] = group;
  }
  return groups;
}

const std::array<WayGroups, 256>& way_groups(bool diagonals) {
  static const auto tables = [] {
    std::array<std::array<WayGroups, 256>, 2> both{};
    for (unsigned i = 0; i < 512; ++i) both[i / 256][i % 256] = group_ways(i % 256, i >= 256);
    return both;
  }();
  return tables[diagonals];
}

/// Visits the cells around a tile in the order of their labels, by the tile's rows and columns.
template <typename Visit>
void each_ring_cell(const Window& tile, Visit visit) {
  const auto rows = static_cast<std::ptrdiff_t>(tile.rows);
  const auto columns = static_cast<std::ptrdiff_t>(tile.columns);
  for (std::ptrdiff_t row = -1; row <= rows; ++row) {
    const std::ptrdiff_t step = row < 0 || row == rows ? 1 : columns + 1;
    for (std::ptrdiff_t column = -1; column <= columns; column += step) visit(row, column);
  }
}

std::size_t first_bottom_label(const Window& tile) {
  return 1 + 2 * (tile.rows + tile.columns + 2);
}

Label label_on_rim(const TileCatchments& tile, std::size_t row, std::size_t column) {
  const auto [top, left, rows, columns] = tile.place;
  if (row == top || row + 1 == top + rows)
    return tile.rim[(row == top ? 0 : columns) + column - left];
  return tile.rim[2 * columns + (column == left ? 0 : rows) + row - top];
}

}  // namespace

Labeller::Labeller(std::size_t rows)
    : around_(rows),
      roots_((rows + 2) * (tile_columns + 2)),
      pending_(roots_.size()),
      labels_(roots_.size()) {}

/// Loads `count` cells that do not cross the seam, or that all lie beyond the terrain's edge.
void Labeller::load_piece(const Surroundings& surroundings, std::ptrdiff_t row,
                          std::ptrdiff_t column, std::size_t count, std::size_t index) {
  const Options& options = surroundings.ground.options;
  const auto width = static_cast<std::ptrdiff_t>(terrain_.columns);
  const std::size_t wrapped = (column % width + width) % width;
  double* const heights = &around_.heights[index];
  std::uint8_t* const is_open = &around_.is_open[index];
  std::uint8_t* const is_sink = &around_.is_outlet[index];
  std::fill_n(is_sink, count, 0);
  if (static_cast<std::size_t>(row) >= terrain_.rows ||
      (!options.wrap && (column < 0 || column >= width))) {
    std::fill_n(heights, count, NAN);
    std::fill_n(is_open, count, !options.only_sinks);
    return;
  }
  const bool has_every_column =
      surroundings.left == 0 && surroundings.ground.cells.columns == terrain_.columns;
  const Ground piece = surroundings.part(
      {static_cast<std::size_t>(row), has_every_column ? wrapped : column, 1, count});
  const bool has_missing = read_heights(piece, 0, heights);
  for (std::size_t i = 0; i < piece.sinks.columns(); ++i) is_sink[i] = piece.sinks(0, i) != 0;
  std::fill_n(is_open, count, 0);
  if (!has_missing || options.only_sinks) return;
  for (std::size_t i = 0; i < count; ++i) is_open[i] = std::isnan(heights[i]);
  const auto key = [](const Run& run) { return std::pair(run.row, run.end); };
  for (auto wall = std::ranges::upper_bound(
           surroundings.walls, key({static_cast<std::size_t>(row), 0, wrapped}), {}, key);
       wall != surroundings.walls.end() && wall->row == static_cast<std::size_t>(row) &&
       wall->begin < wrapped + count;
       ++wall) {
    std::fill(is_open + (std::max(wall->begin, wrapped) - wrapped),
              is_open + std::min(wall->end - wrapped, count), 0);
  }
}

void Labeller::load(const Surroundings& surroundings) {
  const Options& options = surroundings.ground.options;
  // Beyond the terrain's edge, one line of missing cells is enough.
  const auto reach = [](std::size_t cells, bool wraps) {
    return wraps ? rain_halo : std::min(cells + 1, rain_halo);
  };
  const std::size_t above = reach(place_.top, false);
  const std::size_t before = reach(place_.left, options.wrap);
  around_.tile = {rain_halo, rain_halo, place_.rows, place_.columns};
  around_.loaded = {rain_halo - above, rain_halo - before,
                    above + place_.rows + reach(terrain_.rows - place_.top - place_.rows, false),
                    before + place_.columns +
                        reach(terrain_.columns - place_.left - place_.columns, options.wrap)};
  const auto width = static_cast<std::ptrdiff_t>(terrain_.columns);
  for (std::size_t i = 0; i < around_.loaded.rows; ++i) {
    for (std::size_t done = 0, count = 0; done < around_.loaded.columns; done += count) {
      const auto column = static_cast<std::ptrdiff_t>(place_.left - before + done);
      count = std::min<std::size_t>(around_.loaded.columns - done,
                                    width - (column % width + width) % width);
      load_piece(surroundings, static_cast<std::ptrdiff_t>(place_.top - above + i), column, count,
                 (around_.loaded.top + i) * Neighbourhood::stride + around_.loaded.left + done);
    }
  }

  around_.allowed_ways = options.has_diagonals() ? 0xFF : ways_across | ways_along;
  for (std::size_t row = 0; row < place_.rows; ++row) {
    const CellShape shape = options.units.cell(place_.top + row);
    const double across = 1 / std::max(shape.width, 1e-300);  // A row at a pole has no width.
    const double along = 1 / shape.height;
    const double aslant = 1 / std::hypot(shape.width, shape.height);
    around_.reciprocals[row] = {aslant, along, aslant, across, across, aslant, along, aslant};
  }
  around_.before.fill(ways_north | way_west);
  if (place_.left == 0) around_.before[0] = ways_north;
  if (place_.left + place_.columns == terrain_.columns)
    around_.before[place_.columns - 1] |= way_east;
}

void Labeller::label(const Surroundings& surroundings, const Window& place, Label* labels) {
  place_ = place;
  terrain_ = surroundings.terrain;
  load(surroundings);
  find_ways(surroundings.ground.options.target, around_);

  const std::size_t spots = (place.rows + 2) * (place.columns + 2);
  std::fill_n(labels_.begin(), spots, outside);
  Label next = outside + 1;
  each_ring_cell(place, [&](std::ptrdiff_t row, std::ptrdiff_t column) {
    roots_[spot(row, column)] = spot(row, column);
    labels_[spot(row, column)] = next++;
  });
  std::array<Spot, 129> moves{};
  for (std::size_t way = 0; way < 8; ++way)
    moves[1 << way] = spot(way_rows[way], way_columns[way]) - spot(0, 0);
  bottoms_.clear();
  for (std::size_t row = 0; row < place.rows; ++row) {
    const std::uint8_t* const ways = &around_.first_way[index_of(row, 0)];
    const Spot start = spot(row, 0);
    Spot* const roots = &roots_[start];
    const ChosenColumns ends(place.columns, [&, ways, roots, start](std::size_t i) {
      roots[i] = start + i + moves[ways[i]];
      return ways[i] == 0;
    });
    for (const std::size_t column : ends) {
      const std::size_t index = index_of(row, column);
      if (around_.is_outlet[index] != 0 || std::isnan(around_.heights[index])) continue;
      labels_[start + column] = next++;
      bottoms_.push_back(row * tile_columns + column);
    }
  }
  point_to_roots(roots_.data(), 0, spots, pending_.data());
  for (std::size_t row = 0; row < place.rows; ++row) {
    for (Spot at = spot(row, 0), end = at + place.columns; at < end; ++at)
      *labels++ = labels_[at] = labels_[roots_[at]];
  }
}

Cell Labeller::cell_at(std::ptrdiff_t row, std::ptrdiff_t column) const {
  std::size_t in_terrain = place_.left + column;
  if (in_terrain >= terrain_.columns) in_terrain = column < 0 ? terrain_.columns - 1 : 0;
  return (place_.top + row) * terrain_.columns + in_terrain;
}

/// Follows first ways over level ground, until one falls or leaves the tile.
Cell Labeller::foot_below(std::ptrdiff_t row, std::ptrdiff_t column) const {
  while (static_cast<std::size_t>(row) < place_.rows &&
         static_cast<std::size_t>(column) < place_.columns) {
    const std::size_t index = index_of(row, column);
    if ((around_.first_way[index] & around_.level[index]) == 0) break;
    const int way = std::countr_zero(around_.first_way[index]);
    row += way_rows[way];
    column += way_columns[way];
  }
  return cell_at(row, column);
}

/// Adds the best way into each group of a cell's earlier neighbours, best first.
void Labeller::add_passes(std::size_t row, std::size_t column, bool with_feet,
                          Catchments& found) const {
  const std::size_t index = index_of(row, column);
  const double* const height = &around_.heights[index];
  const std::uint8_t* const steps = &around_.steps[index];
  // Lower neighbours come first, by their slope, and then level ones, by their fall in steps.
  const auto gentleness = [&](int way) {
    const bool is_level = (around_.level[index] >> way & 1) != 0;
    const std::ptrdiff_t offset = Neighbourhood::offset(way);
    return std::tuple(is_level,
                      (is_level ? steps[offset] - *steps : height[offset] - *height) *
                          around_.reciprocals[row][way],
                      way);
  };
  std::array<int, 4> ways{};
  std::size_t count = 0;
  const Label own = labels_[spot(row, column)];
  const auto label_of = [&](int way) {
    return labels_[spot(row + way_rows[way], column + way_columns[way])];
  };
  for (unsigned group : way_groups(around_.allowed_ways == 0xFF)[around_.earlier[index]]) {
    if (group == 0) break;
    if ((group & around_.first_way[index]) != 0) continue;
    int best = std::countr_zero(group);
    while ((group &= group - 1) != 0) {
      if (gentleness(std::countr_zero(group)) < gentleness(best)) best = std::countr_zero(group);
    }
    if (label_of(best) == own) continue;
    std::size_t place = count++;
    for (; place > 0 && gentleness(best) < gentleness(ways[place - 1]); --place)
      ways[place] = ways[place - 1];
    ways[place] = best;
  }
  for (std::size_t rank = 0; rank < count; ++rank) {
    const int way = ways[rank];
    const Cell cell = cell_at(row, column);
    found.passes.push_back(
        {*height, std::uint64_t{*steps} << 58 | cell << 2 | rank, own, label_of(way)});
    if (!with_feet) continue;
    const bool is_level = (around_.level[index] >> way & 1) != 0;
    found.feet.push_back(
        {foot_below(row, column),
         is_level ? foot_below(row + way_rows[way], column + way_columns[way]) : cell});
  }
}

TileCatchments Labeller::describe(bool with_feet) const {
  TileCatchments tile = {place_, {}, {}};
  Catchments& found = tile.found;
  found.bottoms.reserve(bottoms_.size());
  for (const std::size_t bottom : bottoms_) {
    const std::size_t row = bottom / tile_columns;
    const std::size_t column = bottom % tile_columns;
    found.bottoms.push_back({around_.heights[index_of(row, column)], cell_at(row, column)});
  }
  const auto add_rim_cell = [&](std::size_t row, std::size_t column) {
    tile.rim.push_back(labels_[spot(row, column)]);
    if (with_feet && foot_below(row, column) != cell_at(row, column))
      found.onward.push_back({cell_at(row, column), foot_below(row, column)});
  };
  for (const std::size_t row : {std::size_t{0}, place_.rows - 1}) {
    for (std::size_t column = 0; column < place_.columns; ++column) add_rim_cell(row, column);
  }
  for (const std::size_t column : {std::size_t{0}, place_.columns - 1}) {
    for (std::size_t row = 0; row < place_.rows; ++row) add_rim_cell(row, column);
  }

  const std::array<WayGroups, 256>& groups = way_groups(around_.allowed_ways == 0xFF);
  found.passes.reserve(3 * bottoms_.size());
  for (std::size_t row = 0; row < place_.rows; ++row) {
    const std::uint8_t* const earlier = &around_.earlier[index_of(row, 0)];
    const std::uint8_t* const is_outlet = &around_.is_outlet[index_of(row, 0)];
    // An outlet needs only one group.
    const ChosenColumns saddles(
        place_.columns, [&](std::size_t i) { return groups[earlier[i]][1 - is_outlet[i]] != 0; });
    for (const std::size_t column : saddles) add_passes(row, column, with_feet, found);
  }
  drop_idle_passes(found, first_bottom_label(place_) + bottoms_.size());
  return tile;
}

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

PoolTree Seams::join(std::vector<TileCatchments> tiles, Extent terrain, const Options& options) {
  std::ranges::sort(tiles, {},
                    [](const auto& one) { return std::pair(one.place.top, one.place.left); });
  starts_ = {0};
  std::array<std::size_t, 3> counts = {1, 0, 0};
  for (const TileCatchments& tile : tiles) {
    if (tile.place.left == 0) tops_.push_back(tile.place.top);
    if (tile.place.top == 0) lefts_.push_back(tile.place.left);
    starts_.push_back(starts_.back() + first_bottom_label(tile.place) + tile.found.bottoms.size());
    counts = {counts[0] + tile.found.bottoms.size(), counts[1] + tile.found.passes.size(),
              counts[2] + tile.found.feet.size()};
  }
  if (starts_.back() > UINT32_MAX) throw std::bad_alloc();

  // At first each label points to another, or to itself if it is a bottom's. All tiles share the
  // first one's outside.
  std::vector<Node> links(starts_.back());
  std::iota(links.begin(), links.end(), 0);
  leaves_.assign(links.size(), outside);
  Node catchments = outside + 1;
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    for (std::size_t label = starts_[i] + first_bottom_label(tiles[i].place);
         label < starts_[i + 1];)
      leaves_[label++] = catchments++;
  }
  run_jobs(worker_count(options.threads, tiles.size()), tiles.size(), [&](unsigned, std::size_t i) {
    std::size_t label = starts_[i];
    links[label++] = outside;
    each_ring_cell(tiles[i].place, [&](std::ptrdiff_t down, std::ptrdiff_t right) {
      const std::size_t row = tiles[i].place.top + down;
      std::size_t column = tiles[i].place.left + right;
      if (options.wrap) column = (column + terrain.columns) % terrain.columns;
      const bool is_beyond = row >= terrain.rows || column >= terrain.columns;
      const std::size_t next = is_beyond ? 0 : tile_at(row, column);
      links[label++] = is_beyond ? outside : starts_[next] + label_on_rim(tiles[next], row, column);
    });
  });
  {
    std::vector<Node> pending(links.size());
    point_to_roots(links.data(), 0, links.size(), pending.data());
  }
  for (std::size_t label = 0; label < links.size(); ++label) leaves_[label] = leaves_[links[label]];
  release(links);

  Catchments all;
  reserve_long(all.bottoms, counts[0], options.threads);
  reserve_long(all.passes, counts[1], options.threads);
  all.feet.reserve(counts[2]);
  all.bottoms.push_back({-HUGE_VAL, 0});
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    const Catchments found = std::move(tiles[i].found);
    const Node* const numbers = &leaves_[starts_[i]];
    for (const CatchmentPass& pass : found.passes)
      all.passes.push_back({pass.height, pass.order, numbers[pass.one], numbers[pass.other]});
    all.bottoms.insert(all.bottoms.end(), found.bottoms.begin(), found.bottoms.end());
    all.feet.insert(all.feet.end(), found.feet.begin(), found.feet.end());
    all.onward.insert(all.onward.end(), found.onward.begin(), found.onward.end());
  }
  release(tiles);
  std::vector<Node> leaf_of_catchment;
  PoolTree tree = PoolTree::build(std::move(all), leaf_of_catchment, options.threads);
  for (Node& leaf : leaves_) leaf = leaf_of_catchment[leaf];
  return tree;
}

}  // namespace spillpoint::terrain
