#include "files/scratch.hpp"
#include <unistd.h>
#include <algorithm>
#include <cstdlib>
#include "files/errors.hpp"
#include "files/streams.hpp"

namespace spillpoint::files {

Scratch::Scratch(std::filesystem::path folder, std::size_t bytes_in_memory)
    : folder_(std::move(folder)), memory_(arena_.take<char>(bytes_in_memory)) {}

Scratch::~Scratch() {
  if (file_ >= 0) close(file_);
}

void Scratch::write(std::uint64_t offset, std::span<const char> bytes) {
  if (offset + bytes.size() <= memory_.size()) {
    std::ranges::copy(bytes, memory_.data() + offset);
    return;
  }
  const auto require = [&](bool holds) {
    if (!holds)
      throw system_failure(folder_.string(), "cannot write a scratch file here (TMPDIR moves it)");
  };
  if (file_ < 0) {
    std::string name = folder_ / ".spillpoint-XXXXXX";
    file_ = mkstemp(name.data());
    require(file_ >= 0 && unlink(name.c_str()) == 0);
  }
  for (ssize_t count = 0; !bytes.empty(); bytes = bytes.subspan(count), offset += count) {
    count = pwrite(file_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    require(count > 0);
  }
}

void Scratch::read(std::uint64_t offset, std::span<char> bytes) const {
  if (offset + bytes.size() <= memory_.size()) {
    std::copy_n(memory_.data() + offset, bytes.size(), bytes.data());
    return;
  }
  for (ssize_t count = 0; file_ >= 0 && !bytes.empty();
       bytes = bytes.subspan(count), offset += count) {
    count = pread(file_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) throw system_failure(folder_.string(), "cannot read a scratch file");
    if (count == 0) break;
  }
  std::ranges::fill(bytes, 0);
}

bool is_stream(const std::string& path) {
  std::error_code absent;
  return path == "-" || std::filesystem::is_fifo(path, absent);
}

Seekable::Seekable(const std::string& path, const std::filesystem::path& folder) : path_(path) {
  if (!is_stream(path)) return;
  Input input(path);
  Scratch& copy = copy_.emplace(folder);
  std::uint64_t size = 0;
  input.read_pieces([&](std::string_view piece) {
    copy.write(size, piece);
    size += piece.size();
  });
  if (size == 0) throw failure("{}: it is empty", input.name());
  path_ = copy.path();
}

}  // namespace spillpoint::files
