#include "files/input.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "files/errors.hpp"

namespace spillpoint::files {

Input::Input(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      descriptor_(path == "-" ? STDIN_FILENO : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw system_failure(name_, "cannot open it");
}

Input::~Input() {
  if (descriptor_ != STDIN_FILENO) close(descriptor_);
}

std::size_t Input::read(std::span<char> buffer) {
  for (;;) {
    const ssize_t count = ::read(descriptor_, buffer.data(), buffer.size());
    if (count >= 0) return count;
    if (errno != EINTR) throw system_failure(name_, "cannot read it");
  }
}

std::string Input::read_all() {
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (const std::size_t count = read(block)) bytes.append(block.data(), count);
  return bytes;
}

}  // namespace spillpoint::files
