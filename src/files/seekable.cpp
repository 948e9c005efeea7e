#include "files/seekable.hpp"

#include <array>

#include "files/errors.hpp"
#include "files/input.hpp"

namespace spillpoint::files {

bool is_stream(const std::string& path) {
  std::error_code absent;
  return path == "-" || std::filesystem::is_fifo(path, absent);
}

Seekable::Seekable(const std::string& path, const std::filesystem::path& folder) : path_(path) {
  if (!is_stream(path)) return;
  Input input(path);
  Scratch& copy = copy_.emplace(folder);
  std::array<char, 1 << 16> block;
  std::uint64_t size = 0;
  while (const std::size_t count = input.read(block)) {
    copy.write(size, {block.data(), count});
    size += count;
  }
  if (size == 0) throw failure("{}: it is empty", input.name());
  path_ = copy.path();
}

}  // namespace spillpoint::files
