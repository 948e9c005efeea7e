// Checking and opening the files that a job names.
#pragma once

#include <fmt/ranges.h>

#include <optional>
#include <string>
#include <vector>

#include "files/errors.hpp"
#include "files/streams.hpp"
#include "job/job.hpp"

namespace spillpoint::job {

/// Spells a library option as the command's flag: "max_depth" becomes "--max-depth".
inline std::string as_flag(std::string name) {
  std::ranges::replace(name, '_', '-');
  return "--" + name;
}

/// An input, once any archive around it is seen through.
struct Source {
  enum class Kind { text, workbook, lines, other };

  explicit Source(const std::string& input);

  /// Asks GDAL only about an extension that says nothing.
  [[nodiscard]] Kind kind() const;
  /// Whether only GDAL can read its bytes.
  [[nodiscard]] bool is_virtual() const { return path.starts_with("/vsi"); }

  std::string path;
  std::string extension;
};

/// Fails if the options do not go together.
void require_sense(const Paths& paths, Action action, const terrain::Options& options);

/// Fails if two outputs name one file. `result` is where the result goes, or empty if nowhere.
void require_separate_outputs(const Paths& paths, const std::string& result);

/// The file that an option such as --json names, if any. It is opened before the work, so that a
/// bad path fails early.
class SideOutput : public std::optional<files::Output> {
 public:
  SideOutput(const std::string& path, const std::vector<std::string>& inputs) {
    if (!path.empty()) emplace(path, inputs);
  }

  /// For an option that writes only the formats of these extensions.
  SideOutput(const std::string& path, const std::vector<std::string>& inputs, const char* option,
             std::initializer_list<std::string_view> extensions)
      : SideOutput(path, inputs) {
    const std::string given = table::extension_of(path);
    if (!given.empty() && std::ranges::count(extensions, given) == 0)
      throw failure("{}: {} writes a {} file", path, option, fmt::join(extensions, " or "));
  }

  void commit() {
    if (has_value()) value().commit();
  }
};

}  // namespace spillpoint::job
