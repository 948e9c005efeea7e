#include "files/streams.hpp"
#include <fcntl.h>
#include <unistd.h>
#include <array>
#include <utility>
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

Output::Output(const std::string& path, const std::vector<std::string>& inputs)
    : name_(path == "-" ? "standard output" : path) {
  if (const std::optional<int> given = descriptor_of(path)) {
    require_no_input(path, inputs);
    descriptor_ = fcntl(*given, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  } else {
    std::error_code absent;
    if (!std::filesystem::is_other(path, absent)) staging_.emplace(path, inputs);
    const std::string written = staging_ ? staging_->path().string() : path;
    descriptor_ = open(written.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) throw system_failure(name_, "cannot write it");
}

Output::~Output() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Output::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw system_failure(name_, "cannot write it");
    if (count > 0) bytes.remove_prefix(count);
  }
}

void Output::commit() {
  if (!staging_) return;
  if (close(std::exchange(descriptor_, -1)) != 0) throw system_failure(name_, "cannot write it");
  staging_->commit();
}

}  // namespace spillpoint::files
