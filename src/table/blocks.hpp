// Cutting a table's text into blocks of whole rows, which threads can then read apart.
#pragma once

#include <cstdint>
#include <string>

#include "table/layout.hpp"
#include "table/text.hpp"

namespace spillpoint::table {

struct Block {
  std::string text;
  std::uint64_t first_line = 1;
  std::size_t line_ends = 0;
};

class BlockReader {
 public:
  static constexpr std::size_t usual_block_size = 1 << 18;

  BlockReader(std::string file_name, ByteSource source, std::size_t block_size = usual_block_size);

  /// Enough of the text to guess from. It lasts until `start_at`.
  [[nodiscard]] Head head() const { return {pending_, ended_}; }

  /// Skips to the body, and returns the text before it.
  std::string start_at(const Layout& layout);

  /// The cuts depend on the text alone, and not on how it arrives.
  bool next(Block& block);

 private:
  void read_up_to(std::string& text, std::size_t size);
  std::size_t end_of_whole_rows(std::string_view text);

  std::string file_name_;
  ByteSource source_;
  std::size_t block_size_;
  std::string pending_;
  bool ended_ = false;
  char delimiter_ = ',';
  std::uint64_t line_ = 1;
  Fields fields_;
};

}  // namespace spillpoint::table
