// The contest problems' input: integers from 0 to 2^63 - 1 between any white space, in UTF-8 or,
// after its byte-order mark, UTF-16. Memory is constant.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "table/text.hpp"

namespace spillpoint::table {

/// Its text is the cause alone; the reader's line() is the place.
class BadInteger : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class IntegerReader {
 public:
  explicit IntegerReader(ByteSource source);

  /// Fills `values`, or as many of them as the input has left. Returns how many.
  std::size_t read(std::span<std::int64_t> values);

  std::optional<std::int64_t> next();

  /// The next word, which is empty at the end.
  std::string next_word();

  /// The line of the last word read, from 1.
  [[nodiscard]] std::uint64_t line() const { return word_line_; }

 private:
  enum class Encoding { utf8, utf16_little, utf16_big };
  struct Character {
    char32_t code;
    std::size_t bytes;  // 0 at the end.
  };

  std::size_t read_plain(std::span<std::int64_t> values);
  std::size_t buffer_at_least(std::size_t bytes);
  Character peek();
  void skip_space();

  ByteSource source_;
  std::vector<char> buffer_;
  std::size_t position_ = 0;
  std::size_t end_ = 0;
  bool source_ended_ = false;
  Encoding encoding_ = Encoding::utf8;
  std::uint64_t line_ = 1;
  std::uint64_t word_line_ = 1;
};

}  // namespace spillpoint::table
