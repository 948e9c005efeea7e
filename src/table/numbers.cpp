#include "table/numbers.hpp"

#include <charconv>
#include <cmath>

namespace spillpoint::table {
namespace {

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

/// Whether it was a minus, which word processors spell in their own way.
bool take_sign(std::string_view& text) {
  return !take(text, "+") && (take(text, "-") || take(text, "\u2212"));
}

/// Web pages leave no-break spaces around numbers.
std::string_view without_padding(std::string_view text) {
  while (take(text, "\u00A0") || take(text, "\xA0")) continue;
  while (text.ends_with('\xA0')) text.remove_suffix(text.ends_with("\u00A0") ? 2 : 1);
  return trimmed(text);
}

/// The digits of a number as they come, of which 36 are plenty to round from.
struct Mantissa {
  Decimal value;

  void append(std::string_view digits, bool fraction) {
    for (const char digit : digits) {
      const bool fits = value.digits < powers_of_ten[35];
      if (fits) value.digits = 10 * value.digits + (digit - '0');
      value.exponent += static_cast<int>(!fits) - static_cast<int>(fraction);
    }
  }
};

/// Takes the groups that follow the first digits: threes, or twos and then a three as in India.
bool take_thousands(std::string_view& text, char decimal_mark, Mantissa& mantissa) {
  for (const std::string_view separator : {decimal_mark == '.' ? "," : ".", " ", "'", "\u2019",
                                           "\u00A0", "\u202F", "\u2009", "\xA0", "\x92"}) {
    std::size_t last_size = 0;
    while (take(text, separator)) {
      const std::string_view group = take_digits(text);
      if (group.size() != 3 && (group.size() != 2 || separator != "," || last_size == 3)) {
        return false;
      }
      mantissa.append(group, false);
      last_size = group.size();
    }
    if (last_size != 0) return last_size == 3;
  }
  return true;
}

bool take_exponent(std::string_view& text, Decimal& value) {
  if (!take(text, "e") && !take(text, "E")) return true;
  const bool negative = take_sign(text);
  const std::string_view digits = take_digits(text);
  std::int16_t power = INT16_MAX;
  std::from_chars(digits.begin(), digits.end(), power);
  value.exponent += negative ? -power : power;
  return !digits.empty();
}

Parsed to_number(Decimal value, bool is_integer) {
  if (value.digits == 0) return {};
  if (order_of(value) > 309 || order_of(value) < -323) return {{}, NumberFault::out_of_range};
  const Number number(value);
  if (is_integer)
    return {number, Decimal(number) == value ? NumberFault::none : NumberFault::too_long};
  return {without_noise(number)};
}

Parsed parse_distance(std::string_view field, char decimal_mark, int wanted_digits) {
  if (wanted_digits == 0 || station_digits(field) != wanted_digits) {
    return parse_number(field, decimal_mark);
  }
  // The leading zero rules out thousands separators.
  std::string joined = take_sign(field) ? "-0" : "0";
  joined += take_digits(field);
  return parse_number(joined.append(field.substr(1)), decimal_mark);
}

}  // namespace

bool is_missing(std::string_view field) {
  field = without_padding(field);
  return field.size() <= 4 && is_one_of(lower_case(field), {"", "na", "n/a", "nan", "null"});
}

Parsed parse_number(std::string_view field, char decimal_mark) {
  constexpr Parsed no_number = {{}, NumberFault::not_a_number};
  std::string_view text = without_padding(field);
  const bool negative = take_sign(text);
  Mantissa mantissa;
  const std::string_view lead = take_digits(text);
  mantissa.append(lead, false);
  const std::size_t after_lead = text.size();
  const bool may_group = !lead.empty() && lead.size() <= 3 && lead.front() != '0';
  if (may_group && !text.empty() && text.front() != decimal_mark &&
      !take_thousands(text, decimal_mark, mantissa)) {
    return no_number;
  }
  const bool is_grouped = text.size() != after_lead;
  const bool is_integer = text.empty();
  const bool has_mark = take(text, {&decimal_mark, 1});
  const std::string_view fraction = has_mark ? take_digits(text) : "";
  mantissa.append(fraction, true);
  if (fraction.empty() && (lead.empty() || (has_mark && decimal_mark == ','))) return no_number;
  if ((!is_grouped && !take_exponent(text, mantissa.value)) || !text.empty()) return no_number;
  return to_number(negative ? -mantissa.value : mantissa.value, is_integer);
}

Parsed read_number(std::string_view field, const NumberStyle& style) {
  if (style.allows_star && field.ends_with('*')) field.remove_suffix(1);
  const Parsed own = parse_distance(field, style.decimal_mark, style.station_digits);
  if (own ? field.find_first_of(style.doubted) == std::string_view::npos
          : own.fault != NumberFault::not_a_number) {
    return own;
  }
  if (!parse_distance(field, style.decimal_mark == '.' ? ',' : '.', style.station_digits)) {
    return own;
  }
  return {own.value, own ? NumberFault::ambiguous : NumberFault::other_mark};
}

int station_digits(std::string_view field) {
  take_sign(field);
  if (take_digits(field).empty() || !take(field, "+")) return 0;
  const std::size_t count = take_digits(field).size();
  return count == 2 || count == 3 ? static_cast<int>(count) : 0;
}

bool looks_numeric(std::string_view field) {
  return read_number(field, {.station_digits = station_digits(field), .allows_star = true}).fault !=
         NumberFault::not_a_number;
}

const char* explain(NumberFault fault) {
  switch (fault) {
    case NumberFault::out_of_range:
      return "is beyond the range of a 64-bit float";
    case NumberFault::too_long:
      return "has more digits than 64 bits hold";
    case NumberFault::other_mark:
      return "has another decimal mark than was expected; --decimal . or --decimal , sets it";
    case NumberFault::ambiguous:
      return "could be thousands or a fraction; give --decimal . or --decimal ,";
    default:
      return "is not a number";
  }
}

Number without_noise(Number value) {
  const Decimal full = value;
  const int order = order_of(full);
  if (order - full.exponent < 17 || full.exponent >= 0) return value;
  const Decimal brief = round_to_place(full, order - 15, Round::nearest);
  const bool is_near = (full - brief).digits * (__int128_t{1} << 52) <= abs(full).digits &&
                       (brief - full).digits * (__int128_t{1} << 52) <= abs(full).digits;
  // A whole number prints exactly, so digits behind one are the user's own.
  if (!is_near || round_to_place(brief, 0, Round::down) == brief) return value;
  return to_double(brief) == to_double(full) ? Number(brief) : value;
}

const char* scan_plain_number(const char* at, char decimal_mark, bool doubts_thousands,
                              Number& value) {
  const bool negative = *at == '-';
  at += negative;
  const Digits whole = append_digits({}, at);
  at += whole.count;
  Digits all = whole;
  if (*at == decimal_mark) {
    all = append_digits(whole, at + 1);
    if (all.count == whole.count) return nullptr;
    at += 1 + all.count - whole.count;
  }
  const int places = static_cast<int>(all.count - whole.count);
  if (whole.count == 0 || all.count > 19 || (doubts_thousands && places == 3)) return nullptr;
  value = Number(negative, all.value, -places);
  if (all.count > 16) value = without_noise(value);
  return at;
}

}  // namespace spillpoint::table
