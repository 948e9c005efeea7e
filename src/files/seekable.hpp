#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "files/scratch.hpp"

namespace spillpoint::files {

/// An input that can be opened by a path, many times, and read in any order. Standard input ("-")
/// or a pipe is first copied to a scratch file in `folder`.
class Seekable {
 public:
  Seekable(const std::string& path, const std::filesystem::path& folder);

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::optional<Scratch> copy_;
  std::string path_;
};

}  // namespace spillpoint::files
