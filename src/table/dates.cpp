#include "table/dates.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <ctime>

#include "table/text.hpp"

namespace spillpoint::table {

std::optional<double> read_date(std::string_view field, const char* format) {
  std::array<char, 48> text{};
  if (field.size() >= text.size()) return std::nullopt;
  field.copy(text.data(), field.size());
  std::tm date{};
  const char* at = strptime(text.data(), format, &date);
  const auto day = std::chrono::year(date.tm_year + 1900) / (date.tm_mon + 1) / date.tm_mday;
  // A short year could be the day, and could be of any century.
  if (at == nullptr || date.tm_year + 1900 < 1000 || !day.ok()) return std::nullopt;
  double seconds = 0;
  if (*at == 'T' || *at == 't' || *at == ' ') {
    at = strptime(at + 1, " %H:%M", &date);
    if (at == nullptr) return std::nullopt;
    if (*at == ':' && is_digit(at[1]))
      at = std::from_chars(at + 1, &text.back(), seconds, std::chars_format::fixed).ptr;
    if (const char* zone = strptime(at, " %z", &date)) at = zone;
  }
  if (at != text.data() + field.size() || seconds >= 61) return std::nullopt;
  return std::chrono::sys_days(day).time_since_epoch().count() * seconds_a_day +
         3600 * date.tm_hour + 60 * date.tm_min + seconds - date.tm_gmtoff;
}

DateFormat guess_date_format(const Fields& values) {
  DateFormat best;
  std::ptrdiff_t most = 0;
  for (const char* format :
       {"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y",
        "%b %d %Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"}) {
    if (values.empty() || !read_date(values[0], format)) continue;
    const auto count = std::ranges::count_if(
        values, [&](std::string_view value) { return read_date(value, format).has_value(); });
    if (count == most) best.is_ambiguous = true;
    if (count > most) best = {format, false};
    most = std::max(most, count);
  }
  return best;
}

}  // namespace spillpoint::table
