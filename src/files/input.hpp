#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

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

}  // namespace spillpoint::files
