#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/request.hpp"
#include "files/errors.hpp"
#include "files/output.hpp"

namespace spillpoint::cli {

/// The file that an option such as --json names, if any. It is opened before the work, so that a
/// bad path fails early.
class SideOutput : public std::optional<files::Output> {
 public:
  SideOutput(const std::string& path, const std::vector<std::string>& inputs) {
    if (!path.empty()) emplace(path, inputs);
  }

  /// For an option that writes only the format of this extension.
  SideOutput(const std::string& path, const std::vector<std::string>& inputs, const char* option,
             const char* extension)
      : SideOutput(path, inputs) {
    if (const std::string given = extension_of(path); !given.empty() && given != extension) {
      throw failure("{}: for a profile, {} writes a {} file", path, option, extension);
    }
  }

  void commit() {
    if (has_value()) value().commit();
  }
};

}  // namespace spillpoint::cli
