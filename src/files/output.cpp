#include "files/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <utility>

#include "files/errors.hpp"

namespace spillpoint::files {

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
