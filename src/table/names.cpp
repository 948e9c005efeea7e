#include "table/names.hpp"

#include <array>
#include <vector>

#include "table/fields.hpp"
#include "table/text.hpp"

namespace spillpoint::table {
namespace {

/// The runs of ASCII letters and digits, and of other scripts, in lower case.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words(1);
  for (const char letter : lower_case(name)) {
    if ((letter >= 'a' && letter <= 'z') || is_digit(letter) || (letter & 0x80) != 0) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

std::string short_form(std::string word) {
  if (word.size() > 4 && word.ends_with('s')) word.pop_back();
  replace_all(word, "metre", "meter");
  constexpr std::array<std::array<const char*, 2>, 15> long_forms = {{{"meter", "m"},
                                                                      {"masl", "m"},
                                                                      {"maod", "m"},
                                                                      {"mahd", "m"},
                                                                      {"centimeter", "cm"},
                                                                      {"millimeter", "mm"},
                                                                      {"kilometer", "km"},
                                                                      {"rkm", "km"},
                                                                      {"foot", "ft"},
                                                                      {"feet", "ft"},
                                                                      {"ftus", "ft"},
                                                                      {"mile", "mi"},
                                                                      {"yard", "yd"},
                                                                      {"inch", "in"},
                                                                      {"inche", "in"}}};
  for (const auto& [long_form, unit] : long_forms) {
    if (word == long_form) return unit;
  }
  return is_one_of(word, {"m", "cm", "mm", "km", "ft", "mi", "yd"}) ? word : "";
}

}  // namespace

std::string name_in(std::string_view field) {
  std::string name = to_utf8(unescaped(field));
  replace_all(name, "\u00A0", " ");
  return std::string(trimmed(name));
}

bool names_heights(std::string_view name) {
  const std::size_t bracket = std::min(name.find_first_of("(["), name.find("\uFF08"));
  std::vector<std::string> words = words_of(name.substr(0, bracket));
  if (words.size() > 2 && words[1] == "in") words.erase(words.begin() + 1);
  return !words.empty() &&
         is_one_of(words[0], {"elevation", "elev", "height", "altitude", "alt", "level", "z"}) &&
         (words.size() == 1 || !short_form(words[1]).empty());
}

bool names_depths(std::string_view name) {
  return std::ranges::any_of(
      words_of(name), [](const std::string& word) { return word == "depth" || word == "depths"; });
}

Coordinate coordinate_named(std::string_view name) {
  const std::vector<std::string> words = words_of(name);
  for (const std::string& word : words) {
    if (is_one_of(word, {"lon", "long", "lng", "longitude", "decimallongitude"}))
      return Coordinate::longitude;
    if (is_one_of(word, {"lat", "latitude", "decimallatitude"})) return Coordinate::latitude;
  }
  if (words.empty()) return Coordinate::none;
  if (is_one_of(words[0], {"x", "east", "easting"})) return Coordinate::x;
  return is_one_of(words[0], {"y", "north", "northing"}) ? Coordinate::y : Coordinate::none;
}

bool is_unit(std::string_view field) {
  if (field.starts_with('(') || field.starts_with('[')) {
    // Accountants write a negative number in brackets.
    return !words_of(field).empty() ? !is_digit(words_of(field).front().front()) : true;
  }
  const std::vector<std::string> words = words_of(field);
  if (words.empty()) return is_one_of(field, {"-", "--", "%", "#", "\u2013"});
  return !short_form(words[0]).empty();
}

std::string length_unit(std::string_view name) {
  // A unit in brackets wins over one that is part of the name, as in "Level at mile 3 (ft)".
  if (const std::size_t bracket = name.find_last_of("(["); bracket != std::string_view::npos) {
    if (std::string unit = length_unit(name.substr(bracket + 1)); !unit.empty()) return unit;
  }
  // Only by itself is "in" a unit.
  if (words_of(name) == std::vector<std::string>{"in"}) return "in";
  for (const std::string& word : words_of(name)) {
    if (std::string unit = short_form(word); !unit.empty()) return unit;
  }
  return "";
}

}  // namespace spillpoint::table
