#include "carve/channels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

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

/// Gives each valid cell the one below it, and the bit of the link to that.
class ChannelSearch {
 public:
  /// `z` counts upward, and is NaN where missing.
  ChannelSearch(const Neighbours& neighbours, std::span<const std::uint8_t> links,
                const std::vector<bool>& is_terminal, std::span<const Value> z)
      : drainage{std::vector<Link>(z.size(), nowhere), {}},
        bits(z.size()),
        neighbours_(neighbours),
        links_(links),
        visits_(z.size()) {
    for (Link i = 0; i < z.size(); ++i) visits_[i] = std::isnan(z[i]) ? missing : 0;
    drainage.order.reserve(z.size());
    for (Link first = 0; first < z.size(); ++first) {
      if (visits_[first] != 0) continue;
      // A network with no end, such as a ring, has its mouth at its lowest cell.
      const std::size_t known = drainage.order.size();
      std::tuple<bool, Value, Link> mouth = {true, z[first], first};
      spread(first, [&](Link cell, std::uint8_t valid) {
        const bool is_end = (is_terminal[cell] || valid != links[cell]) && is_tip(valid);
        mouth = std::min(mouth, {!is_end, z[cell], cell});
      });
      drainage.order.resize(known);
      spread(std::get<Link>(mouth), [](Link, std::uint8_t) {});
    }
    std::ranges::reverse(drainage.order);
  }

  profile::Drainage drainage;
  std::vector<std::uint8_t> bits;

 private:
  static constexpr std::uint8_t missing = UINT8_MAX;

  /// Calls `visit` with each cell of a network, and its links to valid cells.
  template <typename Visit>
  void spread(Link start, Visit visit) {
    const std::uint8_t turn = ++visits_[start];
    drainage.below[start] = nowhere;
    std::size_t done = drainage.order.size();
    for (drainage.order.push_back(start); done < drainage.order.size(); ++done) {
      const Link cell = drainage.order[done];
      std::uint8_t valid = 0;
      for (unsigned rest = links_[cell]; rest != 0; rest &= rest - 1) {
        const int bit = std::countr_zero(rest);
        const Link next = neighbours_.toward(cell, bit);
        valid |= (visits_[next] != missing) << bit;
        if (visits_[next] >= turn) continue;
        visits_[next] = turn;
        drainage.below[drainage.order.emplace_back(next)] = cell;
        bits[next] = bit ^ 4;
      }
      visit(cell, valid);
    }
  }

  const Neighbours& neighbours_;
  std::span<const std::uint8_t> links_;
  std::vector<std::uint8_t> visits_;
};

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
  each_strip({0, 0, 1, cells_.size()}, [&](const Window& strip) {
    const auto missing = gathered.part(strip).missing_in_row(0);
    for (std::size_t i = 0; i < strip.columns; ++i)
      before[strip.left + i] =
          missing[i] != 0 ? NAN : turned(value_at(gathered.cells, 0, strip.left + i));
  });
  const ChannelSearch search(Neighbours(cells_, terrain_.columns), links_, is_terminal_, before);
  if (search.drainage.order.empty()) throw NoChannel();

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
      drops.push_back(lengths.from(cells_[i])[clockwise[search.bits[i]]]);
  }
  std::vector<Value> z = before;
  cut_downstream(profile::Network<BedRules>{rules, search.drainage, z, drops});

  steps_.clear();
  steps_by_cell_.assign(cells_.size(), nowhere);
  search.drainage.upstream_first([&](Link cell, Link below) {
    if (below == nowhere || z[below] == before[below] || steps_by_cell_[below] != nowhere ||
        z[below] != rules.lowered(before[below], z[cell], 0, drops.empty() ? 0 : drops[cell]))
      return;
    steps_by_cell_[below] = steps_.size();
    steps_.push_back({turned(z[below]), cells_[below], cells_[cell], true});
  });
  std::erase(steps_by_cell_, nowhere);
}

void Channels::lower(Cells part, std::size_t top, std::ptrdiff_t left) const {
  const std::size_t width = terrain_.columns;
  const auto cell_of = [&](std::uint32_t step) { return steps_[step].cell; };
  for (auto at = std::ranges::lower_bound(steps_by_cell_, top * width, {}, cell_of);
       at != steps_by_cell_.end() && cell_of(*at) < (top + part.rows) * width; ++at) {
    const CutStep& step = steps_[*at];
    for (std::size_t column = (step.cell + width - left) % width; column < part.columns;
         column += width)
      set_cells(part.part({step.cell / width - top, column, 1, 1}), step.height);
  }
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
