#include "carve/channels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "ground/shapes.hpp"
#include "profile/network.hpp"
#include "support/radix_sort.hpp"

namespace spillpoint::terrain {
namespace {

using profile::Link;
using profile::nowhere;

/// A surface's directions, clockwise from north.
constexpr std::array<int, 8> clockwise = {3, 7, 0, 4, 2, 6, 1, 5};

/// Whether all of a cell's links leave on one side of it.
bool is_tip(std::uint8_t links) {
  return std::popcount(links) <= 3 &&
         std::popcount(static_cast<std::uint8_t>(links & ~std::rotl(links, 1))) <= 1;
}

/// Finds a cell's neighbours in a list of cells that is in order.
class Neighbours {
 public:
  Neighbours(std::span<const Cell> cells, std::size_t columns)
      : cells_(cells), columns_(columns), near_(cells.size()) {
    if (cells.size() >= nowhere) throw std::bad_alloc();
    for (Link i = 0, above = 0, below = 0; i < cells.size(); ++i) {
      while (cells[above] + columns + 1 < cells[i]) ++above;
      while (below < cells.size() && cells[below] + 1 < cells[i] + columns) ++below;
      near_[i] = {above, below};
    }
  }

  /// Returns `nowhere` if it is not in the list. The step must not leave the terrain's sides.
  [[nodiscard]] Link toward(Link from, int bit) const {
    const int down = rows_down[clockwise[bit]];
    const Cell wanted = cells_[from] + down * columns_ + columns_right[clockwise[bit]];
    const std::size_t first = down == 0 ? from - (from > 0) : near_[from][down > 0];
    for (std::size_t i = first; i < std::min(first + 3, cells_.size()); ++i) {
      if (cells_[i] == wanted) return i;
    }
    return nowhere;
  }

 private:
  std::span<const Cell> cells_;
  std::size_t columns_;
  /// The first cells that could be neighbours in the row above, and in the row below.
  std::vector<std::array<Link, 2>> near_;
};

/// A cell, then a bit that says whether a line ends there, and then its links.
using ChannelEntry = std::uint64_t;
constexpr ChannelEntry terminal_bit = 1 << 8;
constexpr int cell_shift = 9;

void add_chain(std::span<const Cell> chain, std::size_t columns,
               std::vector<ChannelEntry>& entries) {
  constexpr std::array<int, 9> bits = {7, 0, 1, 6, 0, 2, 5, 4, 3};  // For a step, in row order.
  entries.push_back(chain[0] << cell_shift | terminal_bit);
  for (std::size_t i = 1; i < chain.size(); ++i) {
    const int bit = bits[4 + 3 * (chain[i] / columns - chain[i - 1] / columns) +
                         chain[i] % columns - chain[i - 1] % columns];
    entries.back() |= 1U << bit;
    entries.push_back(chain[i] << cell_shift | 1U << (bit ^ 4));
  }
  entries.back() |= terminal_bit;
}

void add_marked(std::span<const Cell> marked, std::size_t columns, bool diagonals,
                std::vector<ChannelEntry>& entries) {
  const Neighbours neighbours(marked, columns);
  for (Link i = 0; i < marked.size(); ++i) {
    ChannelEntry& entry = entries.emplace_back(marked[i] << cell_shift | terminal_bit);
    for (int bit = 0; bit < 8; bit += diagonals ? 1 : 2) {
      if (marked[i] % columns + columns_right[clockwise[bit]] < columns &&
          neighbours.toward(i, bit) != nowhere)
        entry |= 1U << bit;
    }
  }
}

/// The rules of profile/section.hpp for cells of any type. A step's length is its least fall.
struct BedRules {
  using Height = Value;
  using Position = double;

  [[nodiscard]] Value lowered(Value own, Value upstream, double, double drop) const {
    if (!is_sloping) return std::min(own, upstream);
    return is_narrow ? sloping<float>(own, upstream, drop, narrow_nodata)
                     : sloping<double>(own, upstream, drop, wide_nodata);
  }

  template <typename T>
  static T sloping(T own, T upstream, double drop, std::span<const T> nodata) {
    return falls(upstream, own, drop) ? own : step_from(upstream, Toward::down, drop, nodata);
  }

  bool is_sloping;
  bool is_narrow;
  std::vector<float> narrow_nodata = {};
  std::vector<double> wide_nodata = {};
};

/// Returns the mouth of each network. `z` counts upward. A union-find
/// takes the cells in row order, which keeps it in the cache.
std::vector<Link> find_mouths(const Neighbours& neighbours, std::span<const std::uint8_t> links,
                              const std::vector<bool>& is_terminal, std::span<const Value> z,
                              const std::vector<bool>& is_missing) {
  // Each set's root is its best mouth so far. A network with no end, such as a ring, drains to its
  // lowest cell.
  std::vector<Link> roots(z.size());
  std::vector<bool> is_end(z.size());
  const auto root_of = [&](Link cell) {
    while (roots[cell] != cell) cell = roots[cell] = roots[roots[cell]];
    return cell;
  };
  const auto rank = [&](Link cell) { return std::tuple(!is_end[cell], z[cell], cell); };
  for (Link cell = 0; cell < z.size(); ++cell) {
    roots[cell] = cell;
    if (is_missing[cell]) continue;
    std::array<Link, 8> others;
    std::size_t count = 0;
    std::uint8_t valid = 0;
    for (unsigned rest = links[cell]; rest != 0; rest &= rest - 1) {
      const Link next = neighbours.toward(cell, std::countr_zero(rest));
      if (is_missing[next]) continue;
      valid |= rest & -rest;
      if (next < cell) others[count++] = next;
    }
    is_end[cell] = (is_terminal[cell] || valid != links[cell]) && is_tip(valid);
    for (const Link other : std::span(others).first(count)) {
      const auto [one, another] = std::pair(root_of(cell), root_of(other));
      rank(one) < rank(another) ? roots[another] = one : roots[one] = another;
    }
  }
  std::vector<Link> mouths;
  for (Link cell = 0; cell < z.size(); ++cell) {
    if (roots[cell] == cell && !is_missing[cell]) mouths.push_back(cell);
  }
  return mouths;
}

/// Gives each cell the one below it, and sets `bits` to the bit of its link to that.
profile::Drainage spread_from(std::span<const Link> mouths, const Neighbours& neighbours,
                              std::span<const std::uint8_t> links, std::vector<bool> is_done,
                              std::span<std::uint8_t> bits) {
  profile::Drainage drainage = {std::vector<Link>(links.size(), nowhere), {}};
  std::vector<Link>& order = drainage.order;
  order.reserve(links.size());
  for (const Link mouth : mouths) {
    std::size_t taken = order.size();
    for (is_done[order.emplace_back(mouth)] = true; taken < order.size(); ++taken) {
      const Link cell = order[taken];
      for (unsigned rest = links[cell]; rest != 0; rest &= rest - 1) {
        const Link next = neighbours.toward(cell, std::countr_zero(rest));
        if (is_done[next]) continue;
        is_done[order.emplace_back(next)] = true;
        drainage.below[next] = cell;
        bits[next] = std::countr_zero(rest) ^ 4;
      }
    }
  }
  std::ranges::reverse(order);
  return drainage;
}

}  // namespace

Channels::Channels(Extent terrain, bool diagonals, std::span<const GridLine> lines,
                   std::span<const Cell> marked)
    : terrain_(terrain) {
  std::vector<ChannelEntry> entries;
  for (const GridLine& line : lines) {
    trace(line, terrain, diagonals,
          [&](std::span<const Cell> chain) { add_chain(chain, terrain.columns, entries); });
  }
  add_marked(marked, terrain.columns, diagonals, entries);
  std::vector<ChannelEntry> spare(entries.size());
  for (const ChannelEntry entry : radix_sort(std::span(entries), std::span(spare),
                                             [](ChannelEntry one) { return one >> cell_shift; })) {
    if (cells_.empty() || cells_.back() != entry >> cell_shift) {
      cells_.push_back(entry >> cell_shift);
      links_.push_back(0);
      is_terminal_.push_back(false);
    }
    links_.back() |= entry;
    if ((entry & terminal_bit) != 0) is_terminal_.back() = true;
  }
}

void Channels::read(const Ground& block, std::size_t top, std::size_t left) {
  type_ = block.cells.type;
  heights_.resize(cells_.size() * type_.bytes);
  hidden_.resize(cells_.size());
  for (std::size_t row = 0; row < block.cells.rows; ++row) {
    const Cell start = (top + row) * terrain_.columns + left;
    for (std::size_t i = std::ranges::lower_bound(cells_, start) - cells_.begin();
         i < cells_.size() && cells_[i] < start + block.cells.columns; ++i) {
      std::copy_n(block.cells.at(row, cells_[i] - start), type_.bytes, &heights_[i * type_.bytes]);
      if (!block.missing.empty()) hidden_[i] = block.missing(row, cells_[i] - start);
    }
  }
}

void Channels::carve(const Options& options) {
  const std::size_t count = cells_.size();
  carve({{type_, heights_.data(), {1, count}, count}, {hidden_.data(), 1, count}, {}, options});
}

void Channels::carve(const Ground& gathered) {
  const Options& options = gathered.options;
  const auto turned = [sign = options.is_downward() ? -1 : 1](Value one) { return sign * one + 0; };
  std::vector<Value> before(cells_.size());
  std::vector<bool> is_missing(cells_.size());
  each_strip({0, 0, 1, cells_.size()}, [&](const Window& strip) {
    const auto missing = gathered.part(strip).missing_in_row(0);
    for (std::size_t i = strip.left; i < strip.left + strip.columns; ++i) {
      is_missing[i] = missing[i - strip.left] != 0;
      if (!is_missing[i]) before[i] = turned(value_at(gathered.cells, 0, i));
    }
  });
  const Neighbours neighbours(cells_, terrain_.columns);
  const std::vector<Link> mouths =
      find_mouths(neighbours, links_, is_terminal_, before, is_missing);
  if (mouths.empty()) throw NoChannel();
  std::vector<std::uint8_t> bits(cells_.size());
  const profile::Drainage drainage = spread_from(mouths, neighbours, links_, is_missing, bits);

  BedRules rules = {options.wants_slope(), gathered.cells.type.bytes == 4};
  std::vector<double> drops;
  if (options.wants_slope()) {
    for (const Value value : options.nodata) {
      rules.is_narrow ? rules.narrow_nodata.push_back(turned(value))
                      : rules.wide_nodata.push_back(turned(value));
    }
    const StepLengths lengths(options.units.cells(0, terrain_.rows), terrain_.columns,
                              std::abs(options.units.scale) * options.units.z_factor,
                              options.min_slope);
    for (std::size_t i = 0; i < cells_.size(); ++i)
      drops.push_back(lengths.from(cells_[i])[clockwise[bits[i]]]);
  }
  std::vector<Value> z = before;
  cut_downstream(profile::Network<BedRules>{rules, drainage, z, drops});

  steps_.clear();
  steps_.reserve(std::transform_reduce(z.begin(), z.end(), before.begin(), std::size_t{0},
                                       std::plus(), std::less()));
  steps_by_cell_.assign(cells_.size(), nowhere);
  drainage.upstream_first([&](Link cell, Link below) {
    if (below == nowhere || z[below] == before[below] || steps_by_cell_[below] != nowhere ||
        z[below] != rules.lowered(before[below], z[cell], 0, drops.empty() ? 0 : drops[cell]))
      return;
    steps_by_cell_[below] = steps_.size();
    steps_.push_back({turned(z[below]),
                      cells_[below],
                      cells_[cell],
                      static_cast<double>(turned(z[cell])),
                      {Moment::Stage::channels, steps_.size()}});
  });
  std::erase(steps_by_cell_, nowhere);
}

std::span<const std::uint32_t> Channels::steps_in_rows(std::size_t top, std::size_t rows) const {
  const auto first_from = [&](std::size_t row) {
    return std::ranges::lower_bound(steps_by_cell_, row * terrain_.columns, {},
                                    [&](std::uint32_t step) { return steps_[step].cell; });
  };
  return {first_from(top), first_from(top + rows)};
}

void Channels::lower(Cells part, std::size_t top, std::ptrdiff_t left) const {
  const std::size_t width = terrain_.columns;
  const std::span<const std::uint32_t> near = steps_in_rows(top, part.rows);
  for (std::size_t i = 0; i < near.size(); ++i) {
    if (i + 16 < near.size()) __builtin_prefetch(&steps_[near[i + 16]]);
    const CutStep& step = steps_[near[i]];
    for (std::size_t column = (step.cell + width - left) % width; column < part.columns;
         column += width)
      set_cells(part.part({step.cell / width - top, column, 1, 1}), step.height);
  }
}

std::vector<CutStep> Channels::steps_in(const Window& block) const {
  std::vector<CutStep> own;
  for (const std::uint32_t step : steps_in_rows(block.top, block.rows)) {
    if (steps_[step].cell % terrain_.columns - block.left < block.columns)
      own.push_back(steps_[step]);
  }
  std::ranges::sort(own, {}, [](const CutStep& step) { return step.moment.bits; });
  return own;
}

std::vector<Cell> marked_cells(Mask mask) {
  std::vector<Cell> cells;
  for (std::size_t row = 0; row < mask.rows(); ++row) {
    for (std::size_t i = 0; i < mask.columns(); ++i) {
      if (mask(row, i) != 0) cells.push_back(row * mask.columns() + i);
    }
  }
  return cells;
}

}  // namespace spillpoint::terrain
