// How much memory there is, as Linux tells it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <thread>

namespace spillpoint::files {

std::uint64_t resident_bytes();

/// How much more this process can have: the least of what the machine, its containers and its
/// ulimits allow. `root` holds proc and sys.
std::uint64_t available_bytes(const std::filesystem::path& root = "/");

/// Writes a size such as "512M", rounded up.
std::string format_size(double bytes);

/// Reads a size in bytes, or with K, M, G or T for powers of 1024. Returns nothing for other text.
std::optional<std::uint64_t> parse_size(const std::string& text);

/// Ends the program with status 2 and `message` when it nears the cap, leaving no output behind.
/// Some needs follow from the ground or from a driver, and cannot be known before the work.
class MemoryGuard {
 public:
  MemoryGuard(std::uint64_t cap, const std::string& message);

 private:
  std::jthread watcher_;
};

}  // namespace spillpoint::files
