// Temporary storage for what does not fit in memory, or must be read twice.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "support/arena.hpp"
#include "support/window.hpp"

namespace spillpoint::files {

/// Bytes by their offset: the first ones in memory, and the rest in a file. The file has no name,
/// so nothing can leave it behind. What was never written to it reads as zeros.
class Scratch {
 public:
  explicit Scratch(std::filesystem::path folder, std::size_t bytes_in_memory = 0);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  void write(std::uint64_t offset, std::span<const char> bytes);

  /// Reads a range that one call wrote, or any range if `bytes_in_memory` was 0. Several threads
  /// may call it at once.
  void read(std::uint64_t offset, std::span<char> bytes) const;

  /// A path by which this process can open the file, once something is written to it.
  [[nodiscard]] std::string path() const {
    return std::string(path_prefix) + std::to_string(file_);
  }
  static constexpr std::string_view path_prefix = "/proc/self/fd/";

 private:
  std::filesystem::path folder_;
  Arena arena_;
  std::span<char> memory_;
  int file_ = -1;
};

/// A grid in a scratch file, written and read by windows. Rows of zeros take no space. A window
/// that passes the last column goes on at the first.
class ScratchGrid {
 public:
  ScratchGrid(const std::filesystem::path& folder, std::size_t columns, std::size_t cell_bytes)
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

  /// It is empty if nothing was written.
  template <typename T>
  [[nodiscard]] std::vector<T> read_as(const Window& window) const {
    std::vector<T> cells(is_used_ ? window.cells() : 0);
    if (is_used_) read(window, cells.data());
    return cells;
  }

 private:
  template <typename Byte, typename Visit>
  void each_row(const Window& window, Byte* cells, Visit visit) const {
    // Whole rows follow each other in the file, so short ones are taken several at a time.
    if (const std::size_t row_bytes = columns_ * cell_bytes_;
        window.left == 0 && window.columns == columns_) {
      const std::size_t all = window.rows * row_bytes;
      const std::size_t step = std::max<std::size_t>(row_bytes, 4096);
      for (std::size_t done = 0; done < all; done += step)
        visit(window.top * row_bytes + done, std::span(cells + done, std::min(step, all - done)));
      return;
    }
    for (std::size_t row = window.top; row < window.top + window.rows; ++row) {
      for (std::size_t done = 0, count = 0; done < window.columns; done += count) {
        const std::size_t column = (window.left + done) % columns_;
        count = std::min(window.columns - done, columns_ - column);
        visit((row * columns_ + column) * cell_bytes_, std::span(cells, count * cell_bytes_));
        cells += count * cell_bytes_;
      }
    }
  }

  Scratch file_;
  std::size_t columns_;
  std::size_t cell_bytes_;
  bool is_used_ = false;
};

/// Whether the path is standard input ("-") or a pipe, which can be read only once.
bool is_stream(const std::string& path);

/// An input that can be opened by a path, many times, and read in any order. A stream is first
/// copied to a scratch file in `folder`.
class Seekable {
 public:
  Seekable(const std::string& path, const std::filesystem::path& folder);

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::optional<Scratch> copy_;
  std::string path_;
};

}  // namespace spillpoint::files
