#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "files/scratch.hpp"
#include "support/window.hpp"

namespace spillpoint::files {

/// A grid in a scratch file, written and read by windows. Rows of zeros take no space.
class Spool {
 public:
  Spool(const std::filesystem::path& folder, std::size_t columns, std::size_t cell_bytes)
      : file_(folder), columns_(columns), cell_bytes_(cell_bytes) {}

  void write(const Window& window, const void* cells) {
    each_row(window, static_cast<const char*>(cells), [&](std::uint64_t offset, auto bytes) {
      if (std::ranges::any_of(bytes, std::identity())) file_.write(offset, bytes);
    });
    is_used_ = true;
  }

  void read(const Window& window, void* cells) const {
    each_row(window, static_cast<char*>(cells),
             [&](std::uint64_t offset, auto bytes) { file_.read(offset, bytes); });
  }

  /// For cells of one byte. It is empty if nothing was written.
  [[nodiscard]] std::vector<std::uint8_t> read_mask(const Window& window) const {
    std::vector<std::uint8_t> mask(is_used_ ? window.cells() : 0);
    if (is_used_) read(window, mask.data());
    return mask;
  }

 private:
  template <typename Byte, typename Visit>
  void each_row(const Window& window, Byte* cells, Visit visit) const {
    const std::size_t length = window.columns * cell_bytes_;
    for (std::size_t row = 0; row < window.rows; ++row) {
      visit(((window.top + row) * columns_ + window.left) * cell_bytes_,
            std::span(cells + row * length, length));
    }
  }

  Scratch file_;
  std::size_t columns_;
  std::size_t cell_bytes_;
  bool is_used_ = false;
};

}  // namespace spillpoint::files
