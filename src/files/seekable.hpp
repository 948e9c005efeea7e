#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "files/scratch.hpp"

namespace spillpoint::files {

/// Standard input ("-") or a pipe, which can be read only once.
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
