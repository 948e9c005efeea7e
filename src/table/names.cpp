#include "table/names.hpp"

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
  if (is_one_of(word, {"meter", "masl", "maod", "mahd"})) return "m";
  if (is_one_of(word, {"kilometer", "rkm"})) return "km";
  if (word == "centimeter") return "cm";
  if (word == "millimeter") return "mm";
  if (is_one_of(word, {"foot", "feet", "ftus"})) return "ft";
  if (word == "mile") return "mi";
  return is_one_of(word, {"m", "cm", "mm", "km", "ft", "mi", "yd"}) ? word : "";
}

/// Returns the unit that the first word names. Inches count only as the sole word, since "in" is
/// usually the preposition.
std::string leading_unit(const std::vector<std::string>& words) {
  if (words.size() == 1 && is_one_of(words[0], {"in", "inch", "inches"})) return "in";
  return words.empty() ? "" : short_form(words[0]);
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
  const std::string_view rest = name.substr(std::min(name.find_first_of("(["), name.size()));
  const std::vector<std::string> bracketed = words_of(rest.substr(0, rest.find_first_of(")]")));
  if (std::string unit = leading_unit(bracketed); !unit.empty()) return unit;
  const std::vector<std::string> words = words_of(name);
  for (const std::string& word : words) {
    if (std::string unit = short_form(word); !unit.empty()) return unit;
  }
  const bool ends_in_inches = !words.empty() && is_one_of(words.back(), {"inch", "inches"});
  return ends_in_inches ? "in" : leading_unit(words);
}

}  // namespace spillpoint::table
