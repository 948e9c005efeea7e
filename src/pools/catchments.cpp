#include "pools/catchments.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "pools/chosen.hpp"

namespace spillpoint::terrain {
namespace {

constexpr std::size_t index_of(std::ptrdiff_t row, std::ptrdiff_t column) {
  return (rain_halo + row) * Neighbourhood::stride + rain_halo + column;
}

/// Marks a pass that steps straight down, so there is no level ground to follow on its far side.
constexpr std::size_t no_level_way = SIZE_MAX;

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

void Labeller::load(const Surroundings& surroundings, std::size_t halo) {
  const Options& options = surroundings.ground.options;
  // Beyond the terrain's edge, one line of missing cells is enough.
  const auto reach = [halo](std::size_t cells, bool wraps) {
    return wraps ? halo : std::min(cells + 1, halo);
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

bool Labeller::has_flat_on_ring() const {
  bool has_flat = false;
  each_ring_cell(place_, [&](std::ptrdiff_t row, std::ptrdiff_t column) {
    const std::size_t index = index_of(row, column);
    // Beyond the terrain's edge the cells are missing, and were not compared.
    has_flat |= (around_.steps[index] != 0) & (around_.level[index] != 0) &
                !std::isnan(around_.heights[index]);
  });
  return has_flat;
}

void Labeller::label(const Surroundings& surroundings, const Window& place, Label* labels) {
  place_ = place;
  terrain_ = surroundings.terrain;
  // A halo of two cells is enough, unless a flat lies on the tile's ring and may drain further off.
  // If the last tile had such a flat, this one most likely has too, and gets the whole halo at
  // once.
  for (bool is_narrow = !met_flat_;; is_narrow = false) {
    load(surroundings, is_narrow ? 2 : rain_halo);
    find_ways(surroundings.ground.options.target, around_);
    met_flat_ = has_flat_on_ring();
    if (!is_narrow || !met_flat_) break;
  }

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
    for (Spot i = 0, count = place.columns; i < count; ++i) roots[i] = start + i + moves[ways[i]];
    const ChosenColumns ends(place.columns, [ways](std::size_t i) { return ways[i] == 0; });
    for (const std::size_t column : ends) {
      const std::size_t index = index_of(row, column);
      if (around_.is_outlet[index] != 0 || std::isnan(around_.heights[index])) continue;
      labels_[start + column] = next++;
      bottoms_.push_back(row * tile_columns + column);
    }
  }
  point_to_roots(roots_.data(), 0, spots, pending_.data());
  for (std::size_t row = 0; row < place.rows; ++row) {
    const Spot* const roots = &roots_[spot(row, 0)];
    for (std::size_t i = 0; i < place.columns; ++i) labels[i] = labels_[roots[i]];
    std::copy_n(labels, place.columns, &labels_[spot(row, 0)]);
    labels += place.columns;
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

/// Lower neighbours come first, by their slope, and then level ones, by their fall in steps. Equals
/// go in row order.
inline int Labeller::best_way(std::size_t row, std::size_t index, unsigned ways) const {
  const unsigned lower = ways & ~around_.level[index];
  const auto steepest = [&](const auto* own, unsigned among) {
    // A way that is not among them gets no number, which spares a branch for each.
    static constexpr std::array<double, 2> exclusion = {NAN, 0};
    std::array<double, 8> slopes;
    double least = 0;
    for (int way = 0; way < 8; ++way) {
      slopes[way] = (own[Neighbourhood::offset(way)] - *own) * around_.reciprocals[row][way] +
                    exclusion[among >> way & 1];
      least = std::min(least, slopes[way]);
    }
    unsigned best = 0;
    for (int way = 0; way < 8; ++way) best |= unsigned{slopes[way] <= least} << way;
    return std::countr_zero(best != 0 ? best : among);
  };
  return lower != 0 ? steepest(&around_.heights[index], lower)
                    : steepest(&around_.steps[index], ways);
}

/// Writes the best way into each group of a cell's earlier neighbours, best first, and returns the
/// end of those passes. The group of the first way needs none. `feet` may be null. It gets the
/// indexes at which the way down begins on each side.
inline CatchmentPass* Labeller::add_passes(std::size_t row, std::size_t column,
                                           const WayGroups& groups, CatchmentPass* passes,
                                           LongVector<Feet>* feet) const {
  const std::size_t index = index_of(row, column);
  // The groups are the bytes of a word, and at most one of them holds a way.
  const auto group_of =
      [all = std::uint64_t{std::bit_cast<std::uint32_t>(groups)}](unsigned way_bit) {
        const auto holder = static_cast<std::uint32_t>(all & way_bit * 0x01010101);
        return static_cast<std::uint8_t>(all >> (std::countr_zero(holder) & ~7));
      };
  const Label own = labels_[spot(row, column)];
  const Cell cell = cell_at(row, column);
  std::uint64_t order = std::uint64_t{around_.steps[index]} << 58 | cell << 2;
  unsigned ways =
      around_.earlier[index] & around_.allowed_ways & ~group_of(around_.first_way[index]);
  // Choosing a way takes long. No branch waits for it, so the next cells can be begun meanwhile.
  for (std::size_t i = around_.first_way[index] != 0; i < groups.size() && groups[i] != 0; ++i) {
    const int way = best_way(row, index, ways);
    ways &= ~group_of(1 << way);
    const Label across = labels_[spot(row + way_rows[way], column + way_columns[way])];
    *passes = {around_.heights[index], order++, own, across};
    passes += across != own;
    if (feet == nullptr || across == own) continue;
    const bool is_level = (around_.level[index] >> way & 1) != 0;
    feet->push_back({index, is_level ? index + Neighbourhood::offset(way) : no_level_way});
  }
  return passes;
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
  each_listed_rim_cell(place_, [&](std::size_t row, std::size_t column) {
    tile.rim.push_back(labels_[spot(row, column)]);
    if (with_feet && foot_below(row, column) != cell_at(row, column))
      found.onward.push_back({cell_at(row, column), foot_below(row, column)});
  });

  const std::array<WayGroups, 256>& groups = way_groups(around_.allowed_ways == 0xFF);
  found.passes.reserve(3 * bottoms_.size());
  for (std::size_t row = 0; row < place_.rows; ++row) {
    const std::uint8_t* const earlier = &around_.earlier[index_of(row, 0)];
    const std::uint8_t* const is_outlet = &around_.is_outlet[index_of(row, 0)];
    // An outlet needs only one group.
    const ChosenColumns saddles(
        place_.columns, [&](std::size_t i) { return groups[earlier[i]][1 - is_outlet[i]] != 0; });
    std::array<CatchmentPass, 4 * tile_columns> passes;
    CatchmentPass* end = passes.data();
    for (const std::size_t column : saddles)
      end =
          add_passes(row, column, groups[earlier[column]], end, with_feet ? &found.feet : nullptr);
    found.passes.insert(found.passes.end(), passes.data(), end);
  }
  drop_idle_passes(found, first_bottom_label(place_) + bottoms_.size());
  // On a wide flat the feet lie far off, so they are sought only for the passes that are kept.
  const auto in_tile = [](std::size_t index) {
    return std::pair<std::ptrdiff_t, std::ptrdiff_t>(index / Neighbourhood::stride - rain_halo,
                                                     index % Neighbourhood::stride - rain_halo);
  };
  for (Feet& feet : found.feet) {
    const auto [row, column] = in_tile(feet[0]);
    const auto [far_row, far_column] = in_tile(feet[1]);
    feet = {foot_below(row, column),
            feet[1] == no_level_way ? cell_at(row, column) : foot_below(far_row, far_column)};
  }
  return tile;
}

}  // namespace spillpoint::terrain
