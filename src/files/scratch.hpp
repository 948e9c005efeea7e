#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "support/arena.hpp"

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

  /// Takes back what one call wrote, unless nothing is in memory. Several threads may call it.
  void read(std::uint64_t offset, std::span<char> bytes) const;

  /// Opens the file again, in this process, once something is written to it.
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

}  // namespace spillpoint::files
