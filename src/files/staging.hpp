#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace spillpoint::files {

/// A hidden folder beside an output, where it is written under its own name with any side files.
/// They move into place only on commit, so an output appears whole or not at all, and an older one
/// survives a failure. The folder goes when this object does, or when a signal ends the program.
class Staging {
 public:
  /// Fails if `output` cannot be written, or is one of `inputs`.
  Staging(const std::string& output, std::vector<std::string> inputs);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  /// Where to write.
  [[nodiscard]] std::filesystem::path path() const { return folder_ / target_.filename(); }

  /// Also removes those of `outdated` that nothing replaced: side files of the older output.
  void commit(const std::vector<std::string>& outdated = {});

 private:
  [[nodiscard]] bool is_input(const std::filesystem::path& path) const;

  std::string name_;
  std::vector<std::string> inputs_;
  std::filesystem::path target_;
  std::filesystem::path folder_;
};

/// Removes every such folder, before the program ends at once. A signal handler may call it.
void abandon_outputs();

/// Whether two paths name one file, which need not exist yet.
bool same_file(const std::filesystem::path& one, const std::filesystem::path& other);

}  // namespace spillpoint::files
