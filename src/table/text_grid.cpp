#include "table/text_grid.hpp"

#include <charconv>
#include <cmath>
#include <map>

#include "files/errors.hpp"
#include "table/numbers.hpp"

namespace spillpoint::table {
namespace {

constexpr std::size_t grid_buffer_bytes = 1 << 16;

bool parts_words(char letter) {
  return static_cast<unsigned char>(letter) <= ' ' || letter == ';';
}

struct HeaderWords {
  std::map<std::string, std::string> values;  // By their keys, in lower case.
  std::size_t end = 0;
};

std::string usual_spelling(std::string key) {
  std::erase(key, '_');
  replace_all(key, "centre", "center");
  return key == "nodatavalue" ? "nodata_value" : key;
}

/// Reads keys and their values, from the first key of either format up to the first cell.
HeaderWords read_header_words(std::string_view start) {
  const std::string text = lower_case(start.substr(0, grid_header_bytes));
  HeaderWords header;
  std::size_t at = std::string::npos;
  for (const char* key : {"ncols", "nrows", "xll", "yll", "cellsize", "nodata_value", "north",
                          "south", "east", "west", "rows", "cols"}) {
    for (std::size_t found = 0; (found = text.find(key, found)) < at; ++found) {
      if (found == 0 || text[found - 1] == '\n' || text[found - 1] == '\r' ||
          text[found - 1] == '\xBF' ||
          (found >= 2 && parts_words(text[found - 1]) && parts_words(text[found - 2])) ||
          (found == 1 && parts_words(text[0])))
        at = found;
    }
  }
  const auto take_while = [&](auto holds) {
    const std::size_t first = at;
    while (at < text.size() && holds(text[at])) ++at;
    return text.substr(first, at - first);
  };
  while (at < text.size()) {
    take_while(parts_words);
    header.end = at;
    const std::string key =
        take_while([](char letter) { return (letter >= 'a' && letter <= 'z') || letter == '_'; });
    const bool is_key = key == "null"
                            ? text[at] == ':'
                            : key.size() > 1 && !is_one_of(key, {"na", "nan", "inf", "infinity"});
    if (!is_key) break;
    take_while([](char letter) { return letter == ' ' || letter == '\t' || letter == ':'; });
    header.values[usual_spelling(key)] = take_while(std::not_fn(parts_words));
    header.end = at;
  }
  return header;
}

/// Reads GRASS's "46:30N" or "7:15:30W", as well as a plain number.
std::optional<double> read_position(std::string_view word, bool& is_in_degrees) {
  if (word.empty() || std::string_view("nsew").find(word.back()) == std::string_view::npos)
    return read_double(word);
  is_in_degrees = true;
  double unit = word.back() == 's' || word.back() == 'w' ? -1 : 1;
  double degrees = 0;
  for (word.remove_suffix(1); !word.empty(); unit /= 60) {
    const std::size_t colon = std::min(word.find(':'), word.size());
    const std::optional<double> part = read_double(word.substr(0, colon));
    if (!part) return std::nullopt;
    degrees += *part * unit;
    word.remove_prefix(std::min(colon + 1, word.size()));
  }
  return degrees;
}

GridHeader read_header(const std::string& name, const HeaderWords& words) {
  GridHeader header;
  const auto has = [&](const char* key) { return words.values.contains(key); };
  const auto number = [&](const char* key) {
    if (!has(key)) throw failure("{}: its header has no {}", name, key);
    const std::optional<double> value = read_position(words.values.at(key), header.is_in_degrees);
    if (!value || !std::isfinite(*value))
      throw failure("{}: the {} in its header is {}, which is no number", name, key,
                    in_quotes(words.values.at(key)));
    return *value;
  };
  const auto count = [&](const char* key) {
    const double value = number(key);
    if (value < 1 || value > INT32_MAX || value != std::floor(value))
      throw failure("{}: the {} in its header must be a whole number from 1 to 2^31 - 1", name,
                    key);
    return static_cast<std::size_t>(value);
  };
  if (has("ncols")) {
    header.size = {count("nrows"), count("ncols")};
    header.cell_width = number(has("dx") && !has("cellsize") ? "dx" : "cellsize");
    header.cell_height = number(has("dy") && !has("cellsize") ? "dy" : "cellsize");
    const auto edge = [&](const char* corner, const char* centre, double cell) {
      return has(corner) ? number(corner) : has(centre) ? number(centre) - 0.5 * cell : 0;
    };
    header.left = edge("xllcorner", "xllcenter", header.cell_width);
    header.top =
        edge("yllcorner", "yllcenter", header.cell_height) + header.size.rows * header.cell_height;
  } else {
    header.size = {count("rows"), count("cols")};
    header.left = number("west");
    header.top = number("north");
    const double width = number("east") - header.left;
    // A grid in degrees may cross the 180th meridian.
    header.cell_width =
        (header.is_in_degrees && width <= 0 ? width + 360 : width) / header.size.columns;
    header.cell_height = (header.top - number("south")) / header.size.rows;
  }
  if (has("multiplier")) header.multiplier = number("multiplier");
  if (!(header.cell_width > 0 && header.cell_height > 0))
    throw failure("{}: its header gives the cells no size", name);
  return header;
}

}  // namespace

std::optional<double> read_double(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error == std::errc() && end == word.end()) return value;
  if (std::ranges::count(word, ',') != 1 || word.find('.') != std::string_view::npos)
    return std::nullopt;
  std::string with_point(word);
  std::ranges::replace(with_point, ',', '.');
  return read_double(with_point);
}

bool means_missing(std::string_view word) {
  return is_missing(word) || is_one_of(word, {"*", "1.#QNAN", "-1.#QNAN", "-1.#IND"});
}

bool is_text_grid(std::string_view start) {
  const HeaderWords words = read_header_words(start);
  const auto has = [&](const char* key) {
    return words.values.contains(key) && read_double(words.values.at(key));
  };
  // The header of a binary grid has these keys too, but also a byte order.
  return !words.values.contains("byteorder") &&
         ((has("ncols") && has("nrows")) ||
          (has("rows") && has("cols") && words.values.contains("north")));
}

TextGrid::TextGrid(std::string name, ReadAt read_at)
    : name_(std::move(name)), read_at_(std::move(read_at)) {
  std::string start(grid_header_bytes, '\0');
  start.resize(read_at_(0, start));
  const HeaderWords words = read_header_words(start);
  header_ = read_header(name_, words);
  row_starts_ = {words.end};
  for (const char* key : {"nodata_value", "nodata", "null"}) {
    if (words.values.contains(key)) nodata_word_ = words.values.at(key);
  }
  header_.nodata = read_double(nodata_word_);
  // Each value but the last needs at least two bytes.
  if (std::array<char, 1> last{}; read_at_(words.end + 2 * (header_.size.cells() - 1), last) == 0)
    refuse_count();
}

void TextGrid::seek(std::uint64_t offset) {
  if (offset < buffer_start_ || offset > buffer_start_ + buffer_.size()) {
    buffer_.clear();
    buffer_start_ = offset;
  }
  position_ = offset - buffer_start_;
}

/// Returns an empty word at the end. A word lasts until the next call.
std::string_view TextGrid::next_word() {
  for (;;) {
    const char* const end = buffer_.data() + buffer_.size();
    const char* const first = std::find_if_not(end - (buffer_.size() - position_), end,
                                               [](char letter) { return parts_words(letter); });
    const char* const last =
        std::find_if(first, end, [](char letter) { return parts_words(letter); });
    position_ = last - buffer_.data();
    if (last != end || last - first > 1000) return {first, last};
    // The word may go on beyond the buffer.
    const std::size_t kept = last - first;
    buffer_start_ += buffer_.size() - kept;
    buffer_.erase(0, buffer_.size() - kept);
    buffer_.resize(grid_buffer_bytes);
    buffer_.resize(kept + read_at_(buffer_start_ + kept, std::span(buffer_).subspan(kept)));
    position_ = buffer_.size() == kept ? kept : 0;
    if (buffer_.size() == kept) return buffer_;
  }
}

double TextGrid::value_of(std::string_view word, std::size_t row, std::size_t column) const {
  const std::optional<double> value = read_double(word);
  if (value && !std::isnan(*value))
    return value == header_.nodata ? *value : *value * header_.multiplier;
  if (value || means_missing(word) || lower_case(word) == nodata_word_)
    return header_.nodata.value_or(NAN);
  throw failure(
      "{}: row {}, column {}: {} is not a number; a missing cell is *, NA, nan or the header's "
      "nodata value",
      name_, row + 1, column + 1, in_quotes(to_utf8(word)));
}

void TextGrid::read(const Window& window, double* cells) {
  std::size_t row = std::min(window.top, row_starts_.size() - 1);
  for (seek(row_starts_[row]); row < window.top + window.rows; ++row) {
    for (std::size_t column = 0; column < header_.size.columns; ++column) {
      const std::string_view word = next_word();
      if (word.empty()) refuse_count();
      if (row >= window.top && column - window.left < window.columns)
        *cells++ = value_of(word, row, column);
    }
    if (row + 1 == row_starts_.size()) row_starts_.push_back(buffer_start_ + position_);
  }
  if (row == header_.size.rows && !next_word().empty()) refuse_count();
}

void TextGrid::refuse_count() {
  std::uint64_t count = 0;
  for (seek(row_starts_[0]); !next_word().empty();) ++count;
  throw failure("{}: it has {} values, but its header says {} × {}, which is {}", name_, count,
                header_.size.columns, header_.size.rows, header_.size.cells());
}

}  // namespace spillpoint::table
