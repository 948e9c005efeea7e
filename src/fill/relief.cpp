#include "fill/relief.hpp"

#include <algorithm>
#include <array>
#include <bit>

#define SPILLPOINT_WITH_AVX512
#include "support/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fill/relief.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spillpoint::terrain::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using ring::Bits;

using ByteTag = hn::ScalableTag<Bits>;
using Bytes = hn::Vec<ByteTag>;
constexpr ByteTag bytes;
constexpr std::size_t margin = 64;
constexpr std::size_t flag_row_bytes = tile_columns / 8;

HWY_INLINE Bytes only(Bytes neighbours, Bits group) {
  return hn::And(neighbours, hn::Set(bytes, group));
}

HWY_INLINE auto is_none(Bytes neighbours) {
  return hn::Eq(neighbours, hn::Zero(bytes));
}

HWY_INLINE Bytes rotate_left(Bytes ring) {
  return hn::Or(hn::Add(ring, ring), hn::ShiftRight<7>(ring));
}

HWY_INLINE Bytes first_of(Bytes neighbours) {
  return hn::And(neighbours, hn::Sub(hn::Zero(bytes), neighbours));
}

/// Computes ring::receiver in every lane.
HWY_INLINE Bytes receiver(Bytes lower) {
  const Bytes above = only(lower, ring::above);
  const Bytes below = only(lower, ring::below);
  return first_of(
      hn::IfThenElse(is_none(above), hn::IfThenElse(is_none(below), lower, below), above));
}

/// Computes ring::course in every lane.
HWY_INLINE Bytes course(Bytes receiver) {
  return only(hn::Or3(receiver, hn::ShiftRight<4>(receiver), hn::ShiftRight<5>(receiver)), 0xF);
}

/// Whether ring::group_starts has two bits or more.
HWY_INLINE auto is_saddle(Bytes lower, Bytes open) {
  const Bytes sides = only(lower, ring::sides);
  const Bytes next_sides = hn::Or(hn::ShiftRight<1>(sides), hn::ShiftLeft<7>(sides));
  const Bytes corners = hn::And(hn::Add(sides, sides), next_sides);
  const Bytes bridged = hn::Or(hn::And(lower, open), hn::And(corners, hn::Or(lower, open)));
  const Bytes starts = hn::AndNot(rotate_left(bridged), bridged);
  return hn::Ne(starts, first_of(starts));
}

template <typename Mask>
HWY_INLINE void store_flags(Mask mask, std::uint8_t* row, std::size_t column) {
#if HWY_TARGET == HWY_SCALAR
  if (column % 8 == 0) row[column / 8] = 0;
  row[column / 8] |= static_cast<unsigned>(hn::AllTrue(bytes, mask)) << column % 8;
#else
  hn::StoreMaskBits(bytes, mask, row + column / 8);
#endif
}

template <typename D>
HWY_INLINE hn::Vec<D> load_widened(D d, const std::uint8_t* bytes) {
  if constexpr (sizeof(hn::TFromD<D>) == 8) {
    return hn::PromoteTo(d, load_widened(hn::Rebind<std::uint32_t, D>(), bytes));
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<std::uint8_t, D>(), bytes));
  }
}

/// Gives the cells of a row that drain to one of `neighbours` that neighbour's label, with blends
/// and no gathers. A cell that drains upward meets no cell that drains downward, except a turn. So
/// one sweep down the rows labels the first kind, and one sweep back up labels the second.
template <ring::Bits... neighbours, typename Label>
HWY_INLINE void copy_labels(GridView<const std::uint8_t> courses, std::size_t row, Label* labels) {
  const hn::ScalableTag<Label> d;
  const hn::RebindToUnsigned<decltype(d)> codes;
  const std::uint8_t* pairs = courses.row(row / 2).data();
  const unsigned shift = row % 2 * 4;
  labels += row * tile_columns;
  for (std::size_t i = 0; i < courses.columns(); i += hn::Lanes(d)) {
    const auto course = hn::And(load_widened(codes, pairs + i), hn::Set(codes, 0xF << shift));
    auto label = hn::LoadU(d, labels + i);
    const auto follow = [&](ring::Bits neighbour) HWY_ATTR {
      const auto drains_there = hn::Eq(course, hn::Set(codes, ring::course(neighbour) << shift));
      label = hn::IfThenElse(hn::RebindMask(d, drains_there),
                             hn::LoadU(d, labels + i + ring::offset(neighbour)), label);
    };
    (follow(neighbours), ...);
    hn::StoreU(label, d, labels + i);
  }
}

template <typename Label>
HWY_INLINE void label_from_above(GridView<const std::uint8_t> courses, std::size_t row,
                                 Label* labels) {
  copy_labels<ring::north_west, ring::north, ring::north_east>(courses, row, labels);
}

template <typename Label>
HWY_INLINE void label_from_below(GridView<const std::uint8_t> courses, std::size_t row,
                                 Label* labels) {
  copy_labels<ring::south_west, ring::south, ring::south_east>(courses, row, labels);
}

/// Finds which of the four neighbours later in row order are lower.
template <typename Key>
HWY_INLINE void compare_row(const Key* keys, std::size_t columns, Bits* HWY_RESTRICT later) {
  std::array<Key, tile_columns> wide;
  const hn::ScalableTag<Key> d;
  for (std::size_t i = 0; i < columns; i += hn::Lanes(d)) {
    const auto own = hn::LoadU(d, keys + i);
    const auto if_lower = [&](Bits neighbour) HWY_ATTR {
      const auto key = hn::LoadU(d, keys + i + ring::offset(neighbour));
      return hn::IfThenElseZero(hn::Lt(key, own), hn::Set(d, neighbour));
    };
    const auto lower = hn::Or(hn::Or(if_lower(ring::east), if_lower(ring::south_east)),
                              hn::Or(if_lower(ring::south), if_lower(ring::south_west)));
    hn::StoreU(lower, d, &wide[i]);
  }
  // The compiler narrows four vectors at once, which Highway 1.0 cannot.
  std::copy_n(wide.begin(), columns, later);
}

#if HWY_TARGET == HWY_AVX3
/// Writes the positions of the cells whose flags are set, and returns their end.
[[gnu::target(HWY_TARGET_STR ",avx512vbmi2")]] HWY_NOINLINE Position* list_flagged(
    GridView<const std::uint8_t> flags, Position* end) {
  const hn::ScalableTag<Position> d;
  for (std::size_t row = 0; row < flags.rows(); ++row) {
    auto cells = hn::Iota(d, row * tile_columns);
    for (std::size_t byte = 0; byte < flags.columns(); byte += hn::Lanes(d) / 8) {
      const auto chosen = hn::LoadMaskBits(d, &flags(row, byte));
      _mm512_storeu_si512(end, _mm512_mask_compress_epi16(cells.raw, chosen.raw, cells.raw));
      end += hn::CountTrue(d, chosen);
      cells = hn::Add(cells, hn::Set(d, hn::Lanes(d)));
    }
  }
  return end;
}
#else
/// The same without a compressing instruction, and without branches: it stores eight positions for
/// every byte of flags, and keeps as many as are set.
Position* list_flagged(GridView<const std::uint8_t> flags, Position* end) {
  static constexpr auto set_bits = [] {
    std::array<std::array<Position, 8>, 256> table{};
    for (unsigned byte = 0; byte < table.size(); ++byte) {
      for (unsigned rest = byte, i = 0; rest != 0; rest &= rest - 1) {
        table[byte][i++] = std::countr_zero(rest);
      }
    }
    return table;
  }();
  const hn::CappedTag<Position, 8> d;
  for (std::size_t row = 0; row < flags.rows(); ++row) {
    const std::uint8_t* row_flags = flags.row(row).data();
    auto first = hn::Set(d, row * tile_columns);
    for (std::size_t group = 0; group < flags.columns(); group += 8) {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < 8; ++i) {
        const unsigned byte = row_flags[group + i];
        for (std::size_t lane = 0; lane < 8; lane += hn::Lanes(d)) {
          hn::StoreU(hn::Add(first, hn::LoadU(d, &set_bits[byte][lane])), d, end + lane);
        }
        end += hwy::PopCount(byte);
        first = hn::Add(first, hn::Set(d, 8));
      }
    }
  }
  return end;
}
#endif

/// The stages of a survey. Each works on a row, and keeps the flags of unused columns clear.
template <typename Key>
class Survey {
 public:
  Survey(Relief<Key>& relief, std::size_t rows, std::size_t columns, Bits open)
      : relief_(relief),
        rows_(rows),
        columns_(columns),
        width_((columns + 63) / 64 * 64),
        open_(open) {
    std::fill_n(inside_.begin(), columns, Bits{0xFF});
    inside_[0] &= ~ring::leftward;
    inside_[columns - 1] &= ~ring::rightward;
  }

  /// Needs the keys of the row below. An earlier neighbour is lower unless it found this cell
  /// lower.
  HWY_INLINE void find_receivers(std::size_t row) {
    Bits* later = &later_[row % 2][margin];
    const Bits* later_above = &later_[(row + 1) % 2][margin];
    compare_row(relief_.keys + row * tile_columns, width_, later);

    const Bits rows_inside = ~((row == 0 ? ring::above : 0) | (row + 1 == rows_ ? ring::below : 0));
    const Bytes open = hn::Set(bytes, open_);
    Bits* lower_row = relief_.lower + row * tile_columns;
    Bits* receiver_row = &receivers_[row % 2][margin];
    std::uint8_t* pits = flags(Flag::pit, row);
    std::uint8_t* saddles = flags(Flag::saddle, row);
    for (std::size_t i = 0, width = width_; i < width; i += hn::Lanes(bytes)) {
      const Bytes higher =
          hn::Or(hn::Or(only(hn::LoadU(bytes, later + i - 1), ring::east),
                        only(hn::LoadU(bytes, later_above + i - 1), ring::south_east)),
                 hn::Or(only(hn::LoadU(bytes, later_above + i), ring::south),
                        only(hn::LoadU(bytes, later_above + i + 1), ring::south_west)));
      const Bytes earlier = hn::ShiftLeft<4>(hn::Not(higher));
      const Bytes inside = hn::LoadU(bytes, &inside_[i]);
      const Bytes lower =
          hn::And(hn::Or(hn::LoadU(bytes, later + i), earlier), only(inside, rows_inside));
      hn::StoreU(lower, bytes, lower_row + i);
      hn::StoreU(receiver(hn::And(lower, open)), bytes, receiver_row + i);
      store_flags(hn::AndNot(is_none(inside), is_none(hn::And(lower, open))), pits, i);
      store_flags(is_saddle(lower, open), saddles, i);
    }
  }

  /// Needs the receivers of the row below. The last row has nothing to drain down to.
  HWY_INLINE void find_turns(std::size_t row) {
    const Bits* own = &receivers_[row % 2][margin];
    const Bits* below = &receivers_[(row + 1) % 2][margin];
    std::uint8_t* pairs = relief_.courses + row / 2 * tile_columns;
    std::uint8_t* turns = flags(Flag::turn, row);
    for (std::size_t i = 0, width = width_; i < width; i += hn::Lanes(bytes)) {
      const Bytes feeders = hn::Or3(only(hn::LoadU(bytes, below + i - 1), ring::north_east),
                                    only(hn::LoadU(bytes, below + i), ring::north),
                                    only(hn::LoadU(bytes, below + i + 1), ring::north_west));
      const Bytes turning = hn::IfThenElse(is_none(feeders), hn::Set(bytes, ring::beside),
                                           hn::Set(bytes, ring::beside | ring::below));
      const Bytes receivers = hn::LoadU(bytes, own + i);
      Bytes courses = course(hn::AndNot(turning, receivers));
      if (row % 2 == 1) courses = hn::Or(hn::LoadU(bytes, pairs + i), hn::ShiftLeft<4>(courses));
      hn::StoreU(courses, bytes, pairs + i);
      store_flags(hn::Not(is_none(hn::And(turning, receivers))), turns, i);
    }
  }

  void list_seeds_and_saddles() {
    relief_.pit_count = list(Flag::pit, relief_.seeds);
    relief_.seed_count = relief_.pit_count + list(Flag::turn, relief_.seeds + relief_.pit_count);
    relief_.saddle_count = list(Flag::saddle, relief_.saddles);
  }

  void spread_labels() {
    std::uint16_t* labels = relief_.labels;
    const Position* seeds = relief_.seeds;
    for (std::size_t seed = 0; seed < relief_.seed_count; ++seed) labels[seeds[seed]] = seed;
    const GridView<const std::uint8_t> courses(relief_.courses, (rows_ + 1) / 2, columns_,
                                               tile_columns);
    for (std::size_t row = 1; row < rows_; ++row) label_from_above(courses, row, labels);
    for (std::size_t row = rows_; row-- > 0;) label_from_below(courses, row, labels);
  }

 private:
  enum class Flag { pit, turn, saddle };
  using TwoRows = std::array<std::array<Bits, margin + tile_columns + margin>, 2>;

  [[nodiscard]] std::uint8_t* flags(Flag flag, std::size_t row) const {
    return relief_.flags + (static_cast<std::size_t>(flag) * rows_ + row) * flag_row_bytes;
  }

  std::size_t list(Flag flag, Position* positions) const {
    return list_flagged({flags(flag, 0), rows_, width_ / 8, flag_row_bytes}, positions) - positions;
  }

  Relief<Key>& relief_;
  std::size_t rows_;
  std::size_t columns_;
  std::size_t width_;  // The columns, rounded up to whole vectors and whole words of flags.
  Bits open_;
  alignas(64) std::array<Bits, tile_columns> inside_{};  // By column, the neighbours in the tile.
  alignas(64) TwoRows later_{};
  alignas(64) TwoRows receivers_{};
};

/// The stages run as one pipeline, each a row behind the last, while later rows load from memory.
template <typename Key>
void survey(const KeyCodec& codec, const Ground& tile, Relief<Key>& relief) {
  const std::size_t rows = tile.cells.rows;
  Survey<Key> stages(relief, rows, tile.cells.columns, ring::open(tile.options.has_diagonals()));
  bool real_bottom = false;
  for (std::size_t row = 0; row < rows + 2; ++row) {
    prefetch_row(tile.cells, row + prefetch_distance);
    if (row < rows)
      real_bottom |= codec.load_row(codec, tile, row, relief.keys + row * tile_columns);
    if (row >= 1 && row <= rows) stages.find_receivers(row - 1);
    if (row >= 2) stages.find_turns(row - 2);
  }
  relief.bottom_is_missing = !real_bottom;
  stages.list_seeds_and_saddles();
  stages.spread_labels();
}

/// Levels spread as labels do, so only their bits matter. Each row is raised during the second
/// sweep, as soon as it has its levels.
template <typename Word>
void raise(const KeyCodec& codec, const Courses& ways, const void* basin_levels, void* cell_levels,
           ConstCells cells, Cells result) {
  auto* const levels = static_cast<Word*>(cell_levels);
  for (std::size_t seed = 0; seed < ways.seeds.size(); ++seed)
    levels[ways.seeds[seed]] = static_cast<const Word*>(basin_levels)[ways.basin_of_seed[seed]];
  const GridView<const std::uint8_t> courses = ways.courses;
  for (std::size_t row = 1; row < cells.rows; ++row) label_from_above(courses, row, levels);
  for (std::size_t row = cells.rows; row-- > 0;) {
    prefetch_row(cells, row - prefetch_distance);
    prefetch_row(result, row - prefetch_distance);
    label_from_below(courses, row, levels);
    codec.raise_row(codec, cells.at(row), levels + row * tile_columns, cells.columns,
                    result.at(row));
  }
}

}  // namespace spillpoint::terrain::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillpoint::terrain {

template <typename Key>
void survey_relief(Target target, const KeyCodec& codec, const Ground& tile, Relief<Key>& relief) {
  SPILLPOINT_DISPATCH(target, survey<Key>)(codec, tile, relief);
}

template void survey_relief(Target, const KeyCodec&, const Ground&, Relief<std::int32_t>&);
template void survey_relief(Target, const KeyCodec&, const Ground&, Relief<std::int64_t>&);

void raise_tile(Target target, const KeyCodec& codec, const Courses& courses,
                const void* basin_levels, void* cell_levels, ConstCells cells, Cells result) {
  const auto kernel = cells.type.bytes == 8   ? SPILLPOINT_DISPATCH(target, raise<std::uint64_t>)
                      : cells.type.bytes == 4 ? SPILLPOINT_DISPATCH(target, raise<std::uint32_t>)
                                              : SPILLPOINT_DISPATCH(target, raise<std::uint16_t>);
  kernel(codec, courses, basin_levels, cell_levels, cells, result);
}

}  // namespace spillpoint::terrain
#endif
