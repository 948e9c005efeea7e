// Outputs that appear whole or not at all.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace spillpoint::files {

/// A hidden folder beside an output, where it is written under its own name with any side files.
/// They move into place only on commit, so an output appears whole or not at all, and an older one
/// survives a failure. The folder goes when this object does, or when a signal ends the program.
/// An output that names an open descriptor is staged in the temporary folder, and copied to it.
class Staging {
 public:
  /// Fails if `output` cannot be written, or is one of `inputs`.
  Staging(const std::string& output, std::vector<std::string> inputs);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  /// Where to write.
  [[nodiscard]] std::filesystem::path path() const { return folder_ / target_.filename(); }

  /// Moves the files into place. It also removes those of `outdated`, the side files of an older
  /// output, that nothing has replaced. All other outputs must be fully written by now: nothing
  /// moves if any of their files would clash with an input or with each other.
  void commit(const std::vector<std::string>& outdated = {});

 private:
  /// Where the files that were written will go.
  [[nodiscard]] std::vector<std::filesystem::path> targets() const;
  void require_no_clash() const;

  std::string name_;
  std::vector<std::string> inputs_;
  std::filesystem::path target_;
  std::filesystem::path folder_;
};

/// Prepares the program for outputs: catches the signals that would leave a staging folder behind,
/// and stops a file from taking the place of a closed standard stream.
void guard_process();

/// Removes every staging folder, before the program ends at once. A signal handler may call it.
void abandon_outputs();

/// Whether two paths name one file, which need not exist yet.
bool same_file(const std::filesystem::path& one, const std::filesystem::path& other);

/// The open descriptor that a path stands for, as "-", /dev/stderr and /dev/fd/3 do. The shell has
/// opened its file, perhaps for appending, so that file must be written and never replaced.
std::optional<int> descriptor_of(const std::filesystem::path& path);

/// Fails if `output` is one of `inputs`.
void require_no_input(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace spillpoint::files
