// Cutting a table's text into slices of whole rows, which threads can then parse separately.
#pragma once

#include <cstdint>
#include <string>

#include "table/layout.hpp"
#include "table/text.hpp"

namespace spillpoint::table {

struct Slice {
  std::string text;
  std::uint64_t first_line = 1;
  std::size_t line_ends = 0;
};

class SliceReader {
 public:
  static constexpr std::size_t usual_slice_size = 1 << 18;

  SliceReader(std::string file_name, ByteSource source, std::size_t slice_size = usual_slice_size);

  /// Enough of the text to guess from. It lasts until `start_at`.
  [[nodiscard]] Head head() const { return {pending_, ended_}; }

  /// Skips to the body, and returns the text before it.
  std::string start_at(const Layout& layout);

  /// Returns false at the end. Where a slice ends depends on the text alone, not on how it arrives.
  bool next(Slice& slice);

  /// Splits all the remaining rows on this thread, and visits those that are not empty.
  void each_row(const std::function<void(std::uint64_t line, const Fields& fields)>& visit);

 private:
  void read_up_to(std::string& text, std::size_t size);
  std::size_t end_of_whole_rows(std::string_view text);

  std::string file_name_;
  ByteSource source_;
  std::size_t slice_size_;
  std::string pending_;
  bool ended_ = false;
  char delimiter_ = ',';
  std::uint64_t line_ = 1;
  Fields fields_;
};

}  // namespace spillpoint::table
