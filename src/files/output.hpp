#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "files/staging.hpp"

namespace spillpoint::files {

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
