#include "table/point_grid.hpp"

#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "files/errors.hpp"
#include "table/names.hpp"
#include "table/slices.hpp"
#include "table/text_grid.hpp"

namespace spillpoint::table {
namespace {

using PointColumns = std::array<std::size_t, 3>;

constexpr std::string_view any_separator = " \t;,";
constexpr std::string_view any_but_comma = " \t;";

/// GDAL parts a line at any run of separators, even in a header's names.
void split_words(std::string_view line, std::string_view separators, Fields& words) {
  words.clear();
  for (std::size_t at = 0; (at = line.find_first_not_of(separators, at)) < line.size();) {
    const std::size_t past_quotes = line[at] == '"' ? line.find('"', at + 1) : at;
    words.push_back(line.substr(at, line.find_first_of(separators, past_quotes) - at));
    at += words.back().size();
  }
}

/// Commas are decimal marks if a row has three numbers without them.
std::string_view separators_of(std::string_view row) {
  Fields words;
  split_words(row, any_but_comma, words);
  const auto is_whole = [](std::string_view word) {
    return !word.ends_with(',') && (read_double(word) || means_missing(word));
  };
  const bool has_three =
      words.size() >= 3 && std::all_of(words.begin(), words.begin() + 3, is_whole);
  return has_three ? any_but_comma : any_separator;
}

std::vector<std::string> names_in(std::string_view header) {
  Fields words;
  split_words(header, any_separator, words);
  std::vector<std::string> names;
  for (const std::string_view word : words) std::erase(names.emplace_back(to_utf8(word)), '"');
  return names;
}

/// The columns of x, y and z that GDAL takes under these names, where rows have `width` values.
PointColumns columns_taken(const std::string& file_name, const std::vector<std::string>& names,
                           std::size_t width, std::vector<std::string>& warnings) {
  PointColumns named = {SIZE_MAX, SIZE_MAX, SIZE_MAX};
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name = lower_case(names[i]);
    if (name == "x" || name.starts_with("lon") || name.starts_with("east")) named[0] = i;
    if (name == "y" || name.starts_with("lat") || name.starts_with("north")) named[1] = i;
    if (name == "z" || name.starts_with("alt") || name == "height") named[2] = i;
  }
  if (std::ranges::count(named, SIZE_MAX) == 0) return named;
  constexpr const char* rule =
      "a grid's first three columns are x, y and the height, unless they are named x, y and z";
  const std::size_t heights = std::ranges::find_if(names, names_heights) - names.begin();
  if (width > 3 && heights > 2 && heights < names.size() && names.size() == width) {
    throw failure("{}: {} is its column {}, but {}", file_name, in_quotes(names[heights]),
                  heights + 1, rule);
  }
  if (named[1] == 0)
    warnings.push_back(fmt::format("{} is read as x, since {}", in_quotes(names[0]), rule));
  return {0, 1, 2};
}

}  // namespace

std::string check_point_grid(const std::string& file_name, ByteSource source,
                             const std::function<void(double x, double y)>& take,
                             std::vector<std::string>& warnings) {
  SliceReader slices(file_name, std::move(source));
  slices.start_at({.delimiter = '\0'});  // Each line is then one field.
  std::vector<std::string> names;
  std::string_view separators;  // It is empty until the first row.
  PointColumns columns{};
  Fields words;
  slices.each_row([&](std::uint64_t line, const Fields& fields) {
    const std::string_view text = fields[0];
    if (text.find_first_of("#/") == 0) return;
    if (separators.empty()) {
      split_words(text, any_separator, words);
      if (words.empty() || (!read_double(words[0]) && !means_missing(words[0]))) {
        names = names_in(text);
        return;
      }
      separators = separators_of(text);
      split_words(text, separators, words);
      columns = columns_taken(file_name, names, words.size(), warnings);
    }
    split_words(text, separators, words);
    words.resize(std::max(words.size(), std::ranges::max(columns) + 1));
    if (means_missing(words[columns[2]])) return;
    std::array<double, 3> values{};
    std::ranges::transform(columns, values.begin(), [&](std::size_t column) {
      if (const std::optional<double> value = read_double(words[column])) return *value;
      throw failure("{}: line {}: {} is not a number{}", file_name, line,
                    in_quotes(to_utf8(words[column])),
                    words[column].starts_with('"') ? ", since a grid's numbers take no quotes"
                                                   : "; a missing height is NA, nan or left out");
    });
    if (!std::isnan(values[2])) take(values[0], values[1]);
  });
  if (separators.empty())
    throw failure("{}: none of its rows begins with a number that is not in quotes", file_name);
  return columns[2] < names.size() ? names[columns[2]] : "";
}

}  // namespace spillpoint::table
