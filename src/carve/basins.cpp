// Two basins first meet at a saddle, whose lower neighbours form groups that do not touch. So only
// saddles and outlets give passes, and only the ends of those are followed down to their basins.
#include "carve/basins.hpp"

#include <bit>

#include "fill/ring.hpp"
#include "support/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "carve/basins.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spillpoint::terrain::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr std::array<ring::Bits, 8> bit_of_direction = {
    ring::east,       ring::west,       ring::south,      ring::north,
    ring::south_east, ring::north_west, ring::south_west, ring::north_east};

/// By a set of neighbours and the direction to one of them: the unbroken arc in which that lies.
constexpr auto arcs = [] {
  std::array<std::array<ring::Bits, 8>, 256> table{};
  for (std::size_t set = 0; set < 256; ++set) {
    table[set] = bit_of_direction;
    for (ring::Bits& arc : table[set]) {
      for (int step = 0; step < 7; ++step) arc |= (std::rotl(arc, 1) | std::rotr(arc, 1)) & set;
    }
  }
  return table;
}();

/// By a set of neighbours: the directions to them in row order, and then the last one again.
constexpr auto members = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (std::size_t set = 0; set < 256; ++set) {
    for (std::size_t count = 0; const std::uint8_t direction : directions_in_row_order) {
      if ((set & bit_of_direction[direction]) != 0)
        std::fill(table[set].begin() + count++, table[set].end(), direction);
    }
  }
  return table;
}();

/// Goes through a sector row by row, with the keys of five rows at hand.
template <typename Key>
class BasinSurvey {
 public:
  BasinSurvey(SectorBasins<Key>& basins, Mask marks, bool has_diagonals)
      : basins_(basins), marks_(marks), has_diagonals_(has_diagonals) {
    for (auto& row : keys_) row.fill(beyond_rim);
    basins.count = 1;
    basins.descents.resize(std::max(basins.descents.size(), marks.rows() * sector_side));
    basins.labels.resize(basins.descents.size());
  }

  /// Where the keys of a row go. Rows -1 and -2 are allowed, and their numbers wrap round.
  Key* keys_of(std::size_t row) { return &keys_[(row + 2) % keys_.size()][margin]; }

  /// Needs the keys of the two rows below, as far as there are any.
  HWY_NOINLINE void survey_row(std::size_t row) {
    for (std::size_t below = std::max(row + 1, marks_.rows()); below <= row + 2; ++below)
      std::fill_n(keys_of(below), sector_side, beyond_rim);
    for (std::size_t i = 0; i < 8; ++i) around_[i] = keys_of(row + rows_down[i]) + columns_right[i];
    has_diagonals_ ? compare<true>(row) : compare<false>(row);
    sort_out(row);
    std::uint32_t* const labels = &basins_.labels[row * sector_side];
    each_set(is_outlet_, [&](std::size_t column) { labels[column] = outside; });
    each_set(is_bottom_, [&](std::size_t column) { labels[column] = basins_.count++; });
    // No cell has more than four passes.
    if (const std::size_t room = pass_count_ + 4 * sector_side; basins_.steps.size() < room) {
      basins_.passes.resize(room);
      basins_.steps.resize(room);
    }
    each_set(has_passes_, [&](std::size_t column) { add_passes(row, column); });
  }

  /// Replaces the two cells that each pass names by their basins.
  HWY_NOINLINE void label_passes() {
    basins_.passes.resize(pass_count_);
    basins_.steps.resize(pass_count_);
    constexpr std::size_t batch = 1024;
    for (std::span rest = basins_.passes; !rest.empty();) {
      const std::span passes = rest.first(std::min(batch, rest.size()));
      rest = rest.subspan(passes.size());
      std::array<std::uint32_t*, 2 * batch> ends;
      std::size_t count = 0;
      for (auto& pass : passes) {
        ends[count++] = &pass.one;
        ends[count++] = &pass.other;
      }
      // Most descents are short. Without a branch, the processor follows several at once.
      for (int round = 0; round < 6; ++round) count = descend({ends.data(), count});
      for (const std::uint32_t* const end : std::span(ends).first(count)) basins_.basin_at(*end);
      const std::uint32_t* const labels = basins_.labels.data();
      for (auto& pass : passes) pass = {pass.height, labels[pass.one], labels[pass.other]};
    }
  }

 private:
  using Flags = std::array<std::uint8_t, sector_side>;
  /// The key of the cells around the sector, which are never lower.
  static constexpr Key beyond_rim = std::numeric_limits<Key>::max();
  static constexpr std::size_t margin = 8;
  static constexpr std::uint8_t no_descent = SectorBasins<Key>::is_labelled;

  /// Gives each cell three bytes: its lower neighbours, the direction to the lowest, and the sides
  /// beyond which the next cell is lower.
  template <bool HasDiagonals>
  HWY_INLINE void compare(std::size_t row) {
    const Key* const keys = keys_of(row);
    const std::array<const Key*, 4> further = {keys + 2, keys - 2, keys_of(row + 2),
                                               keys_of(row - 2)};
    const hn::ScalableTag<Key> d;
    const std::array<const Key*, 8> around = around_;
    for (std::size_t i = 0, columns = marks_.columns(); i < columns; i += hn::Lanes(d)) {
      const auto own = hn::LoadU(d, keys + i);
      auto least = hn::Set(d, beyond_rim);
      auto descent = hn::Zero(d);
      auto lower = hn::Zero(d);
#pragma GCC unroll 8
      for (std::size_t k = 0; k < 8; ++k) {
        const unsigned direction = directions_in_row_order[k];
        const auto key = hn::LoadU(d, around[direction] + i);
        const auto bit = hn::Set(d, bit_of_direction[direction]);
        lower = hn::Or(lower, k < 4 ? hn::IfThenZeroElse(hn::Gt(key, own), bit)
                                    : hn::IfThenElseZero(hn::Lt(key, own), bit));
        if (!HasDiagonals && direction >= 4) continue;
        descent = hn::IfThenElse(hn::Lt(key, least), hn::Set(d, direction << 8), descent);
        least = hn::Min(least, key);
      }
#pragma GCC unroll 4
      for (std::size_t side = 0; HasDiagonals && side < 4; ++side) {
        lower = hn::Or(lower, hn::IfThenElseZero(hn::Lt(hn::LoadU(d, further[side] + i), own),
                                                 hn::Set(d, bit_of_direction[side] << 16)));
      }
      hn::StoreU(hn::Or(lower, descent), d, &compared_[i]);
    }
  }

  /// Flags the outlets, the bottoms and the saddles of a row. The compiler makes vector code of it.
  HWY_INLINE void sort_out(std::size_t row) {
    const std::uint8_t* HWY_RESTRICT marks = &marks_(row, 0);
    std::uint8_t* HWY_RESTRICT descents = &basins_.descents[row * sector_side];
    const ring::Bits open = ring::open(has_diagonals_);
    const auto turn = [](ring::Bits bits) -> ring::Bits { return bits << 1 | bits >> 7; };
    for (std::size_t i = 0, columns = marks_.columns(); i < columns; ++i) {
      const auto lower = static_cast<ring::Bits>(compared_[i]);
      const auto descent = static_cast<std::uint8_t>(compared_[i] >> 8);
      const auto further = static_cast<ring::Bits>(compared_[i] >> 16);
      const ring::Bits between = turn(lower) & static_cast<ring::Bits>(lower >> 1 | lower << 7);
      // Two lower sides touch as ring::bridged says. Two lower corners are joined round a higher
      // side if the cell beyond that is lower, which spares the passes round many small peaks.
      const ring::Bits touching =
          (lower & open) | (between & (((lower | open) & ~ring::sides) | further));
      const ring::Bits starts = touching & ~turn(touching);
      const std::uint8_t is_saddle = static_cast<ring::Bits>(starts & (starts - 1)) != 0;
      const std::uint8_t is_outlet = (marks[i] & mark::outlet) != 0;
      const std::uint8_t is_valid = (marks[i] & mark::missing) == 0;
      const std::uint8_t is_lowest = static_cast<ring::Bits>(lower & open) == 0;
      descents[i] = (is_outlet | is_lowest) != 0 ? no_descent : descent;
      touching_[i] = touching;
      is_outlet_[i] = is_outlet;
      is_bottom_[i] = is_lowest & (is_outlet ^ 1);
      has_passes_[i] = (is_saddle | is_outlet) & is_valid;
    }
  }

  template <typename Visit>
  HWY_INLINE void each_set(const Flags& flags, Visit visit) const {
    const hn::CappedTag<std::uint8_t, 64> d;
    for (std::size_t first = 0; first < marks_.columns(); first += 64) {
      std::uint64_t word = 0;
      for (std::size_t i = 0; i < 64; i += hn::Lanes(d)) {
        std::uint64_t bits = 0;
        hn::StoreMaskBits(d, hn::Ne(hn::LoadU(d, &flags[first + i]), hn::Zero(d)),
                          reinterpret_cast<std::uint8_t*>(&bits));
        word |= bits << i;
      }
      for (; word != 0; word &= word - 1) visit(first + std::countr_zero(word));
    }
  }

  /// Moves each cell a few steps down. Keeps those that have no label yet, and returns their count.
  HWY_INLINE std::size_t descend(std::span<std::uint32_t*> cells) const {
    const std::uint8_t* const descents = basins_.descents.data();
    const auto& offsets = SectorBasins<Key>::offsets;
    for (std::uint32_t* const cell : cells) {
      std::uint32_t lower = *cell;
      for (int i = 0; i < 3; ++i) lower += offsets[descents[lower]];
      *cell = lower;
    }
    std::size_t kept = 0;
    for (std::uint32_t* const cell : cells) {
      cells[kept] = cell;
      kept += descents[*cell] != no_descent;
    }
    return kept;
  }

  /// A cell has a pass to the lowest of each group of its lower neighbours, but for the group that
  /// it drains to. An outlet drains to none.
  HWY_INLINE void add_passes(std::size_t row, std::size_t column) {
    const std::uint32_t cell = row * sector_side + column;
    const auto lower = static_cast<ring::Bits>(compared_[column]);
    const auto& group_at = arcs[touching_[column]];
    ring::Bits rest = lower & ring::open(has_diagonals_);
    if (!is_outlet_[column]) rest &= ~group_at[compared_[column] >> 8 & 7];
    while (rest != 0) {
      const unsigned direction = lowest_among(rest, column);
      const std::uint32_t beyond = cell + SectorBasins<Key>::offsets[direction];
      basins_.passes[pass_count_] = {around_[0][column - 1], cell, beyond};
      basins_.steps[pass_count_] = {spot_at(row, column), direction};
      // Where missing cells are scattered, most passes would lead from one outlet to another.
      pass_count_ += !is_outlet_[column] ||
                     (marks_(row + rows_down[direction], column + columns_right[direction]) &
                      mark::outlet) == 0;
      rest &= ~group_at[direction];
    }
  }

  [[nodiscard]] HWY_INLINE unsigned lowest_among(ring::Bits neighbours, std::size_t column) const {
    using Rank = WideKey<Key>;
    const std::array<std::uint8_t, 8>& directions = members[neighbours];
    const auto rank = [&](unsigned i) { return Rank{around_[directions[i]][column]} * 8 + i; };
    Rank least = std::min({rank(0), rank(1), rank(2), rank(3)});
    if (directions[4] != directions[3])
      least = std::min({least, rank(4), rank(5), rank(6), rank(7)});
    return directions[static_cast<std::size_t>(least & 7)];
  }

  SectorBasins<Key>& basins_;
  Mask marks_;
  bool has_diagonals_;
  std::size_t pass_count_ = 0;
  std::array<std::array<Key, margin + sector_side + margin>, 5> keys_;
  /// By direction: the keys of the neighbours of the row at hand.
  std::array<const Key*, 8> around_;
  std::array<Key, sector_side> compared_;
  /// The lower neighbours, with the gaps closed between those that are joined.
  std::array<ring::Bits, sector_side> touching_;
  Flags is_outlet_ = {};
  Flags is_bottom_ = {};
  Flags has_passes_ = {};
};

template <typename T, typename Key = KeyOf<PlanHeight<T>>>
void survey_sector(const Surface<T>& whole, const Window& sector, SectorBasins<Key>& basins) {
  const GridView<const T> heights = crop(whole.heights(), sector);
  BasinSurvey<Key> survey(basins, crop(whole.grid, sector), whole.directions == 8);
  for (std::size_t row = 0; row < sector.rows + 2; ++row) {
    if (row < sector.rows) {
      Key* HWY_RESTRICT keys = survey.keys_of(row);
      const T* HWY_RESTRICT own = &heights(row, 0);
      for (std::size_t i = 0, columns = sector.columns; i < columns; ++i)
        keys[i] = basin_key(own[i]);
      // The next row arrives in the cache while this one is surveyed.
      for (std::size_t i = 0; row + 1 < sector.rows && i < sector.columns; i += 64 / sizeof(T))
        __builtin_prefetch(&heights(row + 1, i));
    }
    if (row >= 2) survey.survey_row(row - 2);
  }
  survey.label_passes();
}

}  // namespace spillpoint::terrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillpoint::terrain {

template <typename T>
void survey_basins(Target target, const Surface<T>& whole, const Window& sector,
                   SectorBasins<KeyOf<PlanHeight<T>>>& basins) {
  SPILLPOINT_DISPATCH(target, survey_sector<T>)(whole, sector, basins);
}

#define INSTANTIATE(T)                                                  \
  template void survey_basins(Target, const Surface<T>&, const Window&, \
                              SectorBasins<KeyOf<PlanHeight<T>>>&);
SPILLPOINT_EACH_WORKING_TYPE(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spillpoint::terrain
#endif
