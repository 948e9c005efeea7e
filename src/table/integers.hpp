// Reads the contest problems' input, in constant memory: integers from 0 to 2^63 - 1 between any
// white space.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/target.hpp"
#include "table/text.hpp"

namespace spillpoint::table {

/// Its text is the cause alone; the reader's line() is the place.
class BadInteger : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class IntegerReader {
 public:
  IntegerReader(std::string file_name, ByteSource source, Target target = best_target());

  /// Fills `values`, or as many of them as the input has left. Returns how many.
  std::size_t read(std::span<std::int64_t> values);

  std::optional<std::int64_t> next();

  /// The next word, which is empty at the end.
  std::string next_word();

  /// The line of the last word read, from 1.
  [[nodiscard]] std::uint64_t line() const { return word_line_; }

 private:
  std::size_t read_short(std::span<std::int64_t> values);
  std::size_t read_plain(std::span<std::int64_t> values);
  std::string_view peek();

  Decoder decoder_;
  Target target_;
  std::vector<char> buffer_;
  std::size_t position_ = 0;
  std::size_t end_ = 0;
  bool source_ended_ = false;
  std::uint64_t line_ = 1;
  std::uint64_t word_line_ = 1;
};

}  // namespace spillpoint::table
