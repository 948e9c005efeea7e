#include "table/plain.hpp"

#include <algorithm>
#include <bit>

#include "support/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "table/plain.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spillpoint::table::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_SCALAR

// A vector of one lane cannot hold a number's digits, so the callers' other paths do the work.

HWY_INLINE const char* scan_short_number(const char*, const PlainFormat::Column&, Number&) {
  return nullptr;
}

HWY_INLINE const char* find_line_end(const char* at, const char* last) {
  while (at < last && *at != '\n' && *at != '\r') ++at;
  return at;
}

HWY_INLINE std::size_t read_rows_alike(auto&&...) {
  return 0;
}

ShortIntegers read_short_integers_in_vectors(std::string_view, std::span<std::int64_t>) {
  return {};
}

#else

template <typename Tag>
HWY_INLINE auto load_text(Tag bytes, const char* text) {
  return hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(text));
}

/// A bit for each lane, with the first lowest.
template <typename Tag, typename Mask>
HWY_INLINE std::uint64_t to_bits(Tag bytes, Mask mask) {
  hwy::UnsignedFromSize<hn::MaxLanes(Tag()) / 8> bits = 0;
  hn::StoreMaskBits(bytes, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

template <typename Tag, typename Bytes>
HWY_INLINE std::uint64_t find_digits(Tag bytes, Bytes text) {
  const auto digits = hn::Sub(text, hn::Set(bytes, '0'));
  return to_bits(bytes, hn::Eq(hn::Min(digits, hn::Set(bytes, 9)), digits));
}

/// Returns `last` or more if there is none before that. A vector at `last` must be readable.
HWY_INLINE const char* find_line_end(const char* at, const char* last) {
  const hn::ScalableTag<std::uint8_t> bytes;
  for (; at < last; at += hn::Lanes(bytes)) {
    const auto text = load_text(bytes, at);
    const std::uint64_t ends = to_bits(
        bytes, hn::Or(hn::Eq(text, hn::Set(bytes, '\n')), hn::Eq(text, hn::Set(bytes, '\r'))));
    if (ends != 0) return at + std::countr_zero(ends);
  }
  return last;
}

/// Does to each 64-bit lane what join_digits does to a word.
template <typename Tag, typename Digits>
HWY_INLINE auto join_lanes(Tag words, Digits digits) {
  const hn::Repartition<std::uint16_t, Tag> pairs;
  const hn::Repartition<std::uint32_t, Tag> fours;
  const auto two =
      hn::ShiftRight<8>(hn::Mul(hn::BitCast(pairs, digits), hn::Set(pairs, 10 << 8 | 1)));
  const auto four =
      hn::ShiftRight<16>(hn::Mul(hn::BitCast(fours, two), hn::Set(fours, 100 << 16 | 1)));
  return hn::Add(hn::MulEven(four, hn::Set(fours, 10000)),
                 hn::ShiftRight<32>(hn::BitCast(words, four)));
}

/// The number that has these digits.
HWY_INLINE std::uint64_t join_sixteen(hn::Vec128<std::uint8_t> digits) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4
  // These multiply neighbouring lanes and add them in one step, which Highway 1.0 does not offer.
  const __m128i pairs = _mm_maddubs_epi16(digits.raw, _mm_set1_epi16(1 << 8 | 10));
  const __m128i fours = _mm_madd_epi16(pairs, _mm_set1_epi32(1 << 16 | 100));
  const std::uint64_t eights = _mm_cvtsi128_si64(
      _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000)));
  return (eights & UINT32_MAX) * 100'000'000 + (eights >> 32);
#else
  const hn::Full128<std::uint64_t> words;
  std::array<std::uint64_t, 2> eights;
  hn::StoreU(join_lanes(words, digits), words, eights.data());
  return eights[0] * 100'000'000 + eights[1];
#endif
}

/// For each length of a number and count of its whole digits: which byte of its text goes to each
/// lane, so that the digits end in the last lane and the mark is left out. 0x80 gives a zero.
alignas(16) constexpr auto digit_places = [] {
  std::array<std::array<std::array<std::uint8_t, 16>, 16>, 16> table{};
  for (int length = 0; length < 16; ++length) {
    for (int whole = 0; whole <= length; ++whole) {
      for (int lane = 16, byte = length; lane-- > 0;) {
        byte -= byte - 1 == whole ? 2 : 1;
        table[length][whole][lane] = byte < 0 ? 0x80 : byte;
      }
    }
  }
  return table;
}();

/// How a number of up to 15 bytes after its sign is written, whatever its digits are.
struct Spelling {
  /// Returns false if the number at `at` is longer, or is not plain.
  HWY_INLINE bool take_from(const char* at, const PlainFormat::Column& column) {
    negative = *at == '-';
    at += negative;
    const std::uint64_t others = ~find_digits(bytes, load_text(bytes, at));
    whole = std::countr_zero(others);
    const bool has_mark = at[whole] == column.decimal_mark;
    length = std::countr_zero(others & (others - has_mark));
    places = length - whole - has_mark;
    return whole > 0 && length <= 15 && places >= unsigned{has_mark} &&
           !(column.doubts_thousands && places == 3);
  }

  /// Reads any number that is written in this way.
  [[nodiscard]] HWY_INLINE Number read(const char* at) const {
    const auto digits =
        hn::TableLookupBytesOr0(hn::Sub(load_text(bytes, at + negative), hn::Set(bytes, '0')),
                                hn::Load(bytes, digit_places[length][whole].data()));
    return {negative, join_sixteen(digits), -static_cast<int>(places)};
  }

  static constexpr hn::Full128<std::uint8_t> bytes{};

  bool negative;
  unsigned length;  // After the sign.
  unsigned whole;   // How many digits come before the mark.
  unsigned places;
};

/// As scan_plain_number, for the numbers that have a Spelling.
HWY_INLINE const char* scan_short_number(const char* at, const PlainFormat::Column& column,
                                         Number& value) {
  Spelling spelling;
  if (!spelling.take_from(at, column)) return nullptr;
  value = spelling.read(at);
  return at + spelling.negative + spelling.length;
}

/// Returns where the text from `at` first differs from that `period` bytes before, in anything but
/// which digit it has. It returns `last` at the latest, and a vector there must be readable.
HWY_INLINE const char* find_other_shape(const char* at, std::size_t period, const char* last) {
  const hn::ScalableTag<std::uint8_t> bytes;
  for (; at < last; at += hn::Lanes(bytes)) {
    const auto own = load_text(bytes, at);
    const auto before = load_text(bytes, at - period);
    const std::uint64_t differences = to_bits(bytes, hn::Not(hn::Eq(own, before))) &
                                      ~(find_digits(bytes, own) & find_digits(bytes, before));
    if (differences != 0) return std::min(at + std::countr_zero(differences), last);
  }
  return last;
}

/// A program that writes a fixed number of decimals makes long runs of rows that differ only in
/// their digits. Their numbers all lie in the same places, and need no scanning.
///
/// The batch's last row is plain, begins at `model`, and has left its `fields`. This adds the rows
/// after it that are alike, if there are enough to be worth it, and returns how many.
HWY_NOINLINE std::size_t read_rows_alike(std::span<const PlainFormat::Column> columns,
                                         const char* model, std::size_t length, const char* last,
                                         const Fields& fields, std::vector<Row>& rows) {
  constexpr std::size_t fewest = 6;
  constexpr std::size_t most = 256;  // So many rows stay in the first cache.
  const char* const first = model + length;
  const std::size_t alike =
      find_other_shape(first, length,
                       first + std::min<std::ptrdiff_t>(most * length, last - first)) -
      model;
  if (alike <= (fewest + 1) * length) return 0;
  // The byte after a row must be alike too, since an LF there would be part of its line end.
  const std::size_t count = (alike - 1) / length - 1;
  const std::size_t known = rows.size();
  const Row original = rows.back();
  rows.resize(known + count);
  const std::span added = std::span(rows).subspan(known);
  for (std::size_t i = 0; i < count; ++i) {
    added[i].line = original.line + i + 1;
    added[i].end = original.end + (i + 1) * length;
    added[i].has_distance = original.has_distance;
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto value = columns[i].value;
    if (value == nullptr) continue;
    const char* at = fields[i].data();
    Spelling spelling;
    if (!spelling.take_from(at, columns[i])) {
      rows.resize(known);
      return 0;
    }
    for (Row& row : added) row.*value = spelling.read(at += length);
  }
  return count;
}

/// Looks at 64 bytes at a time, and takes the numbers that begin in the first 56. So it finds them
/// all at once, and none waits for the length of the one before. Langdale and Lemire 2019.
ShortIntegers read_short_integers_in_vectors(std::string_view text,
                                             std::span<std::int64_t> values) {
  const hn::ScalableTag<std::uint8_t> bytes;
  const hn::ScalableTag<std::uint64_t> words;
  auto* const kept = reinterpret_cast<std::uint64_t*>(values.data());
  ShortIntegers found;
  std::uint64_t digit_before = 0;
  for (std::size_t at = 0; at + 72 <= text.size() && found.count + 32 <= values.size(); at += 56) {
    const char* const stretch = text.data() + at;
    std::uint64_t digits = 0;
    std::uint64_t spaces = 0;
    for (std::size_t i = 0; i < 64; i += hn::Lanes(bytes)) {
      const auto is = [&](std::size_t offset, char byte) HWY_ATTR {
        return hn::Eq(load_text(bytes, stretch + i + offset), hn::Set(bytes, byte));
      };
      const auto line_end = hn::Or(is(0, '\n'), hn::And(is(0, '\r'), is(1, '\n')));
      spaces |= to_bits(bytes, hn::Or(line_end, hn::Or(is(0, ' '), is(0, '\t')))) << i;
      digits |= find_digits(bytes, load_text(bytes, stretch + i)) << i;
    }
    std::uint64_t long_runs = digits;
    for (const int shift : {1, 2, 4}) long_runs &= long_runs >> shift;
    if (~(digits | spaces) != 0 || long_runs != 0) break;

    std::uint64_t firsts = (digits & ~(digits << 1 | digit_before)) << 8 >> 8;
    digit_before = digits >> 55 & 1;
    if (firsts == 0) continue;
    found.last_start = at + std::bit_width(firsts) - 1;
    std::uint64_t* next = kept + found.count;
    found.count += std::popcount(firsts);
    // Taking eight at a time, wanted or not, makes the end of this loop easier to foresee.
    while (firsts != 0) {
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i, firsts &= firsts - 1)
        *next++ = load_eight(stretch + std::countr_zero(firsts));
    }
  }

  // Of a word's bytes, only digits have the bit 0x10. A shift drops the first space and the rest.
  const auto digit_bits = hn::Set(words, 0x10 * each_byte);
  for (std::size_t i = 0; i < found.count; i += hn::Lanes(words)) {
    const auto word = hn::LoadU(words, kept + i);
    const auto spaces = hn::AndNot(word, digit_bits);
    const auto own = hn::And(hn::AndNot(spaces, hn::Sub(spaces, hn::Set(words, 1))), digit_bits);
    const auto own_bits = hn::ShiftRight<1>(hn::SumsOf8(hn::BitCast(bytes, own)));
    const auto shift = hn::And(hn::Sub(hn::Zero(words), own_bits), hn::Set(words, 63));
    const auto digits = hn::Shl(hn::And(word, hn::Set(words, 0x0F * each_byte)), shift);
    hn::StoreU(join_lanes(words, digits), words, kept + i);
  }
  return found;
}

#endif

/// Returns whether the row at `at` is plain.
HWY_INLINE bool read_plain_row(const PlainFormat& format,
                               std::span<const PlainFormat::Column> columns, const char* at,
                               Row& row, std::string_view* fields) {
  for (const PlainFormat::Column* column = columns.data();; ++at) {
    while (*at == ' ') ++at;
    const char* const start = at;
    if (column->value != nullptr) {
      Number& value = row.*column->value;
      at = scan_short_number(start, *column, value);
      if (HWY_UNLIKELY(at == nullptr))
        at = scan_plain_number(start, column->decimal_mark, column->doubts_thousands, value);
      if (at == nullptr) return false;
    } else {
      while (!format.ends_field[static_cast<unsigned char>(*at)]) ++at;
      if (at == start && format.delimiter == ' ') return false;
    }
    *fields++ = {start, at};
    if (++column == std::to_address(columns.end())) break;
    if (*at != format.delimiter) return false;
  }
  return *at == '\n' || *at == '\r';
}

RowStart read_plain_rows_in_vectors(const PlainFormat& format, RowStart start, bool is_single,
                                    Batch& batch, Fields& fields) {
  const std::string_view text = batch.slice.text;
  const char* const last = text.data() + (text.size() - std::min(text.size(), number_look_ahead));
  const std::span columns = format.columns;
  // Where rows are seldom alike, looking for runs of them after every row would waste time.
  constexpr std::size_t rows_between_looks = 32;
  for (std::size_t until_look = 1;;) {
    // With its end known first, a row need not wait for the lengths of the last row's numbers.
    const char* const end = find_line_end(text.data() + start.offset, last);
    if (end >= last) break;
    Row& row = batch.rows.emplace_back();
    if (!read_plain_row(format, columns, text.data() + start.offset, row, fields.data())) {
      batch.rows.pop_back();
      break;
    }
    row.line = start.line++;
    row.end = end - text.data();
    row.has_distance = format.has_distance;
    const std::size_t length = after_line_end(text.data(), row.end) - start.offset;
    const char* const model = text.data() + start.offset;
    start.offset += length;
    if (is_single) break;
    if (--until_look > 0) continue;
    const std::size_t count = read_rows_alike(columns, model, length, last, fields, batch.rows);
    start.offset += count * length;
    start.line += count;
    until_look = count > 0 ? 1 : rows_between_looks;
  }
  return start;
}

}  // namespace spillpoint::table::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spillpoint::table {

RowStart read_plain_rows(Target target, const PlainFormat& format, RowStart start, bool is_single,
                         Batch& batch, Fields& fields) {
  return SPILLPOINT_DISPATCH(target, read_plain_rows_in_vectors)(format, start, is_single, batch,
                                                                 fields);
}

ShortIntegers read_short_integers(Target target, std::string_view text,
                                  std::span<std::int64_t> values) {
  return SPILLPOINT_DISPATCH(target, read_short_integers_in_vectors)(text, values);
}

}  // namespace spillpoint::table
#endif
