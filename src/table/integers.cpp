#include "table/integers.hpp"

#include <charconv>
#include <cstring>
#include <string_view>
#include <utility>

#include "files/errors.hpp"
#include "table/digits.hpp"

namespace spillpoint::table {
namespace {

constexpr std::size_t buffer_size = 1 << 16;
constexpr std::size_t longest_word = 4096;

/// ASCII's white space, and the kinds that text picks up in browsers and word processors.
bool is_space(char32_t code) {
  return code == ' ' || (code >= '\t' && code <= '\r') || code == 0x85 || code == 0xA0 ||
         code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 || code == 0x2029 ||
         code == 0x202F || code == 0x205F || code == 0x3000;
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

IntegerReader::IntegerReader(ByteSource source) : source_(std::move(source)), buffer_(buffer_size) {
  const std::string_view start(buffer_.data(), buffer_at_least(3));
  if (start.starts_with("\xFF\xFE")) encoding_ = Encoding::utf16_little;
  if (start.starts_with("\xFE\xFF")) encoding_ = Encoding::utf16_big;
  if (const Character first = peek(); first.code == 0xFEFF) position_ += first.bytes;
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

/// The fast path: plain digits between ASCII spaces, well inside the buffer. It stops before
/// anything else, and so never has to report an error.
std::size_t IntegerReader::read_plain(std::span<std::int64_t> values) {
  constexpr std::size_t look_ahead = 32;
  if (encoding_ != Encoding::utf8 || end_ < look_ahead) return 0;
  const char* const last = &buffer_[end_ - look_ahead];
  const char* at = buffer_.data() + position_;
  std::uint64_t line = line_;
  std::uint64_t word_line = word_line_;
  std::size_t count = 0;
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
  skip_space();
  std::string word;
  for (Character next = peek(); next.bytes > 0 && !is_space(next.code); next = peek()) {
    word_line_ = line_;
    if (word.size() > longest_word) throw BadInteger(in_quotes(word) + " is too long a number");
    if (encoding_ == Encoding::utf8) {
      word.append(&buffer_[position_], next.bytes);
    } else {
      word += next.code < 0x80 ? static_cast<char>(next.code) : '?';
    }
    position_ += next.bytes;
  }
  return word;
}

void IntegerReader::skip_space() {
  char32_t before = 0;
  for (Character next = peek(); is_space(next.code); next = peek()) {
    line_ += next.code == '\r' || (next.code == '\n' && before != '\r');
    before = next.code;
    position_ += next.bytes;
  }
}

/// Decodes as much as telling white space needs. Other bytes are U+FFFD, one at a time.
IntegerReader::Character IntegerReader::peek() {
  const auto byte = [&](std::size_t i) -> char32_t {
    return static_cast<unsigned char>(buffer_[position_ + i]);
  };
  const auto continues = [&](std::size_t i) {
    return buffer_at_least(i + 1) > i && (byte(i) & 0xC0) == 0x80;
  };
  if (buffer_at_least(1) == 0) return {0, 0};
  if (encoding_ != Encoding::utf8) {
    if (buffer_at_least(2) < 2) return {0xFFFD, 1};
    return {encoding_ == Encoding::utf16_big ? byte(0) << 8 | byte(1) : byte(1) << 8 | byte(0), 2};
  }
  if (byte(0) < 0x80) return {byte(0), 1};
  if (byte(0) == 0xC2 && continues(1)) return {byte(1), 2};
  if (byte(0) > 0xE0 && byte(0) < 0xF0 && continues(1) && continues(2)) {
    return {(byte(0) & 0xF) << 12 | (byte(1) & 0x3F) << 6 | (byte(2) & 0x3F), 3};
  }
  return {0xFFFD, 1};
}

/// Returns how many bytes are buffered, which is fewer only at the end of the input.
std::size_t IntegerReader::buffer_at_least(std::size_t bytes) {
  while (end_ - position_ < bytes && !source_ended_) {
    std::memmove(buffer_.data(), buffer_.data() + position_, end_ - position_);
    end_ -= std::exchange(position_, 0);
    const std::size_t added = source_(std::span(buffer_).subspan(end_));
    end_ += added;
    source_ended_ = added == 0;
  }
  return end_ - position_;
}

}  // namespace spillpoint::table
