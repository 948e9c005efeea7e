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

void Input::read_pieces(const std::function<void(std::string_view)>& take) {
  std::array<char, 1 << 16> piece;
  while (const std::size_t count = read(piece)) take({piece.data(), count});
}

std::string Input::read_all() {
  std::string bytes;
  read_pieces([&](std::string_view piece) { bytes += piece; });
  return bytes;
}

}  // namespace spillpoint::files
