#include "files/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <fstream>

#include "files/errors.hpp"
#include "files/staging.hpp"

namespace spillpoint::files {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t unlimited = std::uint64_t{1} << 62;

/// Reads the number that follows the word `key` in a file, or with no key the file's first number.
std::optional<std::uint64_t> read_count(const fs::path& file, const std::string& key = "") {
  std::ifstream text(file);
  for (std::string word; word != key && text >> word;) {
  }
  std::uint64_t count = 0;
  return text >> count ? std::optional(count) : std::nullopt;
}

std::uint64_t left_of(std::uint64_t limit, std::uint64_t used) {
  return limit - std::min(limit, used);
}

/// Returns a control group's limit less what is in use. Cached files can be dropped, so they are
/// free.
std::uint64_t left_in_group(const fs::path& group, bool is_unified) {
  const auto limit = read_count(group / (is_unified ? "memory.max" : "memory.limit_in_bytes"));
  const auto used = read_count(group / (is_unified ? "memory.current" : "memory.usage_in_bytes"));
  std::uint64_t cached = 0;
  for (const std::string list : {"inactive_file", "active_file"})
    cached += read_count(group / "memory.stat", is_unified ? list : "total_" + list).value_or(0);
  // Past memory.high a process is not killed, but it is slowed to a crawl.
  const std::uint64_t high = read_count(group / "memory.high").value_or(unlimited);
  return left_of(std::min(limit.value_or(unlimited), high), left_of(used.value_or(0), cached));
}

/// Any group above the process can hold the limit, and a container may show its own as the root.
std::uint64_t left_in_containers(const fs::path& root) {
  std::uint64_t left = unlimited;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    const std::size_t path = line.find(":/");
    if (path == std::string::npos || (!is_unified && line.find("memory") > path)) continue;
    fs::path group = root / (is_unified ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    left = std::min(left, left_in_group(group, is_unified));
    for (const fs::path& name : fs::path(line.substr(path + 2)))
      left = std::min(left, left_in_group(group /= name, is_unified));
  }
  return left;
}

/// Counts only half of what a ulimit leaves, since threads reserve more addresses than they use.
std::uint64_t left_under_ulimit(int resource, const char* key) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return unlimited;
  return left_of(limit.rlim_cur, 1024 * read_count("/proc/self/status", key).value_or(0)) / 2;
}

}  // namespace

std::uint64_t resident_bytes() {
#ifdef SPILLPOINT_SANITIZED
  // A sanitizer's own memory is resident too. It varies so much between runs that the cap which one
  // run asks for can be too low for the next. So we give the program's usual size without it.
  return std::uint64_t{60} << 20;
#else
  std::uint64_t size = 0;
  std::uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> size >> pages;
  return pages * sysconf(_SC_PAGESIZE);
#endif
}

std::uint64_t available_bytes(const fs::path& root) {
  const auto kilobytes = read_count(root / "proc/meminfo", "MemAvailable:");
  return std::min({kilobytes ? 1024 * *kilobytes : unlimited, left_in_containers(root),
                   left_under_ulimit(RLIMIT_AS, "VmSize:"),
                   left_under_ulimit(RLIMIT_DATA, "VmData:")});
}

std::string format_size(double bytes) {
  std::size_t power = 1;
  while (power < 4 && bytes > std::ldexp(4, 10 * static_cast<int>(power + 1))) ++power;
  return fmt::format("{:.0f}{}", std::ceil(std::ldexp(bytes, -10 * static_cast<int>(power))),
                     "BKMGT"[power]);
}

std::optional<std::uint64_t> parse_size(const std::string& text) {
  double bytes = 0;
  const char* unit =
      std::from_chars(text.data(), text.data() + text.size(), bytes, std::chars_format::fixed).ptr;
  unit += std::strspn(unit, " ");
  const std::size_t power = std::string_view("kmgt").find(static_cast<char>(*unit | ' '));
  if (power < 4) bytes = std::ldexp(bytes, 10 * static_cast<int>(power + 1));
  const char* rest = power < 4 ? unit + 1 : unit;
  const bool has_ended =
      *rest == '\0' || strcasecmp(rest, "b") == 0 || (power < 4 && strcasecmp(rest, "ib") == 0);
  if (has_ended && bytes >= 1 && bytes <= unlimited) return static_cast<std::uint64_t>(bytes);
  return std::nullopt;
}

MemoryGuard::MemoryGuard([[maybe_unused]] std::uint64_t cap,
                         [[maybe_unused]] const std::string& message) {
#ifndef SPILLPOINT_SANITIZED  // A sanitizer's own memory is resident too.
  constexpr std::uint64_t margin = 4 << 20;
  watcher_ = std::jthread([=](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (resident_bytes() + margin > cap) {
        abandon_outputs();
        dprintf(STDERR_FILENO, "spillpoint: %s\n", printable(message).c_str());
        _exit(2);
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
  });
#endif
}

}  // namespace spillpoint::files
