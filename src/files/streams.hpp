// Files that are read or written from start to end.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "files/staging.hpp"

namespace spillpoint::files {

/// A file to read from start to end. The path "-" is standard input.
class Input {
 public:
  explicit Input(const std::string& path);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;
  ~Input();

  /// What messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Reads at least one byte, or none at the end.
  std::size_t read(std::span<char> buffer);

  /// Hands `take` the rest of the file, a piece at a time.
  void read_pieces(const std::function<void(std::string_view)>& take);
  std::string read_all();

 private:
  std::string name_;
  int descriptor_;
};

/// A file to write from start to end, which appears on commit. The path "-" is standard output.
/// That, any other open descriptor, a pipe and a device are written as the bytes come.
class Output {
 public:
  explicit Output(const std::string& path, const std::vector<std::string>& inputs = {});
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  void write(std::string_view bytes);
  void commit();

 private:
  std::string name_;
  std::optional<Staging> staging_;
  int descriptor_ = -1;
};

}  // namespace spillpoint::files
