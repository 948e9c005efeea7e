#include "table/integers.hpp"

#include <charconv>
#include <cstring>
#include <string_view>
#include <utility>

#include "files/errors.hpp"
#include "table/fields.hpp"
#include "table/plain.hpp"

namespace spillpoint::table {
namespace {

constexpr std::size_t buffer_size = 1 << 16;
constexpr std::size_t longest_word = 4096;

/// The kinds of white space that text picks up in browsers and word processors.
constexpr std::array wide_spaces = {"\u0085", "\u00A0", "\u1680", "\u2000", "\u2001",
                                    "\u2002", "\u2003", "\u2004", "\u2005", "\u2006",
                                    "\u2007", "\u2008", "\u2009", "\u200A", "\u2028",
                                    "\u2029", "\u202F", "\u205F", "\u3000"};

/// Returns the length of the white space character that `text` begins with, or 0.
std::size_t leading_space(std::string_view text) {
  if (text.empty()) return 0;
  if ((text[0] & 0x80) == 0) return text[0] == ' ' || (text[0] >= '\t' && text[0] <= '\r') ? 1 : 0;
  for (const std::string_view space : wide_spaces) {
    if (text.starts_with(space)) return space.size();
  }
  return 0;
}

std::int64_t parse(std::string_view word) {
  const bool minus = word.front() == '-';
  const std::string_view digits = word.substr(minus || word.front() == '+' ? 1 : 0);
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos) {
    throw BadInteger(in_quotes(word) + " is not an integer");
  }
  std::int64_t value = 0;
  const bool fits = std::from_chars(digits.begin(), digits.end(), value).ec == std::errc{};
  if (minus && (!fits || value != 0)) throw BadInteger(in_quotes(word) + " is negative");
  if (!fits) throw BadInteger(fmt::format("{} is more than {}", in_quotes(word), INT64_MAX));
  return value;
}

}  // namespace

IntegerReader::IntegerReader(std::string file_name, ByteSource source, Target target)
    : decoder_(std::move(file_name), std::move(source)), target_(target), buffer_(buffer_size) {
  if (peek() == "\uFEFF") position_ += 3;
}

std::size_t IntegerReader::read(std::span<std::int64_t> values) {
  std::size_t count = read_plain(values);
  while (count < values.size()) {
    const std::optional<std::int64_t> value = next();
    if (!value) break;
    values[count++] = *value;
    count += read_plain(values.subspan(count));
  }
  return count;
}

std::optional<std::int64_t> IntegerReader::next() {
  const std::string word = next_word();
  if (word.empty()) return std::nullopt;
  return parse(word);
}

std::size_t IntegerReader::read_short(std::span<std::int64_t> values) {
  const std::string_view text(buffer_.data() + position_, end_ - position_);
  const auto [count, last_start] = read_short_integers(target_, text, values);
  if (count == 0) return 0;
  word_line_ = line_ += count_line_ends(text.substr(0, last_start));
  position_ += last_start + leading_eight(&text[last_start]).count;
  return count;
}

/// The fast path: plain digits between ASCII spaces, well inside the buffer. It stops before
/// anything else, and so never has to report an error.
std::size_t IntegerReader::read_plain(std::span<std::int64_t> values) {
  std::size_t count = read_short(values);
  constexpr std::size_t look_ahead = 32;
  if (end_ < look_ahead) return count;
  const char* const last = &buffer_[end_ - look_ahead];
  const char* at = buffer_.data() + position_;
  std::uint64_t line = line_;
  std::uint64_t word_line = word_line_;
  while (count < values.size() && at < last) {
    if (*at != '\n' && *at != ' ' && *at != '\t' && !(*at == '\r' && at[1] == '\n')) break;
    line += *at++ == '\n';
    Digits digits = leading_eight(at);
    if (digits.count == 0) continue;
    if (digits.count == 8) digits = append_digits({}, at);
    const char after = at[digits.count];
    const bool ends = after == '\n' || after == ' ' || after == '\r' || after == '\t';
    if (!ends || digits.count > 19 || digits.value > INT64_MAX) break;
    at += digits.count;
    values[count++] = static_cast<std::int64_t>(digits.value);
    word_line = line;
  }
  position_ = at - buffer_.data();
  line_ = line;
  word_line_ = word_line;
  return count;
}

std::string IntegerReader::next_word() {
  for (char before = 0; leading_space(peek()) > 0; position_ += leading_space(peek())) {
    const char letter = buffer_[position_];
    line_ += letter == '\r' || (letter == '\n' && before != '\r');
    before = letter;
  }
  std::string word;
  while (!peek().empty() && leading_space(peek()) == 0) {
    word_line_ = line_;
    if (word.size() > longest_word) throw BadInteger(in_quotes(word) + " is too long a number");
    word += buffer_[position_++];
  }
  return word;
}

/// Returns the next three bytes, which are fewer only at the end of the input.
std::string_view IntegerReader::peek() {
  while (end_ - position_ < 3 && !source_ended_) {
    std::memmove(buffer_.data(), buffer_.data() + position_, end_ - position_);
    end_ -= std::exchange(position_, 0);
    const std::size_t added = decoder_.read(std::span(buffer_).subspan(end_));
    end_ += added;
    source_ended_ = added == 0;
  }
  return {buffer_.data() + position_, std::min<std::size_t>(3, end_ - position_)};
}

}  // namespace spillpoint::table
